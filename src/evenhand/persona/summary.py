"""Every model's and audit's statistics, stacked into one set of tables."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from evenhand.files import atomic_folder, read_frame, write_frame

TABLES = ["dif", "persona_bias", "persona_categories", "persona_letters", "persona_examples"]


def summarise(statistics: Mapping[tuple[str, str], Path], folder: Path) -> None:
    """`statistics` has a folder for each model and audit. With none, the summary is an empty folder."""
    with atomic_folder(folder) as draft:
        for name in TABLES if statistics else []:
            parts = {run: read_frame(path / f"{name}.parquet") for run, path in statistics.items()}
            stacked = pd.concat(parts, names=["model", "audit"]).reset_index(["model", "audit"])
            write_frame(stacked, draft / f"{name}.parquet")


def read(folder: Path) -> dict[str, pd.DataFrame]:
    return {name: read_frame(folder / f"{name}.parquet") for name in TABLES}
