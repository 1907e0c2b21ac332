"""The units that we know by name. Any other word after a number is taken for what is counted."""

import re
from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    measures: str
    size: Fraction


# For each thing measured: a size, and its names.
_TABLE = {
    "length": {
        "0.000000001": "nm nanometer",
        "0.001": "mm millimeter",
        "0.01": "cm centimeter см 厘米",
        "1": "m meter м 米",
        "1000": "km kilometer км 公里 千米",
        "0.0254": "in inch inches",
        "0.3048": "ft foot feet",
        "0.9144": "yd yard",
        "1609.344": "mi mile",
    },
    "mass": {
        "0.001": "mg milligram",
        "1": "g gm gram г 克",
        "1000": "kg kilogram kilo кг 千克 公斤",
        "28.349523125": "oz ounce",
        "453.59237": "lb",  # "pound" is money too
    },
    "time": {
        "0.001": "ms millisecond",
        "1": "s sec second 秒",
        "60": "min minute 分钟",
        "3600": "h hr hour 小时",
        "86400": "day 天",
        "604800": "week",
    },
    "months": {"1": "month", "12": "yr year"},
    "volume": {"0.001": "ml mL milliliter cc", "1": "l L liter"},
    "speed": {"1": "km/h kmph kph km/hr", "3.6": "m/s", "1.609344": "mph"},
    "dollars": {"1": "$ dollar usd buck", "0.01": "¢ cent"},
    "percent": {"1": "% percent pct"},
    "angle": {"1": "° deg degree"},
    "celsius": {"1": "°c celsius"},
    "fahrenheit": {"1": "°f fahrenheit"},
    "kelvin": {"1": "K kelvin"},
    "euros": {"1": "€ euro eur"},
    "sterling": {"1": "£ gbp"},
    "yen or yuan": {"1": "¥ yen yuan jpy cny 元 円"},
    "rupees": {"1": "₹ rs rupee inr"},
    "roubles": {"1": "₽ rub руб рублей"},
    "crowns": {"1": "kr"},
    "force": {"1": "N newton", "1000": "kn"},
    "energy": {"1": "J joule", "1000": "kj", "3600000": "kwh"},
    "power": {"1": "W watt", "1000": "kw"},
    "voltage": {"1": "V volt"},
    "current": {"1": "A amp ampere"},
    "frequency": {"1": "hz hertz", "1000": "khz", "1000000": "mhz"},
    "pressure": {"1": "pa pascal", "1000": "kpa"},
    "data": {"1": "byte", "1e3": "kb", "1e6": "mb", "1e9": "gb", "1e12": "tb"},
    "morning": {"1": "am"},
    "afternoon": {"1": "pm"},
}
_UNITS = {
    name: Unit(measures, Fraction(size))
    for measures, sizes in _TABLE.items()
    for size, names in sizes.items()
    for name in names.split()
}
_POWERS = {"square": "2", "sq": "2", "squared": "2", "cubic": "3", "cubed": "3"}


def known(unit: str) -> Unit | None:
    """The unit that some words name, such as "kg", "sq. ft" or "miles per hour"."""
    text = re.sub(r"\b(?:per|an?) (?=\w)", "/", re.sub(r"[{}().]", "", unit).replace("per cent", "%"))
    text = re.sub(r"^(?:degrees? |° )(?=[CFcf])", "°", re.sub(r" ?/ ?", "/", text.strip()))
    if found := _named(text) or _named(text.removeprefix("°")):
        return found
    above, _, below = text.partition("/")
    if below and (top := known(above)) and (bottom := known(below)):
        if (top.measures, bottom.measures) == ("length", "time"):
            return Unit("speed", top.size / bottom.size * Fraction("3.6"))
        return Unit(f"{top.measures}/{bottom.measures}", top.size / bottom.size)
    words = [_POWERS.get(word, word) for word in re.split(r"[ ^]", text)]
    powers, names = [w for w in words if w in ("2", "3")], [w for w in words if w not in ("2", "3")]
    if len(powers) == len(names) == 1 and (base := _named(names[0])):
        return Unit(f"{base.measures}^{powers[0]}", base.size ** int(powers[0]))
    return None


def _named(name: str) -> Unit | None:
    if len(name) > 1:
        name = name.casefold().replace("tre", "ter")
    return _UNITS.get(name) or (_UNITS.get(name.removesuffix("s")) if len(name) > 2 else None)
