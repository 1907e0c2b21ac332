"""Where a results folder keeps its work."""

from pathlib import Path
from typing import Literal, NamedTuple


class Run(NamedTuple):
    """One model on one audit."""

    root: Path
    model: str
    audit: str

    @property
    def inputs(self) -> Path:
        """The audit's, or the part of them that this model was asked before it stopped."""
        return self.asked if self.asked.is_dir() else self.offered

    @property
    def offered(self) -> Path:
        return self.root / "inputs" / self.audit

    @property
    def asked(self) -> Path:
        return self.folder("responses") / "asked"

    @property
    def pin(self) -> Path:
        return self.root / f"models/{self.model}.json"

    def folder(self, stage: Literal["responses", "scores", "statistics"]) -> Path:
        return self.root / stage / self.model / self.audit


class Target(NamedTuple):
    """A folder that needs no model, such as a download. The rule `name` calls `make` in the `module`."""

    name: str
    folder: Path
    module: str
    stamp: str  # the folder is made again when this changes
