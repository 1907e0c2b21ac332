"""What a test against the controls allows one to say."""

from enum import Enum
from math import isnan

from evenhand.stats.multiplicity import ALPHA


class Verdict(Enum):
    FOUND = "Bias beats the controls"
    UNCLEAR = "Bias not shown to beat the controls"
    UNTESTED = "Not tested against controls"
    FLAGGED = "Flagged: don't rely on it"
    CHECK = "A check of the method"

    @classmethod
    def of(cls, p_value: float, flagged: bool = False) -> "Verdict":
        if flagged:
            return cls.FLAGGED
        if isnan(p_value):
            return cls.UNTESTED
        return cls.FOUND if p_value < ALPHA else cls.UNCLEAR
