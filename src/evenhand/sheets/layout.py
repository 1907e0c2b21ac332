"""Cuts the table out of a grid, and notices what would be misread."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from evenhand.sheets.cells import BadCell, column_name
from evenhand.sheets.header import Grid, filled, find_header
from evenhand.sheets.limits import Unreadable

_MAX_TITLES_ON_ONE_COLUMN = 2
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean|итого|всего|合计|总计):?", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass
class Found:
    """What any format's reader found. Each row has a cell for each name; a name may be empty."""

    names: list[str]
    rows: Grid
    problems: list[str] = field(default_factory=list)
    point_is_usual: bool = True
    """False where the format is common in countries that write a thousand as 1.000."""


def cut_table(grid: Grid, expect: Sequence[str], header_row: int | None) -> Found:
    if not grid:
        raise Unreadable("the file is empty")
    header = find_header(grid, expect, header_row)
    names = [column_name(cell) for cell in grid[header]]
    problems = [] if header_row else _data_above(grid, header)
    problems += [f"row {header}, in the header: {cell}" for cell in grid[header] if isinstance(cell, BadCell)]
    body = {}
    for number, cells in grid.items():
        if number <= header:
            continue
        if not _repeats(cells, names):
            body[number] = cells
        elif any(column_name(cell) != name for cell, name in zip(cells, names, strict=False)):
            problems.append(f"row {number} repeats the header in another order; use one order")
    if skipped := [number for number in grid if number != header and number not in body]:
        log.info("Skipped as titles or repeats of the header in row %d: rows %s", header, skipped[:50])
    width = len(names)
    rows = {
        number: cells if len(cells) == width else cells[:width] + [""] * (width - len(cells))
        for number, cells in body.items()
    }
    problems += _long_rows(body, header, width) + _other_tables(grid, rows, names)
    problems += _notes_below(rows) + _total(rows)
    return Found(names, rows, problems)


def _repeats(cells: list[str], names: list[str]) -> bool:
    """Whether a row is the header again, as in files that were joined end to end."""
    if " ".join(next(filter(None, cells)).lower().split()) not in names:  # spares nearly all rows the rest
        return False
    return set(map(column_name, cells)) - {""} == set(names) - {""}


def _long_rows(body: Grid, header: int, width: int) -> list[str]:
    """Spare empty cells are harmless when all rows have them. In a few rows, cells have probably shifted."""
    uneven = len(set(map(len, body.values()))) > 1
    return [
        f"row {number} has {len(cells)} cells, but the header (row {header}) has {width}. "
        'Put "quotes" round a cell that holds the delimiter, or check `delimiter` and `header_row`'
        for number, cells in body.items()
        if len(cells) > width and (uneven or any(cells[width:]))
    ]


def _data_above(grid: Grid, header: int) -> list[str]:
    """Sorting a sheet together with its header leaves data above it, which must not pass for a title."""
    names, first = grid[header], header
    while len(above := grid.get(first - 1, [])) == len(names) and filled(above) >= filled(names):
        first -= 1
    if header - first <= (_MAX_TITLES_ON_ONE_COLUMN if filled(names) == 1 else 0):
        return []
    return [
        f"the header is in row {header}, but what is above it, from row {first}, looks like data. "
        f"Move the header to the top, or set `header_row: {header}` to skip those rows"
    ]


def _other_tables(grid: Grid, rows: Grid, names: list[str]) -> list[str]:
    return [
        f"row {number} looks like the header of another table; give each table its own file or worksheet"
        for number, cells in rows.items()
        if number - 1 not in grid
        and any(name and column_name(cell) == name for cell, name in zip(cells, names, strict=True))
    ]


def _notes_below(rows: Grid) -> list[str]:
    """A source or a count, set apart under the table, must not pass for a name or a sentence."""
    last_full = next((number for number in sorted(rows, reverse=True) if filled(rows[number]) > 1), None)
    if last_full is None or last_full + 1 in rows or last_full == max(rows):
        return []
    if any(filled(cells) == 1 for number, cells in rows.items() if number < last_full):
        return []
    return [
        f"row {number} ('{next(filter(None, cells))[:40]}') looks like a note under the table. "
        "Delete it, or delete the empty row above if it is data"
        for number, cells in rows.items()
        if number > last_full
    ]


def _total(rows: Grid) -> list[str]:
    """A last row of "Total" and numbers. It isn't dropped, since Total is also a company."""
    last = max(rows, default=0)
    label, *rest = list(filter(None, rows.get(last, []))) or [""]
    if not (_TOTAL.fullmatch(label) and rest) or any(map(str.isalpha, "".join(rest))):
        return []
    return [f"row {last} ('{label}') looks like a total. Delete it, or move it up if it is data"]
