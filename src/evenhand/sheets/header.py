"""Finds the header among a grid's first rows."""

from collections.abc import Iterable, Sequence

from evenhand.sheets.cells import column_name
from evenhand.sheets.limits import Unreadable

Grid = dict[int, list[str]]  # the rows that aren't empty, by the number that the user sees

ROWS_SEARCHED = 50
_LONGEST_USUAL_NAME = 60


def filled(cells: Iterable[str]) -> int:
    return sum(map(bool, cells))


def missing(expect: Sequence[str], cells: Iterable[str]) -> list[str]:
    """The entries of `expect` that none of these column names meets."""
    names = set(map(column_name, cells))
    return [entry for entry in expect if names.isdisjoint(map(column_name, entry.split("|")))]


def _looks_like_names(cells: list[str]) -> bool:
    return all(len(cell) <= _LONGEST_USUAL_NAME and not cell.endswith((".", "!", "。")) for cell in cells)


def find_header(grid: Grid, expect: Sequence[str], header_row: int | None) -> int:
    """The row with most of the expected columns and then the most names. Titles have fewer."""
    if header_row:
        if header_row not in grid:
            raise Unreadable(f"row {header_row} is empty, so it can't be the header; check `header_row`")
        return header_row
    top = [number for number, _ in zip(grid, range(ROWS_SEARCHED), strict=False)]
    lacks = {number: len(missing(expect, grid[number])) for number in top}
    fewest = min(lacks.values())
    if fewest < len(expect):
        return max((number for number in top if lacks[number] == fewest), key=lambda row: filled(grid[row]))
    widths = sorted(filled(grid[number]) for number in top)
    usual = widths[len(widths) // 2]
    for number, below in zip(top, [*top[1:], None], strict=True):
        # A header may leave a column unnamed, as pandas does with its index.
        wide = filled(grid[number]) >= max(usual - (not grid[number][0]), min(usual, 2))
        stands_apart = number - top[0] < 3 and below not in (None, number + 1) and _runs_on(grid, below)
        if wide and not (stands_apart and filled(grid[number]) == 1):
            return number if _looks_like_names(grid[number]) else top[0]
    return top[0]


def _runs_on(grid: Grid, number: int | None) -> bool:
    return number is not None and number + 1 in grid
