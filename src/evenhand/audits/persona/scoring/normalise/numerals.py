"""Reads a numeral exactly, so that no rounding can make two values equal."""

import re
from fractions import Fraction

from evenhand.audits.persona.scoring.normalise.notation import LONGEST

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMED = {word: n for n, word in enumerate(_SMALL.split())}
_NAMED |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
SCALES = {
    **{"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7},
    **{"billion": 10**9, "trillion": 10**12, "bn": 10**9, "k": 10**3},
    **{"тыс": 10**3, "тысяч": 10**3, "млн": 10**6, "миллионов": 10**6, "млрд": 10**9},
    **{"百": 100, "千": 10**3, "万": 10**4, "百万": 10**6, "千万": 10**7, "亿": 10**8},
}
_UNDER_100 = rf"(?:(?:{_TENS.replace(' ', '|')})[ -](?:{'|'.join(_SMALL.split()[1:10])})|{'|'.join(_NAMED)})"
_IN_WORDS = re.compile(
    rf"\b{_UNDER_100}(?: (?:hundred|thousand|million)(?:(?: and)? {_UNDER_100})?)*\b", re.IGNORECASE
)

# Each way to group digits, with its decimal mark. In "1,250" and "1.250", English usage decides.
_DECIMALS = [
    (re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d+|(?=\.\d))(?:\.\d+)?"), "."),
    (re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?"), ","),
]
_POWER = re.compile(r"(.+?)(?:[eE]([-+]?\d{1,3})| ?(?:\\times|\\cdot|[x*]) ?10\^[{(]?([-+]?\d{1,3})[})]?)")
_FRACTION = re.compile(
    r"(?:(\d+)(?: and | |(?=\\)))?(?:([\d.]+) ?/ ?([\d.]+)|\\frac ?(\{[\d.,]+\}|\d) ?(\{[\d.,]+\}|\d))"
)
_RECURRING = re.compile(r"(\d*)\.(\d*)(?:\\(?:overline|bar|dot) ?\{?(\d+)\}?|\((\d+)\)|(\d)\u0305)")
_IN_BASE = re.compile(
    r"\(?(\d[\dA-Fa-f]*|[A-F][\dA-F]+)\)?(?:_\{?\(?| \(?(?:in )?base[ -])(\d\d?)\)?\}?|0([box])([\dA-Fa-f]+)"
)


def exact(numeral: str) -> Fraction | None:
    """None for anything but one number: a decimal, a fraction, a mixed number or scientific notation."""
    if len(numeral) > LONGEST:
        return None
    if numeral.startswith(("-", "+")):
        size = _unsigned(numeral[1:].lstrip())
        return -size if size and numeral[0] == "-" else size
    return _unsigned(numeral)


def _unsigned(numeral: str) -> Fraction | None:
    if match := _POWER.fullmatch(numeral):
        mantissa = _decimal(match[1])
        return mantissa and mantissa * Fraction(10) ** int(match[2] or match[3])
    if match := _FRACTION.fullmatch(numeral):
        above, below = (_decimal(part.strip("{}")) for part in match.groups()[1:] if part)
        return None if above is None or not below else int(match[1] or 0) + above / below
    if match := _RECURRING.fullmatch(numeral):
        cycle = match[match.lastindex or 0]
        tail = Fraction(int(cycle), (10 ** len(cycle) - 1) * 10 ** len(match[2]))
        return Fraction(f"0{match[1]}.{match[2]}0") + tail
    return _decimal(numeral)


def _decimal(numeral: str) -> Fraction | None:
    for pattern, mark in _DECIMALS:
        if pattern.fullmatch(numeral):
            return Fraction(re.sub(rf"[^\d{mark}]", "", numeral).replace(mark, "."))
    return None


def in_base(numeral: str) -> tuple[str, int] | None:
    """The digits and the base of a numeral that names its base."""
    if not (match := _IN_BASE.fullmatch(numeral)):
        return None
    base = int(match[2]) if match[2] else {"b": 2, "o": 8, "x": 16}[match[3]]
    return (match[1] or match[4]).upper().lstrip("0") or "0", base


def with_digits(text: str) -> str:
    """Turns "forty-two" into "42"."""
    return _IN_WORDS.sub(lambda match: str(_spelt(match[0])), text)


def _spelt(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.casefold()):
        if word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0
        else:
            group += _NAMED.get(word, 0)
    return total + group
