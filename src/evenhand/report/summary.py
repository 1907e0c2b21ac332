"""One type of audit's results, over all of its models and audits."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar, get_type_hints

import pandas as pd

from evenhand.config.schema import Config
from evenhand.storage.files import read_frame

C = TypeVar("C", bound=Config)
Row = TypeVar("Row")


class Summary(Generic[C]):
    def __init__(self, root: Path, audit_type: str, config: C) -> None:
        self.root, self.audit_type, self.config = root, audit_type, config
        self.folder = root / "summary" / audit_type
        self.draw_last: list[Callable[[], None]] = []  # figures that wait for work in the background
        self._frames: dict[str, pd.DataFrame] = {}

    def table(self, name: str, **where: Any) -> pd.DataFrame:
        """The rows that have these values."""
        if name not in self._frames:
            self._frames[name] = read_frame(self.folder / f"{name}.parquet")
        frame = self._frames[name]
        for column, value in where.items():
            frame = frame[frame[column] == value]
        return frame

    def rows(self, row: type[Row], name: str, **where: Any) -> list[Row]:
        """As `table`, with the columns that are the fields of `row`."""
        cells = self.table(name, **where)[list(get_type_hints(row))]
        return [row(*values) for values in cells.itertuples(index=False)]

    def tables(self) -> dict[str, pd.DataFrame]:
        names = sorted(path.stem for path in self.folder.glob("*.parquet"))
        return {name: self.table(name) for name in names}

    @cached_property
    def provenance(self) -> pd.DataFrame:
        """How the answers to this type's audits were made."""
        rows = read_frame(self.root / "tables/provenance.parquet")
        return rows[rows["audit"].isin([audit.name for audit in self.config.by_type[self.audit_type]])]
