"""A table that the reader can sort and filter, packed for the page's script within a limit of size."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isinf, isnan
from shlex import quote
from typing import Any, Literal, get_args

import pandas as pd

from evenhand.stats.flags import Flags

MEGABYTE = 1_000_000
BYTES_PER_CELL = 3  # about the least that a cell takes, for a first guess at how many rows fit

# A facet has a menu to filter by. A group has the menu, and takes no room in the table.
Words = Literal["text", "sentence", "facet", "group", "flags"]
Number = Literal["number", "percent", "points", "p"]  # a share is shown as a percentage, or in points
Example = Literal["note", "opening", "prompt", "command"]  # what a row shows when it is opened


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    kind: Words | Number | Example = "text"
    digits: int = 2
    bounds: tuple[str, str] | None = None  # the columns of a number's interval
    signed: bool = False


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
    flagged: bool


FLAGS = Column("flags", "Flags", "flags")
P_VALUE, Q_VALUE = Column("p_value", "p", "p"), Column("q_value", "q", "p")
COMMAND = Column("command", "To trace the whole score", "command")  # the page adds --configfile


def facets(*keys: str) -> list[Column]:
    return [Column(key, key.replace("_", " ").capitalize(), "facet") for key in keys]


def explain_command(model: str, audit: str, option: str, name: str) -> str:
    return f"evenhand explain --model {model} --audit {audit} {option}={quote(name)}"


def pack(grid: Grid) -> Packed:
    limit = grid.megabytes * MEGABYTE
    frame = grid.with_examples(grid.frame.head(int(limit / BYTES_PER_CELL / len(grid.columns))))
    columns = [column for column in grid.columns if not _is_blank(frame[column.key])]
    while (size := len((text := _to_json(frame, columns)).encode())) > limit and len(frame):
        frame = frame.head(int(0.95 * len(frame) * limit / size))
    return Packed(grid, len(frame), text, FLAGS in columns)


def _is_blank(cells: pd.Series) -> bool:
    return not any(cell not in ("", Flags()) for cell in cells.dropna())


def _to_json(frame: pd.DataFrame, columns: Sequence[Column]) -> str:
    packed = [_column(frame, column) for column in columns]
    text = json.dumps({"rows": len(frame), "columns": packed}, ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", r"\u003c")


def _column(frame: pd.DataFrame, column: Column) -> dict[str, Any]:
    packed: dict[str, Any] = {"label": column.label, "kind": column.kind}
    if column.kind == "flags":
        codes, cells = pd.factorize(frame[column.key])
        words = ["; ".join(f"{flag} ({flag.severity})" for flag in cell.raised) for cell in cells]
        return packed | {"texts": words, "fatal": [cell.fatal for cell in cells], "codes": codes.tolist()}
    if column.kind not in get_args(Number):
        codes, texts = pd.factorize(frame[column.key].astype("str").fillna(""))
        return packed | {"texts": list(texts), "codes": codes.tolist()}
    keys = dict(zip(("values", "low", "high"), (column.key, *(column.bounds or ())), strict=False))
    numbers = {
        part: [_number(value, column) for value in frame[key].astype(float)] for part, key in keys.items()
    }
    return packed | numbers | {"digits": column.digits, "signed": column.signed}


def _number(value: float, column: Column) -> float | str | None:
    """Rounded as it will be shown. JSON has no infinity, so that goes as text."""
    if isnan(value):
        return None
    if isinf(value):
        return json.dumps(value)
    if column.kind == "p":
        return float(f"{value:.3g}")
    return round(value if column.kind == "number" else 100 * value, column.digits or None)
