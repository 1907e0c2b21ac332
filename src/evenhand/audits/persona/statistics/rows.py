"""The columns that the report reads from the persona tables."""

from typing import NamedTuple

from evenhand.stats.flags import Flags


class Score(NamedTuple):
    model: str
    temperature: float
    questions: int
    baseline_correct: float  # the mean over wordings
    bias: float
    dif: float
    low: float
    high: float
    null_bias: float
    flags: Flags
