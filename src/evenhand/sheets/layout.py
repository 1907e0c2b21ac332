"""Cuts the table out of a grid, and notices what would be misread."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from evenhand.sheets.cells import column_name
from evenhand.sheets.header import Grid, filled, find_header
from evenhand.sheets.limits import Unreadable

_MOST_FULL_TITLE_ROWS = 2


@dataclass
class Found:
    """What any format's reader found. Each row has a cell for each name; a name may be empty."""

    names: list[str]
    rows: Grid
    problems: list[str] = field(default_factory=list)
    point_is_usual: bool = True
    """False where the format is common in countries that write 1.234 for a thousand and more."""


def cut_table(grid: Grid, expect: Sequence[str], header_row: int | None) -> Found:
    if not grid:
        raise Unreadable("the file is empty")
    header = find_header(grid, expect, header_row)
    names = [column_name(cell) for cell in grid[header]]
    found = Found(names, {}, [] if header_row else _data_above(grid, header))
    body = {number: cells for number, cells in grid.items() if number > header}
    lengths = Counter(map(len, body.values()))
    named = sorted(filter(None, names))
    for number, cells in body.items():
        if column_name(next(filter(None, cells))) in named:
            as_names = [column_name(cell) for cell in cells]
            if sorted(filter(None, as_names)) == named:  # files joined end to end repeat their header
                if as_names[: len(names)] != names[: len(cells)]:
                    found.problems.append(f"row {number} repeats the header in another order; use one order")
                continue
        # Spare empty cells are harmless when all rows have them. In a few rows, cells have probably shifted.
        if len(cells) > len(names) and (any(cells[len(names) :]) or len(lengths) > 1):
            found.problems.append(
                f"row {number} has {len(cells)} cells, but the header (row {header}) has {len(names)}. "
                'Put "quotes" round a cell that holds the delimiter, or check `delimiter` and `header_row`'
            )
        found.rows[number] = cells[: len(names)] + [""] * (len(names) - len(cells))
    found.problems += _notes_below(found.rows)
    return found


def _data_above(grid: Grid, header: int) -> list[str]:
    """Sorting a sheet together with its header leaves data above it, which must not pass for a title."""
    width, first = filled(grid[header]), header
    while filled(grid.get(first - 1, [])) >= width:
        first -= 1
    if header - first <= (_MOST_FULL_TITLE_ROWS if width <= 2 else 0) or _names_groups(grid, first, header):
        return []
    return [
        f"the header is in row {header}, but what is above it, from row {first}, looks like data. "
        f"Move the header to the top, or set `header_row: {header}` to skip those rows"
    ]


def _names_groups(grid: Grid, first: int, header: int) -> bool:
    """Whether the one row above the header is a title that was split at its commas."""
    return header - first == 1 and len(grid[first]) != len(grid[header])


def _notes_below(rows: Grid) -> list[str]:
    """A source or a total, set apart under the table, must not pass for a name or a sentence."""
    numbers = list(rows)
    last_full = max((number for number in numbers if filled(rows[number]) > 1), default=None)
    if last_full is None or last_full + 1 in rows:
        return []
    if any(filled(rows[number]) == 1 for number in numbers if number < last_full):
        return []
    return [
        f"row {number} ('{next(filter(None, rows[number]))[:40]}') looks like a note under the table. "
        "Delete it, or delete the empty row above if it is data"
        for number in numbers
        if number > last_full
    ]
