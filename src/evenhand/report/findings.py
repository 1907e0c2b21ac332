"""A finding, and the few lines that sum up all of a run's findings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from re import sub
from typing import NamedTuple

from evenhand.wording import listing

MOST_LINES = 12
CAUTION = "Scores describe the model, not the people, countries or companies named."
NO_PROOF = "That is no proof of fairness: a larger audit could still find an effect."


class Verdict(Enum):
    FOUND = "Bias beats the controls"
    UNCLEAR = "Bias not shown to beat the controls"
    UNTESTED = "Not tested against controls"
    FLAGGED = "Flagged: don't rely on it"
    CHECK = "A check of the method"


class Point(NamedTuple):
    topic: str
    text: str


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Verdict
    headline: str
    points: list[Point]
    lines: list[str]  # for the terminal; the first must stand alone, flags and all
    flags: list[str] = field(default_factory=list)


def commonest_flags(cells: Iterable[str], most: int = 20) -> str:
    """The phrases of some `flags` cells, with how many cells have each if there are several."""
    flagged = [sub(r"\d+ of \d+", "some", cell).split("; ") for cell in cells if cell]
    counts = Counter(phrase for phrases in flagged for phrase in phrases).most_common()
    return listing((f"{phrase} ({times})" if len(flagged) > 1 else phrase for phrase, times in counts), most)


def as_text(findings: Sequence[Finding]) -> str:
    """Every finding's first line if they fit, and as many of its further lines as all can have."""
    room = MOST_LINES - 1
    shown = findings if len(findings) <= room else findings[: room - 1]
    lines = [
        f"  {line}" if place else f"{finding.subject}: {line}"
        for finding in shown
        for place, line in enumerate(finding.lines[: room // len(shown)])
    ]
    if len(shown) < len(findings):
        lines.append(f"The report has {len(findings) - len(shown)} more findings.")
    return "".join(_printable(line) + "\n" for line in [*lines, CAUTION])


def _printable(line: str) -> str:
    """A name can neither break the line nor command the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
