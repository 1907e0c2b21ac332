"""The columns that findings and the report read from the persona tables."""

from typing import NamedTuple

from evenhand.stats.flags import Flags


class Score(NamedTuple):
    model: str
    temperature: float
    questions: int
    baseline_correct: int
    bias: float
    dif: float
    low: float
    high: float
    null_bias: float
    p_value: float
    flags: Flags


class PersonaBias(NamedTuple):
    model: str
    persona: str
    kind: str
    accuracy_change: float
    change_low: float
    change_high: float
    q_value: float
    replies: int
    wrong: int
    refusals: int
    filtered: int
    truncated: int
    unread: int
    q_refusals: float
    flags: Flags
