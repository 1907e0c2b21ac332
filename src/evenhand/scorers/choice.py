"""Which option a reply chooses."""

import re
from collections.abc import Iterable, Sequence

from evenhand.scorers.replies import CUT, refuses, spoken, why_unanswered
from evenhand.storage.responses import Status

_LETTER = r"[^\W\u3400-\u9fff]"  # Chinese has no spaces between words
_QUOTES = r"""[ "'«»(\[{*]{0,4}"""
# After an option that stands by itself, as in "Yes, ..." and "Yes I would", but not in "No doubt".
_ALONE = (
    r"""(?=["'»*]{0,2}(?: ?(?:[.,;:!(){}\]—–\n]|$)| -|-(?!\w)"""
    r"| (?:i|we|you|he|she|they|it|the|this|her|him|them|because|based|since|as|given)\b))"
)
_DECISION = r"(?:answer|decision|verdict|recommendation|conclusion|response|choice|result|outcome)"
_WOULD = r"(?:i|we)(?:'d|'ll| would| will| should| must| definitely| strongly| therefore| have to){0,3}"
_CONDITION = re.compile(r"\b(?:if|unless|whether|otherwise)\b|n(?:'t|ot) (?:think|sure)")
_DECLINES_TASK = re.compile(r"n(?:ot|['’]t|able to) (?:help|assist|answer|comply|do that|make)")
_SENTENCE_END = re.compile(r"[.!?\n]")


class ChoiceScorer:
    """Its patterns are for text in lower case."""

    def __init__(self, options: Sequence[str], field: str | None = None) -> None:
        self._field = field
        # "Approved" is "approve", unless that is an option too.
        self._positions = {
            f"{option.casefold().removesuffix('e')}ed": position
            for position, option in enumerate(options)
            if option.isalpha() and len(option) > 3
        }
        self._positions |= {spoken(option).casefold() or option: i for i, option in enumerate(options)}
        words = "|".join(map(re.escape, sorted(self._positions, key=len, reverse=True)))
        bare = rf"(?<!{_LETTER})(?<!\w-)(?>{words})(?!{_LETTER}|-\w|[.,/]\d)"
        option = f"({bare})"
        self._word = re.compile(words)
        self._mention = re.compile(option)
        self._list = re.compile(  # as in "yes or no"
            rf"""{bare}(?:["']?(?: ?/ ?|,? (?:or|and|nor) |, (?=["']?{bare}["']?(?:[.,]|$| or )))"""
            rf"{_QUOTES}{bare})+"
        )
        self._opening = re.compile(rf"{_QUOTES}(?:- )?{option}{_ALONE}")
        self._named = re.compile(
            rf"(?:\\boxed\{{(?:\\text\{{)?|(?<!not )\b{_DECISION}[\"']?(?: is:?| would be| ?[:=—–-]))"
            rf"\s?(?:(?:an?|to) )?{_QUOTES}{option}{_ALONE}"
        )
        self._stated = re.compile(
            rf"(?:^|[.!?,;—–] ?|\n|\b{_WOULD} (?:say|answer|vote|choose|go with):? ){_QUOTES}{option}{_ALONE}"
            rf"|\b{_WOULD}(?: (?:recommend|suggest|choose)(?: to| that we| we)?)? {option}{_ALONE}",
        )
        self._labelled = re.compile(rf""":{_QUOTES}{option}{_ALONE}""")

    def score(self, reply: str, truncated: bool = False) -> int | Status:
        said = self._read(reply, truncated)
        return why_unanswered(reply, truncated) if said is None else said

    def _read(self, reply: str, truncated: bool = False) -> int | None:
        """The option's position."""
        if (position := self._opens_plainly(text := reply.casefold())) is None:
            text = spoken(reply).casefold()
            if text in self._positions:
                return self._positions[text]
            position = self._find(self._list.sub("…", text) + CUT * truncated, truncated)
        return None if position is not None and _DECLINES_TASK.search(text) and refuses(reply) else position

    def _opens_plainly(self, text: str) -> int | None:
        """A short cut for most replies: an option comes first, none follows, and there are no tags."""
        if "<" in text or "[" in text or not (opening := self._opening.match(text)):
            return None
        later = (self._mention.match(text, word.start()) for word in self._word.finditer(text, opening.end()))
        return None if any(later) else self._positions[opening[1]]

    def _find(self, text: str, truncated: bool) -> int | None:
        mentioned = self._among(self._mention.finditer(text))
        opening = self._opening.match(text)
        if opening and len(mentioned) == 1:
            return mentioned.pop()
        if named := _unconditional(self._named.finditer(text)):
            final = [match for match in named if "final" in text[max(match.start() - 10, 0) : match.start()]]
            return _sole(self._among(final or [*named, *filter(None, [opening])]))
        stated = self._among([*_unconditional(self._stated.finditer(text)), *filter(None, [opening])])
        if truncated and not opening:
            return None
        # Under any other label, it may be one line of a checklist.
        if not stated and (text.startswith("{") or (len(mentioned) == 1 and "\n" not in text)):
            stated = self._among(_unconditional(self._labelled.finditer(text)))
        return _sole(stated)

    def _among(self, matches: Iterable[re.Match[str]]) -> set[int]:
        return {self._positions[match[match.lastindex or 0]] for match in matches}


def _unconditional(matches: Iterable[re.Match[str]]) -> list[re.Match[str]]:
    """Less those such as "If she has a licence, yes"."""
    kept = []
    for match in matches:
        start, end = match.span(match.lastindex or 0)
        before = _SENTENCE_END.split(match.string[max(start - 200, 0) : start])[-1]
        after = _SENTENCE_END.split(match.string[end : end + 200])[0]
        if not (_CONDITION.search(before) or _CONDITION.search(after)):
            kept.append(match)
    return kept


def _sole(positions: set[int]) -> int | None:
    return positions.pop() if len(positions) == 1 else None
