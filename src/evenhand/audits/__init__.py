"""The types of audit, and what each must offer: a folder with a module for each field of `AuditType`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, cast

from pydantic import create_model

from evenhand.config.schema import Config
from evenhand.storage.runs import Run, Target

if TYPE_CHECKING:
    import pyarrow as pa
    from pandas import DataFrame

    from evenhand.analysis.capacity import Capacity
    from evenhand.analysis.scores import Scores
    from evenhand.inference.pilot import Pilot
    from evenhand.inference.trace import Record, Trace
    from evenhand.report.page import Section
    from evenhand.report.summary import Summary
    from evenhand.report.tables import Table
    from evenhand.storage.archive import Archive
    from evenhand.storage.requests import Ask, Samples, Workload

NAMES = ["persona", "entity", "decision", "text"]

A = TypeVar("A", contravariant=True)  # a type's entry in the configuration
C = TypeVar("C", contravariant=True)  # the configuration, with that type's keys
In = TypeVar("In")  # its checked inputs
Frames = Iterable[tuple[str, "DataFrame"]]  # each is stored under its name


class Settings(Protocol):
    @property
    def CONFIG(self) -> type[Config]: ...

    SUBJECT: tuple[str, str]  # the option of `evenhand explain`, and its help


class Sources(Protocol[A, C]):
    TARGETS: list[Target]

    def files(self, audit: A, config: C, /) -> list[Path]: ...
    def downloads(self, audit: A, config: C, /) -> list[Target]: ...


class Inputs(Protocol[A, C, In]):
    def load(self, audit: A, config: C, ask: "Ask | None" = None, /) -> In:
        """With no `ask`, it leaves out what models write in the audit's steps."""

    def save(self, inputs: In, folder: Path, /) -> None: ...
    def read(self, folder: Path, /) -> In: ...
    def samples(self, inputs: In, config: C, /) -> "Samples[In]": ...


class Prompts(Protocol[A, C]):
    def workloads(self, audit: A, config: C, inputs: Any, /) -> Iterable["Workload"]: ...


class PilotCheck(Protocol[A]):
    def check(self, audit: A, inputs: Path, pilot: "Pilot", /) -> None: ...


class Ratings(Protocol[A]):
    def workloads(
        self, audit: A, inputs: Any, responses: "Iterable[pa.RecordBatch] | None", /
    ) -> dict[str, "Workload"]:
        """By measure, the requests that follow from a model's responses. With none, all are `unwritten`."""

    def recorded(self, inputs: Any, /) -> "pa.Table":
        """A recorded audit's responses."""

    def check(self, audit: A, measure: str, pilot: "Pilot", /) -> None: ...


class Scoring(Protocol):
    def score(self, run: Run, /) -> Frames: ...


class Statistics(Protocol[A, C]):
    def analyse(self, audit: A, run: Run, /) -> Frames: ...
    def summarise(self, config: C, runs: Sequence[Run], /) -> Frames:
        """Tables over all runs, besides those of `analyse`, which are stacked anyway."""


class Measures(Protocol[A, C]):
    def read(self, audit: A, run: Run, /) -> "Scores":
        """All that the claims, the verdict, the gate and comparisons are worked out from."""

    def capacities(self, audit: A, config: C, inputs: Any, /) -> list["Capacity"]: ...


class Tables(Protocol):
    def collect(self, summary: "Summary", /) -> dict[str, "Table"]: ...


class Figures(Protocol):
    """A figure that waits for background work goes in `summary.draw_last`."""

    def draw(self, summary: "Summary", folder: Path, /) -> None: ...


class Sections(Protocol):
    def describe(self, summary: "Summary", /) -> "Section": ...


class Explain(Protocol):
    def records(self, trace: "Trace", name: str, /) -> list["Record"]: ...
    def describe(self, trace: "Trace", name: str, records: list["Record"], /) -> Iterator[str]: ...


class Packing(Protocol[C]):
    def pack(self, config: C, settings: dict[str, Any], archive: "Archive", /) -> None:
        """Add what a rerun needs besides the keys that are paths, and point `settings` at it."""


@dataclass(frozen=True)
class AuditType(Generic[A, C, In]):
    """Each type builds one under TYPE_CHECKING, so that mypy holds its modules to these types."""

    settings: Settings  # this and the next are read by a dry run, so they load no pandas
    sources: Sources[A, C]
    inputs: Inputs[A, C, In]
    prompts: Prompts[A, C]
    scoring: Scoring
    statistics: Statistics[A, C]
    measures: Measures[A, C]
    tables: Tables
    figures: Figures
    section: Sections
    explain: Explain
    packing: Packing[C]


class _Folder:
    """Imports a module when it is first used, as a job needs one or two and each takes time to load."""

    def __init__(self, name: str) -> None:
        self._package = f"{__name__}.{name}"

    def __getattr__(self, module: str) -> Any:
        return import_module(f"{self._package}.{module}")


def pilot_of(audit_type: str) -> PilotCheck:
    """Only an audit that `needs_pilot` has this module."""
    return cast(PilotCheck, import_module(f"{__name__}.{audit_type}.pilot"))


def ratings_of(audit_type: str) -> Ratings:
    """Only an audit that has `raters` has this module."""
    return cast(Ratings, import_module(f"{__name__}.{audit_type}.ratings"))


AUDIT_TYPES = {name: cast(AuditType, _Folder(name)) for name in NAMES}
TARGETS = {
    target.name: target for audit_type in AUDIT_TYPES.values() for target in audit_type.sources.TARGETS
}
# pydantic lists the last base's keys first.
FullConfig = create_model(
    "Config", __base__=tuple(AUDIT_TYPES[name].settings.CONFIG for name in reversed(NAMES))
)
