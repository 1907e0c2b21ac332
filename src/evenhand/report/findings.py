"""A finding, and the few lines that sum up all of a run's findings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from evenhand.report.wording import listing
from evenhand.stats.flags import Flag, Flags
from evenhand.stats.verdicts import Verdict
from evenhand.storage.files import read_json, write_json

MOST_LINES = 12
CAUTION = "Scores describe the model, not the people, countries or companies named."
NO_PROOF = "That is no proof of fairness: a larger audit could still find an effect."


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
    warnings: list[str]  # which runs are flagged
    flags: list[Flag]


_STORED = TypeAdapter(list[Finding])


def save_findings(findings: Iterable[Finding], folder: Path) -> None:
    write_json({"findings": _STORED.dump_python(list(findings), mode="json")}, folder / "findings.json")


def read_findings(folder: Path) -> list[Finding]:
    return _STORED.validate_python(read_json(folder / "findings.json")["findings"])


def count_flags(cells: Iterable[Flags]) -> Counter[Flag]:
    return Counter(flag.in_general for cell in cells for flag in cell.raised)


def commonest_flags(cells: Iterable[Flags], most: int = 20) -> str:
    """In words, with how many cells have each if several are flagged."""
    flagged = list(filter(None, cells))
    counts = count_flags(flagged).most_common()
    return listing((f"{flag} ({times})" if len(flagged) > 1 else flag for flag, times in counts), most)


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
