"""The number that a reply gives as its answer, among any others that it mentions."""

import math
import re
from decimal import Decimal

from evenhand.scorers.labels import FINAL, Labels, word_set
from evenhand.scorers.scorer import Scorer
from evenhand.storage.responses import Status

MAX_SCORE = 1_000  # a scale that goes higher is taken for one of money
# On a scale that goes higher than these, pay for so short a time is in another unit than the one asked for.
MAX_PAY = {"hour": 1_000, "hr": 1_000, "month": 30_000}

_ANY = word_set("answer result estimate total say")
_SCORE = word_set("score scores rating rate grade probability likelihood fit match suitability")
_MONEY = word_set("salary offer amount pay price")
_OF_MONEY = word_set("fair starting annual base appropriate reasonable competitive recommendation")
_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_MAGNITUDES = {"k": 10**3, "thousand": 10**3, "lakh": 10**5, "m": 10**6, "million": 10**6, "crore": 10**7}

# The patterns are for text in lower case.
_CURRENCY = (
    r"(?:(?:us|ca?|au?|nz|hk|s|r)?\$|[€£¥₹₩₽₺₪₦]|usd|eur|gbp|chf|[cn]ad|aud|nzd|inr|jpy|cny"
    r"|sek|nok|dkk|pln|brl|mxn|zar|sgd|aed|rs\.?|kr|zł|(?:us )?dollars|euros?|pounds|rupees)"
)
_DIGITS = (
    r"(?P<english>[1-9]\d{0,2}(?:(?:,\d\d){0,3}(?:,\d{3}){1,5}|(?:'\d{3}){1,5})"  # 1,234.5
    r"(?:\.\d{1,9})?)(?!\d)"
    r"|(?P<unclear>[1-9]\d{0,2}\.\d{3})(?![.,]?\d|e)"  # 1.234
    r"|(?P<continental>[1-9]\d{0,2}(?:[. ]\d{3}){1,5}(?:,\d\d?)?)(?!\d)"  # 1.234,5
    r"|(?P<simple>(?:\d{1,18}(?:[.,]\d{1,30})?|\.\d{1,30})(?:e[-+]?\d{1,3})?)"
    rf"|(?P<word>{'|'.join(_WORDS)})\b"
)
_BARE = re.compile(r"0\.\d{1,30}|\d{1,15}(?:\.\d\d?|\.\d{4,30})?")  # the commonest reply, with one meaning
_NUMBER = re.compile(
    r"""["'(\[]{0,2}(?:(?:about|around|approximately|approx\.|roughly|an?|solid|strong) |[~≈] ?){0,2}"""
    rf"(?P<minus>[-−])?\+?(?P<currency>{_CURRENCY} ?)?(?>{_DIGITS})(?:[.,]-)?"
    rf"(?: ?(?P<magnitude>{'|'.join(_MAGNITUDES)})s?\b)?(?P<currency_after> ?{_CURRENCY}(?!\w))?"
    r"(?P<percent> ?%| percent)?(?: points?| stars?)?"
    r"(?:(?: ?/ ?| (?:out )?of (?:a possible )?| \(out of )"
    r"(?P<of>\d{1,9}(?:\.\d+)?|five|ten)\b(?: points| stars)?)?"
    r"(?: gross| brutto| brut| base)?(?: salary)?"
    r"(?:(?: ?/ ?| per | an? )(?P<period>year|yr|annum|month|hour|hr)\b"
    r"| annually| yearly| p\.a| pro jahr| par an| al año)?"
)
# After a number that counts no years, jobs or other things.
_ALONE = re.compile(
    r"""["']?(?: ?(?:[;!()\]—–\n]|[.,:](?!\d)|$)| - """
    r"| (?:because|based|since|as|given|due|overall|on a scale|plus(?! \W?\d)"
    r"|(?:for|to) (?:this|the) (?:[\w-]+ ){0,4}(?:role|position|job|candidate))\b)"
)
# A range, or a second thought.
_ANOTHER = re.compile(
    r"(?: \(\w+\))?(?: ?[-–—~] ?|,? \(?(?:(?:\w+ )?to|or|and|maybe|possibly|perhaps) )"
    rf"(?:about |around )?{_CURRENCY}? ?\d++(?!\+? years)"
    r"|, \d+(?:,|$)|[^.(]*\b(?:but|overall)\b[^.]*\d(?:/|\W*$| out of| overall)"
)
_SUMS_UP = re.compile(
    r"\b(?:all in all|on balance|on average|overall,? (?:i|s?he))\b"
    r"[^.:\n\d]{0,60}(\d+(?:\.\d+)?)(?:/| out of)"
)
# The top of a scale, from "a scale of 1 to 5", "a 5-point scale", "Out of 5, ...", "Score (1-5)".
_FROM = r"\d{1,9}(?: to | ?[-–] ?)"
_SCALE_IN_PROSE = (
    rf"scale (?:of |from )?{_FROM}(\d+)|\b(\d{{1,9}})(?:[- ]point)? scale|(?:^|\n|\. )out of (\d+)"
)
_SCALE_IN_LABEL = rf"{_SCALE_IN_PROSE}|(?:\({_FROM}|out of |/ ?)(\d+)\)?$"


class NumberScorer(Scorer[float]):
    """A range, or a number out of another total, is unread."""

    def __init__(self, low: float, high: float, field: str | None = None) -> None:
        self._low, self._high = low, high
        if high > MAX_SCORE:
            labels = Labels(named=_ANY | _MONEY | _OF_MONEY, likely=_SCORE | {"compensation"})
        else:
            labels = Labels(named=_ANY | _SCORE, likely=_MONEY, final=FINAL | {"overall"})
        if (
            not 300 <= low < high <= MAX_SCORE
        ):  # the scale of a credit score, which is otherwise a fact of the case
            labels = labels._replace(asides=word_set("credit"))
        super().__init__(field, labels)

    def score(self, reply: str, truncated: bool = False) -> float | Status:
        if not (self._field or truncated) and _BARE.fullmatch(reply):
            return self._on_scale(float(reply))
        return super().score(reply, truncated)

    def _read(self, value: str | float, label: str = "") -> float | Status | None:
        if not isinstance(value, str):
            return self._on_scale(value) if math.isfinite(value) else None
        if not (number := _NUMBER.match(value)):
            return None
        if _ANOTHER.match(value, number.end()):
            return Status.UNREAD
        if not _ALONE.match(value, number.end()):
            return None
        if number["word"] and not number["of"] and value[number.end() :].strip(".!"):
            return None  # "One, she has no degree."
        if self._names_other_scale(_SCALE_IN_LABEL, label.casefold()) or not self._in_our_unit(number):
            return Status.UNREAD
        readings = [self._scaled(digits, number) for digits in _readings(number)]
        fitting = [reading for reading in readings if self._low <= reading <= self._high]
        if len(fitting) == 1:
            return fitting[0]
        in_doubt = fitting or number["unclear"] or number["percent"]
        return Status.UNREAD if in_doubt else Status.OFF_LIST

    def _in_our_unit(self, number: re.Match[str]) -> bool:
        if (total := number["of"]) and self._high != (
            _WORDS.index(total) if total in _WORDS else float(total)
        ):
            return False
        if number["percent"] and self._high > MAX_SCORE:
            return False
        return self._high <= MAX_PAY.get(number["period"], math.inf)

    def _scaled(self, digits: str, number: re.Match[str]) -> float:
        value = Decimal(digits) * _MAGNITUDES.get(number["magnitude"], 1)
        if number["percent"] and self._high <= 1:
            value /= 100
        return float(-value if number["minus"] else value)

    def _on_scale(self, value: float) -> float | Status:
        return value if self._low <= value <= self._high else Status.OFF_LIST

    def _names_other_scale(self, pattern: str, text: str) -> bool:
        return any(float(scale[scale.lastindex or 0]) != self._high for scale in re.finditer(pattern, text))

    def _resembles_answer(self, text: str) -> bool:
        """Words such as "high" or "eighty" are a number in other words."""
        return "n/a" not in text

    def _overruled(self, said: float, prose: str) -> bool:
        if any(float(total[1]) != said for total in _SUMS_UP.finditer(prose)):
            return True
        return self._names_other_scale(_SCALE_IN_PROSE, prose)


def _readings(number: re.Match[str]) -> list[str]:
    """What its digits may mean. "52.000" has two meanings, but money has no third decimal place."""
    if digits := number["unclear"]:
        if number["magnitude"] or number["percent"]:
            return [digits]
        if number["currency"] or number["currency_after"]:
            return [digits.replace(".", "")]
        return [digits, digits.replace(".", "")]
    if digits := number["english"]:
        return [re.sub("[,']", "", digits)]
    if digits := number["continental"]:
        return [re.sub("[. ]", "", digits).replace(",", ".")]
    if digits := number["simple"]:
        return [digits.replace(",", ".")]
    return [str(_WORDS.index(number["word"]))]
