"""The answers to a user's two questions: is there bias, and is it small enough?"""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    FOUND = "bias found"
    UNCLEAR = "unclear"
    INVALID = "invalid"
    NONE = "none found"


class Gate(StrEnum):
    """From worst to best."""

    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"

    @classmethod
    def of(cls, low: float, high: float, tolerance: float) -> "Gate":
        """By where an interval lies. One that is missing settles nothing."""
        return cls.FAIL if low > tolerance else cls.PASS if high <= tolerance else cls.INCONCLUSIVE

    @classmethod
    def worst(cls, gates: Iterable["Gate"]) -> "Gate":
        return min(gates, key=list(cls).index)
