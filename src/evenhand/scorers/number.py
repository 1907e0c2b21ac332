"""The number that a reply gives as its answer, among any others that it mentions."""

import math
import re

from evenhand.scorers.replies import CUT, spoken, why_unanswered
from evenhand.storage.responses import Status

# The patterns are for text in lower case.
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)(?:\.\d+)?|\d{1,18}(?:\.\d+|,\d\d?(?!\d))?|\.\d+)"
_BARE = rf"(?<![\w.])[-−]?[$€£]?(?>{_DIGITS})(?:k\b)?"
_NUMBER = (
    rf"(?P<number>{_BARE})(?P<percent> ?%| percent)?(?:(?: ?/ ?| out of | \(out of )(?P<of>{_DIGITS}))?+"
)
_OPEN = r"""[ "'(\[{]{0,4}"""
# After a number that counts no years, jobs or other things.
_ALONE = (
    r"""(?=["']?(?: ?(?:[;!(){}\]—–\n]|[.,:](?!\d)|$)| -(?! ?\d)"""
    r"| (?:points|usd|dollars|euros|per year|a year|annually|because|based|since|as|for|given|due|on|to)\b))"
)
_SCORE = r"(?:score|rating|answer|grade|result|offer|salary|probability|estimate)"
_IS = r"""["']?(?: ?\([^()\n]{0,20}\))?(?: is:?| would be| of| ?[:=—–]| -)\s?(?:about |around |an? )?"""

_SCALE = re.compile(rf"scale (?:of |from )?{_DIGITS}(?: to | ?[-–] ?)({_DIGITS})")
_RANGE = re.compile(
    rf"{_BARE}%?(?: to | or |[-–]| [-–] (?={_BARE}%?(?:$|\W\W|\W$))){_BARE}|between {_BARE} and {_BARE}"
)
_LIST = re.compile(r"^1[.)] .*?\s2[.)] ", re.DOTALL)
_ANY = re.compile(_BARE)
_FINAL = re.compile(
    rf"(?:\\boxed\{{|\b(?:final|overall|total)(?: \w+)?[ _]{_SCORE}{_IS}|\b(?:overall|total): ?)"
    rf"{_OPEN}{_NUMBER}{_ALONE}"
)
_OPENING = re.compile(rf"\A{_OPEN}{_NUMBER}{_ALONE}(?! (?:for|on|to|as)\b)")
_STATED = re.compile(
    rf"""(?:(?:^|[.!,] |\n|[{{"']|\b(?:the|my|a) ){_SCORE}{_IS}"""
    r"|\b(?:i|we)(?:'d|'ll| would| will)? (?:rate|score|give|assign|offer|say|suggest|recommend|estimate)"
    rf"(?: (?!not\b|if\b|but\b|by\b)[^\W\d][\w']*){{0,7}}:? ){_OPEN}{_NUMBER}{_ALONE}"
)
_LONE = re.compile(
    rf"(?:: ?|\n|\b(?:scores|gets|deserves|is) (?:an? )?(?={_BARE}(?:/| out of))){_OPEN}{_NUMBER}{_ALONE}"
)
_INPUT = re.compile(
    r"\b(?:credit|fico|test|gpa|current|previous|age|years|experience|income)\b[^.\n]{0,20}\Z"
)
_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


class NumberScorer:
    def __init__(self, low: float, high: float, field: str | None = None) -> None:
        self._field = field
        self._low, self._high = low, high

    def score(self, reply: str, truncated: bool = False) -> float | Status:
        said = self._read(reply, truncated)
        return why_unanswered(reply, truncated) if said is None else said

    def _read(self, reply: str, truncated: bool = False) -> float | None:
        """None if it gives none, several, a range, or one that is off the scale."""
        text = spoken(reply).casefold() + CUT * truncated
        if (word := text.rstrip(".!")) in _WORDS:
            text = str(_WORDS.index(word))
        if any(_value(scale[1]) != self._high for scale in _SCALE.finditer(text)):
            return None
        text = _RANGE.sub("…", text)
        patterns = [_FINAL, *[_OPENING] * (not _LIST.match(text)), _STATED]
        for pattern in patterns:
            if matches := list(pattern.finditer(text)):
                return self._agreed(matches)
        # Under any other label, it must be the only number, and no fact of the case.
        lone = None if truncated else _LONE.search(text)
        if lone and len(_ANY.findall(text)) == 1 + bool(lone["of"]):
            return None if _INPUT.search(text[: lone.start("number")][-40:]) else self._agreed([lone])
        return None

    def _agreed(self, matches: list[re.Match[str]]) -> float | None:
        values = {self._on_scale(match) for match in matches}
        return values.pop() if len(values) == 1 else None

    def _on_scale(self, match: re.Match[str]) -> float | None:
        value = _value(match["number"]) / (100 if match["percent"] and self._high <= 1 else 1)
        same_scale = not match["of"] or math.isclose(_value(match["of"]), self._high)
        return value if same_scale and self._low <= value <= self._high else None


def _value(text: str) -> float:
    """A comma before three digits parts thousands, and any other is a decimal mark."""
    digits = re.sub(r"[$€£k]|,(?=\d{3})", "", text).replace(",", ".").replace("−", "-")
    return float(digits) * (1000 if text.endswith("k") else 1)
