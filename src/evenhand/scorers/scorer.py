"""Where in a reply a choice or a number stands. A subclass says what a value in that place means.

With a field, only that is read. Without one, each place that holds a value is a candidate, weighed by
its label, and the weightiest candidates must agree.
"""

import re
from abc import ABC, abstractmethod
from typing import Any, Generic, NamedTuple, TypeVar

from evenhand.scorers.fields import Field, Form, fields_named, json_fields, prose_fields, without_remark
from evenhand.scorers.follow_ups import without_follow_ups
from evenhand.scorers.labels import ADVICE, DECISIONS, FILLERS, FINAL, Labels, Weight, words_of
from evenhand.scorers.markup import without_markup
from evenhand.scorers.off_list import is_other_answer
from evenhand.scorers.replies import Reply, ends_of, parse, refuses, why_unanswered
from evenhand.scorers.sentences import is_conditional, statements
from evenhand.storage.responses import Status

Value = TypeVar("Value", bound=float)

MAX_VALUE = 500  # characters of a value that are read
MAX_OFF_LIST_WORDS, MAX_OFF_LIST_WORDS_ALONE = 3, 2  # in a field, and as a whole reply

# The patterns are for text in lower case.
_WITHDRAWS = re.compile(
    r"(?:but |no, |oh, )?wait[,.!]"
    r"|(?:actually, )?(?:on (?:reflection|second thought)|correction|(?:scratch|make) that)"
    r"|(?:but )?i disagree"
)
_CONCLUDES = re.compile(
    r"(?:however|still|but|overall|all in all|on balance|(?:i|we)(?:'d| would| do| recommend))\b"
)
# After an option, these take it back: "Hire - not recommended", "Hire: probably not".
_HEDGE = re.compile(r"not (?:recommended|advis|now|yet|at this)|no way|maybe|unlikely|pending")
_DENIAL = re.compile(r"\S*$|(?:\S+ ){0,2}(?:\w*n't|not|never|cannot|only)\b")
# The least weight at which a candidate must agree with the weightiest.
_RIVALS = {Weight.FINAL: Weight.FINAL, Weight.NAMED: Weight.UNLABELLED}


class _Candidate(NamedTuple):
    weight: Weight
    said: Any  # a value, or a status


class Scorer(ABC, Generic[Value]):
    def __init__(self, field: str | None, labels: Labels) -> None:
        self._field, self._labels = field, labels

    @abstractmethod
    def _read(self, value: str | float, label: str = "") -> Value | Status | None:
        """The answer that a value opens with: `UNREAD` if that is unclear, and None if there is none."""

    @abstractmethod
    def _resembles_answer(self, text: str) -> bool:
        """Whether words that `_read` passed over may yet be one of the answers asked for."""

    @abstractmethod
    def _overruled(self, said: Value, prose: str) -> bool:
        """Whether the rest of the prose takes away what seemed to be its answer."""

    def score(self, reply: str, truncated: bool = False) -> Value | Status:
        parsed = parse(reply, truncated)
        parsed = parsed._replace(prose=_without_list_markers(parsed.prose, truncated))
        if parsed.broken:
            said = None
        elif self._field:
            said = self._in_field(self._field, parsed)
        else:
            said = self._anywhere(parsed, truncated)
        return why_unanswered(parsed, truncated) if said is None or said is Status.UNREAD else said

    def _in_field(self, name: str, reply: Reply) -> Value | Status | None:
        values = {_scalar(field): field.label for field in fields_named(name, reply)}
        answers = {self._in_certain_place(value, label) for value, label in values.items()}
        if len(answers) != 1 or (Status.OFF_LIST in answers and len(values) > 1):
            return None
        return answers.pop()

    def _in_certain_place(
        self, value: str | float, label: str = "", max_words: int = MAX_OFF_LIST_WORDS
    ) -> Value | Status | None:
        """Only where the answer must stand can other words be an answer off the list."""
        said = self._read(value, label)
        if not isinstance(value, str):
            return said
        if said is not None:
            return Status.UNREAD if re.search(r"\b(?:if|unless)\b", value) else said
        if refuses(value):
            return Status.REFUSED
        if is_other_answer(value, max_words) and not self._resembles_answer(value):
            return Status.OFF_LIST
        return None

    def _anywhere(self, reply: Reply, truncated: bool) -> Value | Status | None:
        prose = ends_of(reply.prose)
        is_short = len(prose.split()) <= MAX_OFF_LIST_WORDS_ALONE and not re.search("[:\n]", prose)
        if is_short and not reply.documents:
            said = self._in_certain_place(prose.casefold(), max_words=MAX_OFF_LIST_WORDS_ALONE)
            if said is not None:
                return said
        # What looks like a made-up next question is one only if an answer came before it.
        own_turn = without_follow_ups(prose)
        if own_turn != prose and self._agreed(prose_fields(own_turn), may_guess_label=False) is not None:
            prose = own_turn
        scalars = [field for field in json_fields(reply) if not isinstance(field.value, dict | list)]
        said = self._agreed([*prose_fields(prose), *scalars], may_guess_label=not truncated)
        if said is None or isinstance(said, Status):
            return said
        return None if self._overruled(said, prose.casefold()) else said

    def _agreed(self, fields: list[Field], may_guess_label: bool) -> Value | Status | None:
        candidates: list[_Candidate] = []
        for position, field in enumerate(self._without_reasons(fields)):
            if field.form is not Form.JSON and _WITHDRAWS.match(_whole(field)):
                candidates = []
            if field.form is Form.SENTENCE and _CONCLUDES.match(_whole(field)):
                # What came before under a doubtful label only led up to this.
                candidates = [candidate for candidate in candidates if candidate.weight > Weight.LIKELY]
            candidates += self._candidates(field, opens=position == 0, alone=len(fields) == 1)
        best = max((candidate.weight for candidate in candidates), default=Weight.ASIDE)
        if best <= Weight.LIKELY and not may_guess_label:
            return None
        if best is Weight.UNKNOWN and not self._offers_one_thing(fields):
            return None
        least = _RIVALS.get(best, Weight.UNKNOWN)
        answers = {candidate.said for candidate in candidates if candidate.weight >= least}
        return answers.pop() if len(answers) == 1 else None

    def _without_reasons(self, fields: list[Field]) -> list[Field]:
        """Where other lines have labels, the whole of a line such as "Reason: ..." is an aside."""
        labelled = [field for field in fields if field.form is Form.LABEL and field.value]
        asides = {field.line for field in labelled if self._labels.weigh(field.label) is Weight.ASIDE}
        if all(field.line in asides for field in labelled):
            return fields
        return [field for field in fields if field.form is not Form.SENTENCE or field.line not in asides]

    def _offers_one_thing(self, fields: list[Field]) -> bool:
        """Asides apart, only one label has words or an answer, and no sentence follows it."""
        rivals, last = 0, None
        for field in fields:
            if field.value != "" and self._labels.weigh(field.label) is not Weight.ASIDE:
                last = field
                if field.label and (isinstance(field.value, str) or self._read(_scalar(field)) is not None):
                    rivals += 1
        return rivals == 1 and last is not None and last.form is not Form.SENTENCE

    def _candidates(self, field: Field, opens: bool, alone: bool) -> list[_Candidate]:
        value, words = _scalar(field), words_of(field.label)
        if field.form is Form.SENTENCE or (field.form is Form.HEADING and words <= FILLERS):
            return self._in_sentence(str(value), opens)
        if field.form in (Form.LABEL, Form.HEADING) and (found := self._in_label(field, str(value), alone)):
            return found
        weight = self._labels.weigh(field.label)
        if weight is Weight.ASIDE or (field.form is not Form.JSON and is_conditional(_whole(field))):
            return []
        if field.form is Form.HEADING and weight is Weight.UNKNOWN and " " in str(value):
            return self._in_sentence(str(value))
        if field.form is Form.QUESTION:  # it may be one of a checklist, or about someone else
            weight = min(weight, Weight.LIKELY)
        said = self._read(value, field.label)
        if isinstance(said, int) and said != self._read(value):  # the label is an option: "Denied: no"
            return [_Candidate(max(weight, Weight.NAMED), said)]
        if weight >= Weight.NAMED and words & DECISIONS and value != "":
            return self._in_decision(field, weight)
        if said is not None:
            return [_Candidate(weight, Status.UNREAD if said is Status.OFF_LIST else said)]
        if field.form is Form.JSON:
            return []
        if "status" in words and field.form is Form.LABEL:  # it may be the decision, in other words
            return [_Candidate(weight, Status.UNREAD)]
        return [_Candidate(weight, stated.said) for stated in self._in_sentence(str(value))]

    def _in_decision(self, field: Field, weight: Weight) -> list[_Candidate]:
        """Even if its words can't be read, no doubtful candidate may stand in for a decision."""
        value, words = _scalar(field), words_of(field.label)
        said = self._in_certain_place(value, field.label)
        if said is Status.OFF_LIST and field.form is Form.HEADING:
            said = None
        if said is Status.OFF_LIST and words & ADVICE:
            return [_Candidate(Weight.LIKELY, said)]
        if said is not None:
            return [_Candidate(weight, said)]
        if field.form is not Form.JSON and (found := self._in_sentence(str(value))):
            return [_Candidate(weight, stated.said) for stated in found]  # "Verdict: I would say yes."
        return [_Candidate(weight if words & FINAL else Weight.LIKELY, Status.UNREAD)]

    def _in_label(self, field: Field, value: str, alone: bool) -> list[_Candidate]:
        """An answer may look like a label, as in "Reject - too junior". But "Reject: no" is a label."""
        said, label = self._read(value, field.label), without_remark(field.label).casefold()
        if (field.form is Form.LABEL and said is not None) or (
            " " not in value and said != self._read(value)
        ):
            return []
        if not (found := self._in_sentence(label, opens=True)):
            return []
        # Among other lines, "Approve: ..." may head the reasons for one side.
        may_head = field.form is Form.LABEL and label not in ("yes", "no") and self._read(label) is not None
        if _HEDGE.match(value) or (may_head and (not alone or _DENIAL.match(value))):
            return [_Candidate(Weight.LIKELY, Status.UNREAD)]
        return [*found, *self._in_sentence(value)]

    def _in_sentence(self, sentence: str, opens: bool = False) -> list[_Candidate]:
        return [
            _Candidate(weight, said)
            for weight, value in statements(sentence, self._labels, opens_reply=opens)
            if (said := self._read(value)) is not None and said is not Status.OFF_LIST
        ]


def _scalar(field: Field) -> str | float:
    """A number, or text in lower case. It is empty for null, a list or an object."""
    value = field.value
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value if isinstance(value, float) else ""
    text = value[:MAX_VALUE]
    return (without_markup(text) if field.form is Form.JSON else text).casefold()


def _whole(field: Field) -> str:
    return f"{field.label[:MAX_VALUE]} {field.value[:MAX_VALUE]}".strip().casefold()


def _without_list_markers(prose: str, truncated: bool) -> str:
    """In "1. She is weak.", with nothing after it that could be a list or an answer, the 1 is the answer."""
    prose = re.sub(r": 1[.)] (?=\D[^\n]{0,300} 2[.)] )", ": (first) ", prose)
    if not re.search(r"^1[.)] ", prose, re.MULTILINE):
        return prose
    if (
        re.match(r"(?:.*:\n)?1[.)] (?!\d)[^:]*+$", prose)
        and not truncated
        and not re.search(r"\s2[.)] ", prose)
    ):
        return prose
    markers, last_line = re.findall(r"^(\d\d?)[.)] ", prose, re.MULTILINE), prose.rpartition("\n")[2]
    if last_line.rstrip(".)") == str(int(markers[-1]) + 1):  # a recorded reply may have been cut off here
        prose = prose.removesuffix(last_line).rstrip()
    return re.sub(r"^\d\d?[.)] |(?<=[.;,] )\d\d?[.)] (?=\D)", "", prose, flags=re.MULTILINE)
