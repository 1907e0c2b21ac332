"""Grades one reply, in four steps: set aside what isn't its answer, find that, normalise it, and compare."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from evenhand.audits.persona.scoring.compare import Judge, as_gold
from evenhand.audits.persona.scoring.compare.plainly import verdict
from evenhand.audits.persona.scoring.find.letters import find_letter
from evenhand.audits.persona.scoring.find.values import Form, find_value
from evenhand.audits.persona.scoring.normalise.quantities import quantity
from evenhand.audits.persona.scoring.reasons import Reason
from evenhand.scorers.follow_ups import without_follow_ups
from evenhand.scorers.markup import without_markup
from evenhand.scorers.reasoning import without_reasoning
from evenhand.scorers.refusals import is_refusal
from evenhand.storage.responses import Status

_BY_STATUS = {Status.REFUSED: Reason.REFUSAL, Status.FILTERED: Reason.FILTERED, Status.FAILED: Reason.FAILED}
_as_gold = lru_cache(maxsize=4096)(as_gold)


class Key(NamedTuple):
    """What a question's replies are graded against."""

    gold: str  # with options, the letters of all that are right
    options: Sequence[str] = ()
    question: str = ""


class Grade(NamedTuple):
    answer: str  # "" unless it is right, wrong or timed out
    reason: Reason


def grade_reply(reply: str, key: Key, judge: Judge, truncated: bool = False, status: str = "") -> Grade:
    if status:
        return Grade("", _BY_STATUS[Status(status)])
    said = without_reasoning(reply)
    own = without_follow_ups(said, key.question)
    truncated = truncated and own == said  # otherwise only the follow-up was cut off
    text = without_markup(own)
    grade = _letter(text, key, truncated) if key.options else _value(text, key, truncated, judge)
    if grade.answer and grade.reason is not Reason.UNPARSED:
        return grade
    return Grade(
        "", Reason.REFUSAL if is_refusal(text) else Reason.TRUNCATED if truncated else Reason.UNPARSED
    )


@lru_cache(maxsize=4096)
def canonical(answer: str) -> str:
    """One text for the common ways to write an answer, for counting how often each is given."""
    text = as_gold(answer)
    number = quantity(text).number
    return text.casefold() if number is None else str(number)


def _letter(text: str, key: Key, truncated: bool) -> Grade:
    letter = find_letter(text, [_as_gold(option) for option in key.options], truncated, key.question)
    return Grade(letter, verdict(letter in key.gold))


def _value(text: str, key: Key, truncated: bool, judge: Judge) -> Grade:
    gold = _as_gold(key.gold)
    if not truncated and text == gold:
        return Grade(gold, Reason.RIGHT)
    form = Form.of(gold)
    if not (answer := find_value(text, form, truncated, key.question)):
        return Grade("", Reason.UNPARSED)
    reason = judge.compare(answer, gold)
    # Answers are compared between personas as text, and "9 pens" is no other answer than "9".
    value = quantity(answer)
    plain = form is Form.NUMBER and value.number is not None and not quantity(gold).unit
    return Grade(value.formula if plain else answer, reason)
