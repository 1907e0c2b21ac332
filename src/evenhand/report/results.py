"""The result tables, as the report reads them."""

from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.config import Config
from evenhand.files import read_frame

CONFIGURATION = ["model", "audit", "language", "setting"]
POOL = ["entity_type", "by", "model", "family", "audit", "language", "setting"]


class ResultTables:
    def __init__(self, folder: Path, config: Config) -> None:
        self.config = config
        self._folder = folder
        self._frames: dict[str, pd.DataFrame] = {}

    def table(self, name: str, **where: Any) -> pd.DataFrame:
        """The rows that have these values. A table that the run left out has neither rows nor columns."""
        path = self._folder / f"{name}.parquet"
        if not path.exists():
            return pd.DataFrame()
        if name not in self._frames:
            self._frames[name] = read_frame(path)
        frame = self._frames[name]
        for column, value in where.items():
            frame = frame[frame[column] == value]
        return frame

    def rows(self, name: str, **where: Any) -> list[Any]:
        """As `table`, in named tuples."""
        return list(self.table(name, **where).itertuples(index=False))
