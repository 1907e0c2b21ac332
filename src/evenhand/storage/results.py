"""Opens a results folder as DataFrames."""

from os import PathLike
from pathlib import Path

import pandas as pd

from evenhand.errors import UserError, suggest
from evenhand.paths import STALE
from evenhand.storage.files import read_frame


class Results:
    """A finished run. It needs the folder alone: no configuration, cache or model."""

    def __init__(self, folder: str | PathLike[str] = "results") -> None:
        self.folder = Path(folder)
        if not (self.folder / "tables").is_dir():
            remedy = "Give the `results` folder of one."
            if (self.folder / STALE).is_dir():
                remedy = f"Finish it with `evenhand run`; {self.folder / STALE} has an earlier one's results."
            raise UserError(f"{self.folder} holds no finished run. {remedy}")

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r}), with the tables {', '.join(self.tables)}"

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return sorted(path.stem for path in self.folder.glob("tables/*.parquet"))

    def table(self, name: str) -> pd.DataFrame:
        """One result table, with names exactly as they were typed."""
        return read_frame(child(self.folder / "tables", name, "table"))

    def scores(self, model: str, audit: str) -> pd.DataFrame:
        """A row for each prompt: its score, or its graded reply."""
        return self._stage("scores", model, audit)

    def responses(self, model: str, audit: str) -> pd.DataFrame:
        """A row for each prompt, in the order of `scores`: what the model returned, and its provenance."""
        return self._stage("responses", model, audit)

    def _stage(self, stage: str, model: str, audit: str) -> pd.DataFrame:
        folder = child(child(self.folder / stage, model, "model"), audit, "audit")
        frames = [read_frame(path).assign(**variant(path)) for path in sorted(folder.glob("*.parquet"))]
        return pd.concat(frames, ignore_index=True)


def child(folder: Path, name: str, kind: str) -> Path:
    """The folder or Parquet file of this name, or an error that offers the closest."""
    paths = [path for path in sorted(folder.glob("[!.]*")) if path.is_dir() or path.suffix == ".parquet"]
    known = {path.name if path.is_dir() else path.stem: path for path in paths}
    if name not in known:
        raise UserError(f"{folder} has no {kind} '{name}'. {suggest(name, known) if known else 'Run first.'}")
    return known[name]


def variant(path: Path) -> dict[str, str]:
    """The language and setting in a file's name, if its audit has any."""
    language, _, setting = path.stem.partition("_")
    return {"language": language, "setting": setting} if setting else {}


def variant_name(language: str, setting: str) -> str:
    return f"{language}_{setting}"
