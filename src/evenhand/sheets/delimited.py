"""CSV and TSV.

The csv module won't do. Lenient, it drops the quotes from `"No," said X` and lets one stray quote swallow
the rows below; strict, it stops at the first fault, even a space after a closing quote. It reads only
tidy text, where the two agree and it is several times quicker.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from evenhand.config.schema import SheetFile
from evenhand.sheets import limits
from evenhand.sheets.cells import PADDING, clean, needs_only_stripping
from evenhand.sheets.header import ROWS_SEARCHED, Grid, filled, find_header, missing
from evenhand.sheets.layout import Found, cut_table
from evenhand.sheets.limits import Unreadable, check_shape

_DELIMITERS = ",;\t|"
_WHOLE_LINES = "\n"  # the delimiter of a file with one column
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*(?=\n)', re.IGNORECASE)


def _records(text: str, delimiter: str, problems: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row that isn't empty, with its number in a spreadsheet."""
    end = re.escape(delimiter) + r"\n"
    space = f"[^\\S{end}]*+"
    cell = re.compile(f'(?:{space}"((?:[^"]++|"")*+)"{space}|([^{end}]*+))([{end}]|\\Z)')
    number, cells = 1, []
    for match in cell.finditer(text):
        quoted, bare, ending = match.groups()
        if quoted is None and bare.lstrip().startswith('"') and (bare.count('"') % 2 or '\\"' in bare):
            problems.append(
                f"row {number}: the quote that opens {bare.strip()[:40]} doesn't close at the end of a cell. "
                'Put "quotes" round the whole cell, and double those inside it'
            )
        cells.append(clean(bare if quoted is None else quoted.replace('""', '"')))
        if ending in ("\n", ""):
            if any(cells):
                yield number, cells
            number, cells = number + 1, []
        else:
            check_shape(1, len(cells))


def _is_tidy(text: str, delimiter: str) -> bool:
    """Whether every quote encloses a whole cell, and every cell is within the limit and clean."""
    end, most = re.escape(delimiter) + r"\n", limits.MOST_CELL_CHARACTERS
    cell = f'"(?:[^"]{{1,99}}+|""){{0,{most // 100}}}+"|[^"{end}]{{0,{most}}}+'
    cells = f"(?:(?:{cell})[{end}])*+(?:{cell})"
    return delimiter not in '"\n' and needs_only_stripping(text) and bool(re.fullmatch(cells, text))


def _tidy_records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = (line + "\n" for line in text.split("\n"))
    for number, typed in enumerate(csv.reader(lines, delimiter=delimiter), 1):
        if any(cells := [cell.strip(PADDING) for cell in typed]):
            yield number, cells


def _fit(text: str, delimiter: str, source: SheetFile, expect: Sequence[str]) -> tuple[int, bool, int]:
    """How well a delimiter suits: expected columns found, whether it makes a table, and how wide a one."""
    try:
        rows = 2 * ROWS_SEARCHED + min(source.header_row or 0, len(text))
        grid = dict(islice(_records(text, delimiter, []), rows))
        header = find_header(grid, expect, source.header_row) if grid else None
    except Unreadable:
        header = None
    if header is None:
        return -1, False, 0
    names = grid[header]
    found = len(expect) - len(missing(expect, names))
    lengths = [len(cells) for number, cells in grid.items() if number > header]
    # Without a known column to go by, a header under a title must be borne out by every row.
    agreeing = sum(length == len(names) for length in lengths)
    borne_out = found or header == min(grid) or source.header_row or agreeing == len(lengths) > 0
    is_table = bool(borne_out) and len(names) > 1
    return found, is_table, filled(names) * (1 + (2 * agreeing > len(lengths))) if is_table else 0


def _detect(text: str, source: SheetFile, expect: Sequence[str]) -> str:
    fits = {mark: _fit(text, mark, source, expect) for mark in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    if fits[best][0] < 0:
        return best
    if not fits[best][1]:
        return _WHOLE_LINES
    if rivals := [mark for mark in fits if mark != best and fits[mark] == fits[best]]:
        raise Unreadable(f"the columns could be separated by {best!r} or by {rivals[0]!r}; set `delimiter`")
    return best


def _other_delimiters(grid: Grid, found: Found, delimiter: str) -> list[str]:
    """Rows that are separated in another way than the header would pass for one long cell."""
    others = [mark for mark in _DELIMITERS if mark != delimiter]
    width = len(found.names)
    if width > 1:
        return [
            f"row {number} is separated by {mark!r}, but the header by {delimiter!r}; use one delimiter"
            for number in found.rows
            for mark in others
            if len(grid[number]) == 1 and grid[number][0].count(mark) == width - 1
        ]
    return [
        f"the header names one column, but every row holds {mark!r}. Name the other columns, or "
        'put "quotes" round each cell and set `delimiter`'
        for mark in others
        if delimiter == _WHOLE_LINES
        and len(found.rows) > 1
        and all(
            re.search(',["A-Za-z]' if mark == "," else re.escape(mark) + r"\S", cells[0])
            for cells in found.rows.values()
        )
    ]


def read_delimited(text: str, source: SheetFile, expect: Sequence[str]) -> Found:
    if re.match(r"\s*<(!doctype|html|table|\?xml)", text, re.IGNORECASE):
        raise Unreadable("this is a web page or XML, not a table; save it as CSV or xlsx")
    if '"' not in text:  # or a cell may have lines of its own
        check_shape(text.count("\n") - 1, 1)
    delimiter = source.delimiter
    if declared := _DECLARATION.match(text):
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    delimiter = delimiter or _detect(text, source, expect)
    problems: list[str] = []
    grid: Grid = {}
    widest = 0
    records = (
        _tidy_records(text, delimiter) if _is_tidy(text, delimiter) else _records(text, delimiter, problems)
    )
    for number, cells in records:
        grid[number] = cells
        widest = max(widest, len(cells))
        check_shape(len(grid) - 1, widest)
    found = cut_table(grid, expect, source.header_row)
    found.problems += problems + _other_delimiters(grid, found, delimiter)
    found.point_is_usual = delimiter in (",", _WHOLE_LINES)
    return found
