"""xlsx files."""

import datetime
import re
import warnings
from collections.abc import Sequence
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from evenhand.config.schema import SheetFile
from evenhand.errors import suggest
from evenhand.sheets.cells import BadCell, Shown, as_text, clean, column_name
from evenhand.sheets.header import Grid, find_header, missing
from evenhand.sheets.layout import Found, cut_table
from evenhand.sheets.limits import Unreadable, check_bytes, check_shape
from evenhand.sheets.number_formats import show_date, show_number

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NOTES = re.compile(
    r"\W*(read[ _-]?me( first)?|instructions|about|codebook|data dictionary)\W*", re.IGNORECASE
)
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')


class _Workbook:
    def __init__(self, data: bytes, decimal: str | None) -> None:
        self._archive = ZipFile(BytesIO(data))
        self._decimal = decimal
        if "xl/workbook.xml" not in self._archive.namelist():
            raise Unreadable("this is an archive or another kind of workbook; save the table as xlsx or CSV")
        check_bytes(sum(entry.file_size for entry in self._archive.infolist()), "the unpacked workbook")
        # Programs that write formulas without calculating them set this, and store 0 or nothing.
        self._stale = bool(_NEVER_CALCULATED.search(self._archive.read("xl/workbook.xml")))
        self._values = load_workbook(BytesIO(data), read_only=True, data_only=True)
        self._formulas = load_workbook(BytesIO(data), read_only=True)
        self.titles = [sheet.title for sheet in self._values.worksheets]
        self.visible = [title for title in self.titles if self._values[title].sheet_state == "visible"]

    def grid(self, title: str) -> Grid:
        values, formulas = self._values[title], self._formulas[title]
        for sheet in (values, formulas):
            sheet.reset_dimensions()  # the stored size is often wrong
        grid: Grid = {}
        width = 0
        for number, pair in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1):
            cells = [self._text(cell, source.data_type == "f") for cell, source in zip(*pair, strict=True)]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                grid[number] = cells
                width = max(width, len(cells))
                check_shape(len(grid) - 1, width)
        for cells in grid.values():
            cells += [""] * (width - len(cells))
        # A cell that is merged down several rows belongs to each. Streaming openpyxl doesn't list them.
        for area in _MERGED.findall(self._archive.read(values._worksheet_path)):
            left, top, _, bottom = range_boundaries(area.decode())
            if top in grid and left <= width:
                for number in filter(grid.__contains__, range(top + 1, min(bottom, top + len(grid)) + 1)):
                    grid[number][left - 1] = grid[top][left - 1]
        return grid

    def _text(self, cell: Any, is_formula: bool) -> str:
        value = cell.value
        if is_formula and ((value is None and cell.data_type != "str") or (self._stale and not value)):
            return BadCell(
                "the formula has no stored result. Open and save the file in a spreadsheet program; "
                "if the cell is text, start it with an apostrophe"
            )
        if cell.data_type == "e":
            return BadCell(f"the cell shows the error {value}; correct it or empty it")
        if isinstance(value, datetime.datetime | datetime.time):
            value = show_date(value, cell.number_format) or value
        if isinstance(value, float):
            value = float(f"{value:.15g}")  # what a spreadsheet shows of 0.1 + 0.2
        text = as_text(unescape(value) if isinstance(value, str) else value, self._decimal)
        if type(value) in (int, float) and (shown := show_number(value, cell.number_format, self._decimal)):
            formatted = Shown(clean(shown))
            formatted.stored = text
            return formatted
        return text


def _choose(book: _Workbook, source: SheetFile, expect: Sequence[str]) -> Grid:
    if source.sheet is not None:
        for title in book.titles:
            if column_name(title) == column_name(source.sheet):
                return book.grid(title)
        raise Unreadable(f"there is no worksheet '{source.sheet}'. {suggest(source.sheet, book.titles)}")
    grids = {title: grid for title in book.visible if (grid := book.grid(title))}
    lacks = {
        title: len(missing(expect, grid[find_header(grid, expect, None)])) for title, grid in grids.items()
    }
    fewest = min(lacks.values(), default=0)
    best = [title for title in grids if lacks[title] == fewest]
    # Notes that explain the columns name them too.
    titles = [title for title in best if not _NOTES.fullmatch(title)] or best
    if len(titles) > 1:
        listed = ", ".join(f"'{title}'" for title in titles)
        lack = f"no worksheet has the columns {', '.join(expect)}, so " if fewest else ""
        raise Unreadable(f"{lack}the table could be in any of the worksheets {listed}; set `sheet`")
    return grids[titles[0]] if titles else {}


def read_workbook(data: bytes, source: SheetFile, expect: Sequence[str]) -> Found:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles and extensions
            grid = _choose(_Workbook(data, source.decimal), source, expect)
    except Unreadable:
        raise
    except Exception as error:  # openpyxl lets every kind of error out of a damaged file
        raise Unreadable(f"the workbook is damaged ({error}); save it again as xlsx or CSV") from None
    return cut_table(grid, expect, source.header_row)
