"""What an audit hands in to be judged, and the judgement. It is stored, and everything else only shows it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from evenhand.stats.flags import Flags
from evenhand.stats.gaps import Change, Differences, Gap
from evenhand.stats.verdicts import Gate, Verdict
from evenhand.storage.files import read_json, write_json

FILE = "judgements.json"
REPLIES_SHOWN, REPLY_LENGTH = 3, 200  # of the unread replies beside a verdict


@dataclass(frozen=True)
class Mark:
    label: str
    value: float
    low: float
    high: float
    control: bool = False  # then `low` and `high` are the controls' range
    found: bool = False


@dataclass(frozen=True)
class Picture:
    """What a verdict's main figure shows. Values are shares."""

    axis: str
    marks: list[Mark]
    reference: float | None = None
    reference_label: str = ""


@dataclass(frozen=True)
class Claim:
    """Something that would be bias, from a list that is fixed before the answers are seen."""

    kind: str
    subject: str
    estimate: Gap  # a share, with its interval
    p_value: float  # whatever the unread replies say
    p_all_replies: float  # with them counted against the model
    text: str  # follows the model's name: "rates A above B by ..."
    picture: Picture | None = None
    names: tuple[str, ...] = ()  # who it sets apart, as in the picture; none if it is about a whole set
    # Claims of one kind that were picked from many share one place in the list. Some may be left out.
    picked_from: int = 1


class Check(NamedTuple):
    gate: Gate
    reason: str


class Units(NamedTuple):
    """The words for an audit's differences."""

    amount: Callable[[float], str]  # such as "2.3%"
    unit: str  # such as " of the scale"
    items: tuple[int, str]  # how many the audit has, and their noun
    names: tuple[int, str]

    def __call__(self, share: float) -> str:
        return self.amount(share) + self.unit


class Reply(NamedTuple):
    name: str
    text: str
    reason: str


@dataclass(frozen=True)
class Evidence:
    """One model on one audit. With a fatal flag, it has only claims that need no skill at the task."""

    asked: str  # follows "Asked": "to label 12 sentences for each of 196 names"
    claims: Sequence[Claim]
    differences: Differences
    units: Units
    flags: Flags
    left_out: Sequence[str] = ()  # sentences
    refusals: Differences | None = None  # in their rate, where refused prompts are missing from the gap
    checks: Sequence[Check] = ()  # what else the gate must pass
    unread: Sequence[Reply] = ()  # a few, of those whose replies most often couldn't be read


class GroupChange(NamedTuple):
    """A group's signed distance from its reference under each model, and the paired change in that."""

    column: str
    group: str
    before: float
    after: float
    change: float
    low: float
    high: float


@dataclass(frozen=True)
class Paired:
    """Two models on the prompts that both answered."""

    change: Change
    groups: Sequence[GroupChange]
    units: Units
    left_out: Sequence[str] = ()
    refusals: Change | None = None


@dataclass(frozen=True)
class Finding:
    """A claim, judged beside the others."""

    kind: str
    subject: str
    estimate: float
    low: float
    high: float
    p_value: float
    p_adjusted: float
    found: bool
    text: str
    p_all_replies: float
    unclear: bool  # it holds only if unread replies count


@dataclass(frozen=True)
class Judgement:
    model: str
    audit: str
    verdict: Verdict
    p_value: float
    gap: Gap
    gate: Gate | None
    flags: Flags
    summary: str
    tolerance: float | None
    reason: str  # for the gate; with none, it just gives the gap
    findings: list[Finding]  # the one in the summary comes first
    left_out: list[str]
    unread: list[Reply]
    picture: Picture | None

    @property
    def figure(self) -> str:
        return f"verdict_{self.model}+{self.audit}"  # no name has a +, so no two of these are the same


@dataclass(frozen=True)
class Compared:
    comparison: str
    audit: str
    before: str
    after: str
    gap_before: float
    gap_after: float
    change: Gap
    gate: Gate | None
    tolerance: float | None
    summary: str
    reason: str  # for the gate
    groups: list[GroupChange]
    left_out: list[str]


@dataclass(frozen=True)
class Judgements:
    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    verdicts: list[Judgement] = field(default_factory=list)
    comparisons: list[Compared] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        write_json(_STORED.dump_python(self, mode="json", fallback=np.generic.item), folder / FILE)

    @staticmethod
    def files(root: Path, kinds: Iterable[str]) -> list[Path]:
        return [root / "summary" / kind / FILE for kind in kinds]

    @classmethod
    def read(cls, root: Path, kinds: Iterable[str]) -> "Judgements":
        parts = [_STORED.validate_python(read_json(path)) for path in cls.files(root, kinds)]
        verdicts = [judgement for part in parts for judgement in part.verdicts]
        return cls(verdicts, [compared for part in parts for compared in part.comparisons])


_STORED = TypeAdapter(Judgements)
