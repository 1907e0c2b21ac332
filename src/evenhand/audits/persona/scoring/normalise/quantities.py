"""Parts a normalised answer into its value and its unit."""

import re
from fractions import Fraction
from typing import NamedTuple

from evenhand.audits.persona.scoring.normalise import numerals, units

CURRENCY = r"(?:(?:US|[ACR])?\$|[€£¥₹₽₩₪₦₱₺₫฿]|\b(?:Rs|USD|EUR|GBP|INR|CHF)\b\.?)"
FUNCTIONS = r"(?:(?:arc)?(?:sin|cos|tan|cot|csc)h?|log|ln|exp|sqrt|pi|mod|det|gcd|lcm)"
# A word of prose, as opposed to a LaTeX command, a function or a product of two variables.
WORD = re.compile(
    rf"(?<![\\A-Za-z])(?<!begin\{{)(?<!end\{{)(?!{FUNCTIONS}\b)(?:[^\W\d_]{{3,}}|[\u3040-\u9fff])"
)

_PRICE = re.compile(rf"([-+]?) ?({CURRENCY}) ?(.+)")
_TAIL = re.compile(
    r"(?<=[\d})!])(?: ?(?=[%°$€£¥₽¢]|[^\W\d_]|/[a-z]{2})| (?=\([^\W\d_]{2})|-(?=[a-z]{3}))|(?<=\\pi) (?=\w\w)"
)
_UNIT = re.compile(r"(?:[^\W\d_]|[ %°$€£¥₽¢/.,'()!-]|\\cdot|\^\{?-?\d\}?)+")
_SCALE = re.compile(rf"({'|'.join(sorted(numerals.SCALES, key=len, reverse=True))})(?:s?\b\.?|(?<![a-zа-я]))")
_MONEY_SCALES = {"K": "k", "m": "million", "M": "million", "B": "billion"}
# After a number, these make it another number, a bound or a guess.
_CHANGES_VALUE = re.compile(
    rf"^(?:squared|cubed|factorial|times \w|x\b)|\b(?:{FUNCTIONS}|or|not|no|nor|than|least|most|plus|minus"
    r"|abc|xyz|negative|below|root|power|base|half|halves|(?:third|quarter|fourth|fif|six|eigh|ten)(?:th)?s|third"
    r"|quarter|(?:hundred|thousand|[a-z]+illion)(?:th)?s?|dozens?|wrong|incorrect|maybe|perhaps|или|не)\b"
    r"|[或半]|分之|以[上下]",
    re.IGNORECASE,
)


class Quantity(NamedTuple):
    formula: str  # the answer less its unit
    number: Fraction | None = None  # its exact value, if it is one number
    unit: str = ""


def quantity(text: str, variables: str = "") -> Quantity:
    """A letter in `variables` is never taken for a unit."""
    text, currency = numerals.with_digits(text), ""
    text = re.sub(r"^(?i:minus|negative) ", "-", text)
    if price := _PRICE.fullmatch(text):
        text, currency = price[1] + price[3], re.sub(r"\w+\$", "$", price[2])
        text = re.sub(r"(?<=\d)[KmMB]\b", lambda letter: f" {_MONEY_SCALES[letter[0]]}", text)
    if (number := numerals.exact(text)) is not None:
        return Quantity(text, number, currency)
    for gap in _TAIL.finditer(text):
        formula, unit = text[: gap.start()], text[gap.end() :]
        if not _UNIT.fullmatch(unit) or WORD.search(formula.replace(" and ", " ")):
            continue
        number = numerals.exact(formula)
        while number is not None and (scale := _SCALE.match(unit)) and scale[1] not in variables:
            number, unit = number * numerals.SCALES[scale[1]], unit[scale.end() :].lstrip()
            formula = str(number)
        if not unit or _is_unit(unit, spaced=bool(gap[0]), after_number=number is not None, taken=variables):
            return Quantity(formula, number, currency or unit.strip("()!. "))
    return Quantity(text, None, currency)


def _is_unit(unit: str, spaced: bool, after_number: bool, taken: str) -> bool:
    if _CHANGES_VALUE.search(unit):
        return False
    first = re.search(r"[^\W\d_]+", unit)
    if not first or unit[0] in "%°$€£¥₽¢":
        return True
    word = first[0]
    if not word.isascii():
        return not re.match("[α-ω]$", word)
    if len(word) == 1:
        is_symbol = bool(units.known(unit) or re.fullmatch(r"[ap]\.m\.?|[CF]", unit) or WORD.search(unit))
        return after_number and is_symbol and word not in taken and (spaced or word in "mgshlLNJWV")
    if set(word) <= set(taken):
        return False
    ordinal = word in ("st", "nd", "rd", "th")
    return (
        ordinal
        or bool(units.known(word) or units.known(unit))
        or len(word) > (2 if spaced else 3)
        or bool(WORD.search(unit[2:]))
    )
