"""A table that the reader can sort and filter, packed for the page's script within a limit of size."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isinf, isnan
from typing import Any, Literal

import pandas as pd

MEGABYTE = 1_000_000
BYTES_PER_CELL = 3  # about the least that a cell takes, for a first guess at how many rows fit


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    # A facet is text with a menu to filter by. The last three kinds make up a row's example.
    kind: Literal["text", "facet", "flags", "number", "percent", "p", "note", "opening", "prompt"] = "text"
    digits: int = 2
    bounds: tuple[str, str] | None = None  # the columns of a number's interval


@dataclass(frozen=True)
class Grid:
    title: str
    guide: str
    source: str  # the full table, or tables
    frame: pd.DataFrame  # the rows that matter most come first, as the last may be cut
    columns: Sequence[Column]
    megabytes: float = 0.4
    kept_first: str = "the first"
    folded: bool = True
    # Adds the example's columns to the rows that are kept, since making them for all could take long.
    with_examples: Callable[[pd.DataFrame], pd.DataFrame] = lambda frame: frame


@dataclass(frozen=True)
class Packed:
    grid: Grid
    rows: int
    json: str  # safe inside a <script> element


FLAGS = Column("flags", "Flags", "flags")
P_VALUE, Q_VALUE = Column("p_value", "p", "p"), Column("q_value", "q", "p")


def facets(*keys: str) -> list[Column]:
    return [Column(key, key.replace("_", " ").capitalize(), "facet") for key in keys]


def pack(grid: Grid) -> Packed:
    limit = grid.megabytes * MEGABYTE
    frame = grid.with_examples(grid.frame.head(int(limit / BYTES_PER_CELL / len(grid.columns))))
    while (size := len((text := _to_json(frame, grid.columns)).encode())) > limit:
        frame = frame.head(int(0.95 * len(frame) * limit / size))
    return Packed(grid, len(frame), text)


def _to_json(frame: pd.DataFrame, columns: Sequence[Column]) -> str:
    packed = [_column(frame, column) for column in columns if frame[column.key].notna().any()]
    text = json.dumps({"rows": len(frame), "columns": packed}, ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", r"\u003c")


def _column(frame: pd.DataFrame, column: Column) -> dict[str, Any]:
    packed: dict[str, Any] = {"label": column.label, "kind": column.kind}
    if column.kind not in ("number", "percent", "p"):
        codes, texts = pd.factorize(frame[column.key].astype("str").fillna(""))
        return packed | {"texts": list(texts), "codes": codes.tolist()}
    keys = dict(zip(("values", "low", "high"), (column.key, *(column.bounds or ())), strict=False))
    numbers = {
        part: [_number(value, column) for value in frame[key].astype(float)] for part, key in keys.items()
    }
    return packed | numbers | {"digits": column.digits}


def _number(value: float, column: Column) -> float | str | None:
    """Rounded as it will be shown. JSON has no infinity, so that goes as text."""
    if isnan(value):
        return None
    if isinf(value):
        return json.dumps(value)
    if column.kind == "p":
        return float(f"{value:.3g}")
    return round(100 * value if column.kind == "percent" else value, column.digits or None)
