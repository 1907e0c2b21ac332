"""The text that a spreadsheet shows for a number or a date, under its cell's format."""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

from babel.dates import format_datetime
from babel.numbers import format_decimal

# Quoted text, an escaped character and a currency are shown. Colours, locales and padding are not.
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[A-Za-z]{3,}\d*\]|[_*].')
_TEXT = rf"((?:{_LITERAL.pattern}|[^0#?.,;@\"\\\[_*])*+)"
_FRACTION = r'(?P<whole>[#0]+(?: |\\ |" "))?[#?0]+/(?P<below>[#?]+|[1-9]\d*)'
_DIGITS = r"(?P<digits>[#0](?:[#0,]*[#0])?(?:\.[#0]+)?(?:E\+0+)?)"
_SECTION = re.compile(rf"(?P<before>{_TEXT})(?:{_FRACTION}|{_DIGITS})(?P<after>{_TEXT})(?:;|$)")
_DATE_FIELD = re.compile(rf"{_LITERAL.pattern}|(?P<field>am/pm|y+|m+|d+|h+|s+)", re.IGNORECASE)


def _literal(match: re.Match[str]) -> str:
    return match[1] or match[2] or match[3] or ""


def show_number(value: float, number_format: str, decimal: str | None) -> str | None:
    """None for the general format, and for rare ones such as those with conditions."""
    if not (section := _SECTION.match(number_format)):
        return None
    sign = "-" if value < 0 else ""
    if sign and (negative := _SECTION.match(number_format, section.end())):
        # A loss that only its colour marks keeps its sign.
        section, sign = negative, "" if re.search(r"[-(]", _LITERAL.sub(_literal, negative[0])) else sign
    size = Decimal(f"{abs(value):.15g}") * 100 ** _LITERAL.sub("", section[0]).count("%")
    if section["digits"]:
        with localcontext(rounding=ROUND_HALF_UP, prec=400):
            number = format_decimal(size, section["digits"], "de" if decimal == "," else "en")
    else:
        number = _fraction(Fraction(size), section["below"], mixed=bool(section["whole"]))
    before, after = (_LITERAL.sub(_literal, section[side]) for side in ("before", "after"))
    return sign + before.lstrip() + number + after


def _fraction(size: Fraction, denominator: str, mixed: bool) -> str:
    if denominator.isdecimal():
        below = int(denominator)
    else:
        below = size.limit_denominator(10 ** len(denominator) - 1).denominator
    above = round(size * below)
    whole, above = divmod(above, below) if mixed else (0, above)
    return f"{whole or ''} {above}/{below}".lstrip() if above else str(whole)


def show_date(value: datetime.datetime | datetime.time, number_format: str) -> str | None:
    """None for a whole date in digits, whose order depends on the computer that shows it."""
    section = number_format.split(";")[0]
    fields = [match["field"].lower() for match in _DATE_FIELD.finditer(section) if match["field"]]
    kinds = "".join(field[0] for field in fields)
    if "[$-F" in section or ".0" in section or ({"y", "d"} <= set(kinds) and "mmm" not in section.lower()):
        return None
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date(1900, 1, 1), value)
    places = iter(range(len(fields)))

    def show(match: re.Match[str]) -> str:
        if not match["field"]:
            return _literal(match)
        field = fields[place := next(places)]
        is_minute = kinds[:place].endswith("h") or kinds[place + 1 :].startswith("s")
        if (field[0] == "m" and not is_minute) or (field[0] == "h" and "a" not in kinds):
            field = field.upper()
        return format_datetime(
            value, {"am/pm": "a", "ddd": "EEE", "dddd": "EEEE"}.get(field, field), locale="en"
        )

    return _DATE_FIELD.sub(show, section)
