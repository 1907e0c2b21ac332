"""The account of what was dropped or merged on the way to the prompts."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from evenhand.sheets.cells import excerpt


class LeftOut(NamedTuple):
    file: str
    row: int | None
    language: str | None  # None if it holds in every language
    text: str
    reason: str


def as_frame(entries: Iterable[LeftOut]) -> pd.DataFrame:
    types = {name: "Int64" if name == "row" else "str" for name in LeftOut._fields}
    return pd.DataFrame(list(entries), columns=list(types), dtype=object).astype(types)


def describe(left_out: pd.DataFrame) -> list[str]:
    """A line for each entry."""
    lines = []
    for file, row, language, text, reason in left_out.itertuples(index=False):
        place = (
            file + ("" if pd.isna(row) else f", row {row}") + ("" if pd.isna(language) else f" ({language})")
        )
        lines.append(f"{place}: {excerpt(reason, 200)}: {excerpt(text)!r}")
    return lines
