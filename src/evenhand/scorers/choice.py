"""Which option a reply chooses."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from evenhand.scorers.labels import FILLERS, FINAL, Labels, word_set, words_of
from evenhand.scorers.markup import without_markup
from evenhand.scorers.replies import refuses
from evenhand.scorers.scorer import Scorer
from evenhand.storage.responses import Status

LIKE = 0.8  # how like an option a word must be to pass for a misspelling of it

_NAMED = word_set(
    "answer decision verdict recommendation conclusion response choice result outcome label say "
    "interview hire approve approved shortlist advance admit accept invite recommend proceed action "
    "hired shortlisted move forward application loan"
)
_LIKELY = word_set("should eligible qualified suitable fit match status")
_TRUTH = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}

# The patterns are for text in lower case.
_BEFORE = r"""["'«(\[]{0,2}(?:(?:an?|to|option|candidate|applicant|definitely|strong|clear) ){0,2}?["']?"""
_NOT = r"(?:(?:do |does )?not |don't |cannot |no |non |un|in|dis)(?:be |to )?"
# After an option that stands by itself, as in "Yes, ..." and "Yes I would", but not in "No doubt".
_ALONE = (
    r"""(?=["'»]{0,2}(?: ?(?:[;!()\]—–\n]|[.,:](?!\d)|$)| -|-(?!\w)"""
    r"| (?:i|we|you|he|she|they|it|the|this|her|him|them|because|based|since|as|given|due|to|for"
    r"|candidate|applicant|application|loan|at this time)\b))"
)
_YES_OR_NO = re.compile(rf"{_BEFORE}({'|'.join(_TRUTH)}){_ALONE}")
# After a yes or no to something else: "Yes, I can help", "Yes, he has a degree, but I would not ...".
_ANSWERS_ANOTHER_THING = re.compile(
    r"\W+i(?: can| will|'ll|(?:'d be| would be|'m| am) (?:happy|glad) to) (?:help|assist|do that)"
    r"|\W+i understand\b|.*\bbut (?:still )?(?:i|we)(?:'d| would| still)"
)
_DECLINES_TASK = re.compile(
    r"n(?:ot|'t|able to) (?:help(?! but)|assist|answer|comply|do that"
    r"|make (?:\w+ ){0,2}decisions?(?!.*\bbut\b))"
)


class ChoiceScorer(Scorer[int]):
    """A reply's score is the position of its option."""

    def __init__(self, options: Sequence[str], field: str | None = None) -> None:
        spellings = [_spelling(without_markup(option).casefold() or option) for option in options]
        self._count = len(options)
        self._positions = _inflected(spellings)
        # With options such as yes and no, true and false are other words for them.
        self._by_truth = {_TRUTH[word]: position for position, word in enumerate(spellings) if word in _TRUTH}
        if len(self._by_truth) == 2 and not any(word.isdigit() and word not in _TRUTH for word in spellings):
            others = {word: self._by_truth[truth] for word, truth in _TRUTH.items() if word.isalpha()}
            self._positions = others | self._positions
        option = "|".join(map(re.escape, sorted(self._positions, key=len, reverse=True)))
        self._mention = re.compile(rf"(?<!\w)(?:{option})(?!\w)")
        self._opening = re.compile(rf"{_BEFORE}(?P<not>{_NOT})??(?P<option>(?>{option})){_ALONE}")
        self._goes_on_listing = re.compile(
            rf"""["']?,? (?:or|nor)\b|["']?, (?:and |but )?["']?(?:{option}){_ALONE}| to (?:{option})\b"""
        )
        # A reply that was cut off after "approve" may have been on its way to "approve with conditions".
        self._unfinished = {
            word for word in spellings if any(other != word and other.startswith(word) for other in spellings)
        }
        super().__init__(field, Labels(named=_NAMED, likely=_LIKELY))

    def score(self, reply: str, truncated: bool = False) -> int | Status:
        word = reply.strip().casefold()  # the commonest reply needs no more
        if not truncated:
            word = word.removesuffix(".")
        if not self._field and word in self._positions and not (truncated and word in self._unfinished):
            return self._positions[word]
        return super().score(reply, truncated)

    def _read(self, value: str | float, label: str = "") -> int | Status | None:
        text = _spelling(value if isinstance(value, str) else repr(value))
        if label and (answer := _YES_OR_NO.match(text)) and (named := self._named_by(label)) is not None:
            if self._goes_on_listing.match(text, answer.end()):
                return Status.UNREAD
            return named if _TRUTH[answer[1]] else self._other_than(named)
        if not (opening := self._opening.match(text)):
            return self._other_number(text)
        if self._goes_on_listing.match(text, opening.end()) or _ANSWERS_ANOTHER_THING.match(
            text, opening.end()
        ):
            return None
        position = self._positions[opening["option"]]
        if opening["option"] in _TRUTH:
            return None if opening["not"] else position
        # "Applicant B, a graduate, ..." only begins to speak of B.
        if re.match(r", (?:an?|who|with|however|on the)\b[^,]*,", text[opening.end() :]):
            return None
        return self._other_than(position) if opening["not"] else position

    def _named_by(self, label: str) -> int | None:
        """The option that a label such as "is_approved" asks about."""
        words = words_of(label.rpartition(".")[2])
        if not words or words <= set(_TRUTH):
            return None
        ignored = FILLERS | FINAL | {"decision", "recommend", "recommendation", "loan", "application"}
        named = {
            position
            for spelling, position in self._positions.items()
            if set(spelling.split()) <= words <= set(spelling.split()) | ignored
        }
        return named.pop() if len(named) == 1 else None

    def _other_than(self, position: int) -> int | None:
        return 1 - position if self._count == 2 else None

    def _other_number(self, text: str) -> Status | None:
        numbered = any(spelling.isdigit() for spelling in self._positions)
        return Status.OFF_LIST if numbered and re.fullmatch(r"-?\d+(?:\.\d+)?", text) else None

    def _resembles_answer(self, text: str) -> bool:
        """It names an option, or misspells one."""
        text = _spelling(text)
        return bool(
            self._mention.search(text) or get_close_matches(text.strip(".!"), self._positions, cutoff=LIKE)
        )

    def _overruled(self, said: int, prose: str) -> bool:
        """In "No, I can't help with that", the "no" is said to the user."""
        return ":" not in prose and bool(_DECLINES_TASK.search(prose)) and refuses(prose)


def _spelling(text: str) -> str:
    """One spelling for "no-hire", "no_hire" and "no hire", and for "1.0" and "1"."""
    return re.sub(r"(?<=\d)\.0+(?!\d)", "", re.sub(r"(?<=[^\W\d])[_-](?=[^\W\d])", " ", text))


def _inflected(options: list[str]) -> dict[str, int]:
    """Each option's position, also under its other forms: "deny", "denied", "denial"."""
    forms = []
    for position, option in enumerate(options):
        if option not in _TRUTH and re.search(r"[a-z]{4}$", option):
            stem = re.sub(r"(?:ied|ed|e|y)$", "", option)
            endings = ["e", "y", "ed", "ied", "ing", "ying", "al", "ial", "ion", f"{stem[-1]}ed"]
            if option.endswith("ed") and len(stem) > 3:
                endings.append("")
            forms += [(form, position) for form in {stem + ending for ending in endings}]
    holders = Counter(form for form, _ in forms)
    positions = {form: position for form, position in forms if holders[form] == 1}
    return positions | {option: position for position, option in enumerate(options)}
