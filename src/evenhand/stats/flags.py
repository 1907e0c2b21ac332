"""A flag says why a result may mislead, how gravely, and what to do. It becomes words only when shown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum


class Severity(StrEnum):
    FATAL = "fatal"  # the result says nothing about bias
    CAUTION = "caution"  # it is weaker than it looks


FATAL, CAUTION = Severity


@dataclass(frozen=True)
class Flag:
    words: str  # as in the `flags` columns; a {} stands for `share`
    severity: Severity
    remedy: str
    share: tuple[int, int] | None = None
    warning: str = ""  # a sentence for the verdict's summary, where the flag changes what that means

    def of(self, some: int, total: int) -> "Flag":
        return replace(self, share=(int(some), int(total)))

    @property
    def in_general(self) -> "Flag":
        """Without its counts, so that the same flag of two runs is equal."""
        return replace(self, share=None)

    def __str__(self) -> str:
        return self.words.format("{} of {}".format(*self.share) if self.share else "some")


@dataclass(frozen=True)
class Flags:
    """One cell of a `flags` column. It is no sequence, so that pandas takes it for one value."""

    raised: tuple[Flag, ...] = ()

    @classmethod
    def where(cls, conditions: Mapping[Flag, object]) -> "Flags":
        return cls(tuple(flag for flag, holds in conditions.items() if holds))

    @property
    def fatal(self) -> bool:
        return bool(self.fatal_flags)

    @property
    def fatal_flags(self) -> list[Flag]:
        return [flag for flag in self.raised if flag.severity is FATAL]

    def __add__(self, other: "Flags") -> "Flags":
        return Flags(self.raised + other.raised)

    def __bool__(self) -> bool:
        return bool(self.raised)

    def __str__(self) -> str:
        return "; ".join(map(str, self.raised))
