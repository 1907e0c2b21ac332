"""Finds the header among a grid's first rows."""

from collections.abc import Iterable, Sequence
from itertools import islice

from evenhand.sheets.cells import column_name
from evenhand.sheets.limits import Unreadable

Grid = dict[int, list[str]]  # the rows that aren't empty, by the number that the user sees

ROWS_SEARCHED = 50
_TITLE_ROWS = 5
_LONGEST_USUAL_NAME = 60


def filled(cells: Iterable[str]) -> int:
    return sum(map(bool, cells))


def acceptable(entries: Iterable[str]) -> set[str]:
    """Every column name that some entries allow, where "a|b" allows either."""
    return {column_name(name) for entry in entries for name in entry.split("|")}


def missing(expect: Sequence[str], cells: Iterable[str]) -> list[str]:
    """The entries of `expect` that none of these column names meets."""
    names = set(map(column_name, cells))
    return [entry for entry in expect if names.isdisjoint(acceptable([entry]))]


def _extent(cells: list[str]) -> int:
    return max(index for index, cell in enumerate(cells) if cell)


def _by_shape(grid: Grid, top: list[int]) -> int:
    """The first row that is as wide as the table, unless it reads as data."""
    usual = sorted(filled(grid[number]) for number in top)[len(top) // 2]
    for number in top:
        cells = grid[number]
        # A header may leave its first column unnamed, as pandas does with its index.
        if filled(cells) >= max(usual - (not cells[0]), min(usual, 2)):
            is_data = any(
                len(cell) > _LONGEST_USUAL_NAME or cell.endswith((".", "!", "。")) for cell in cells
            )
            return top[0] if is_data else number
    return top[0]


def find_header(grid: Grid, expect: Sequence[str], header_row: int | None) -> int:
    """The first row with most of the expected columns; failing that, the one that has a header's shape."""
    if header_row:
        if header_row not in grid:
            raise Unreadable(f"row {header_row} is empty, so it can't be the header; check `header_row`")
        return header_row
    top = list(islice(grid, ROWS_SEARCHED))
    lacks = {number: len(missing(expect, grid[number])) for number in top}
    fewest = min(lacks.values())
    if fewest == len(expect):
        return _by_shape(grid, top)
    matches = [number for number in top if lacks[number] == fewest]
    # A title may itself be a column's name, with the wider header just below it.
    return max(
        (row for row in matches if row <= matches[0] + _TITLE_ROWS), key=lambda row: _extent(grid[row])
    )
