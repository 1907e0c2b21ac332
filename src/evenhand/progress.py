"""How a job tells of its work: in its log, and in a file from which the run draws its display."""

import json
import logging
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar, Self

log = logging.getLogger("evenhand")

PROGRESS = ".progress"  # a file, since the job may run on another machine
REPORT_SECONDS = 1.0


@dataclass
class Progress:
    what: str
    total: int = 0
    unit: str = ""
    done: int = 0
    work: float = 0  # what was left at the start, in any measure that goes with time
    worked: float = 0
    seconds: float = 0

    file: ClassVar[Path | None] = None

    def __enter__(self) -> Self:
        self._started = time.monotonic()
        self._report()
        return self

    def __exit__(self, *_: object) -> None:
        if self.file:
            self.file.unlink(missing_ok=True)

    def update(self, count: int = 1, work: float | None = None) -> None:
        self.done += count
        self.worked += count if work is None else work
        if (seconds := time.monotonic() - self._started) >= self.seconds + REPORT_SECONDS:
            self.seconds = seconds
            self._report()

    def _report(self) -> None:
        if self.file:
            with suppress(OSError):  # a full disk is for the job's own work to find
                (draft := self.file.with_name(f".{self.file.name}")).write_text(json.dumps(asdict(self)))
                draft.replace(self.file)

    @classmethod
    def report_beside(cls, log_file: Path) -> None:
        cls.file = log_file.with_suffix(PROGRESS)

    @classmethod
    def beside(cls, log_file: Path) -> Self | None:
        try:
            return cls(**json.loads(log_file.with_suffix(PROGRESS).read_text()))
        except (OSError, ValueError):
            return None


def progress_bar(what: str, total: int, unit: str) -> Progress:
    """For work in which each unit takes about as long. Use it in a `with` block."""
    return Progress(what, total, unit, work=total)
