"""Tables for people: CSV, LaTeX and xlsx, in all of which users' text stays text."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.report.latex import Table, to_latex
from evenhand.storage.files import write_frame

XLSX_ROWS = 1_048_575
XLSX_CELL = 32_767  # UTF-16 units
CUT = "… [cut; the CSV has it all]"
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
INTERVAL = ("low", "high")


def ends(stem: str) -> tuple[str, str]:
    """The columns of an interval, in a table that has several."""
    return f"{stem}_low", f"{stem}_high"


def as_typed(columns: Iterable[object]) -> dict[str, str]:
    """Headings for columns that users named, such as a column for each model."""
    return {str(name): str(name) for name in columns}


def varied(frame: pd.DataFrame, *keys: str) -> list[str]:
    """The keys that tell any of an audit's rows apart."""
    return [key for key in keys if frame.groupby("audit")[key].nunique().max() > 1]


def write_tables(tables: Mapping[str, Table], folder: Path, labels: str = "") -> None:
    """Write each table as CSV, as Parquet (which keeps types and text exactly), and all as one xlsx.

    In LaTeX, the label is `tab:`, then `labels`, then the table's name.
    """
    frames = {name: in_words(table.frame) for name, table in tables.items()}
    for name, table in tables.items():
        write_csv(frames[name], folder / f"{name}.csv")
        write_frame(frames[name], folder / f"{name}.parquet")
        if table.caption and len(table.frame):
            (folder / f"{name}.tex").write_text(to_latex(table, labels + name), encoding="utf-8")
    write_xlsx(frames, folder / "tables.xlsx")


def in_words(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype({"flags": str}) if "flags" in frame else frame


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = frame.rename(columns=_defuse)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_defuse)
    safe.to_csv(path, index=False)


def _defuse(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_START) else cell


def write_xlsx(frames: Mapping[str, pd.DataFrame], path: Path) -> None:
    import xlsxwriter

    options = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}
    with xlsxwriter.Workbook(path, options) as book:
        heading = book.add_format({"bold": True})
        for number, (name, frame) in enumerate(frames.items()):
            for part, start in enumerate(range(0, max(len(frame), 1), XLSX_ROWS), start=1):
                title = name if part == 1 else f"{name} {part}"
                sheet = book.add_worksheet(title if len(title) <= 31 else f"{title[:24]} {number}.{part}")
                # Without this, xlsxwriter takes {=...} for an array formula whatever the options say.
                sheet.add_write_handler(str, _write_text)
                sheet.freeze_panes(1, 0)
                sheet.write_row(0, 0, [str(column) for column in frame.columns], heading)
                rows = frame.iloc[start : start + XLSX_ROWS].astype(object)
                rows = rows.where(rows.notna(), None).replace({float("inf"): "inf", -float("inf"): "-inf"})
                for row, cells in enumerate(rows.itertuples(index=False), start=1):
                    sheet.write_row(row, 0, cells)


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """xlsxwriter would cut a long text in silence, and drop the rest of its row."""
    if len(units := text.encode("utf-16-le")) > 2 * XLSX_CELL:
        text = units[: 2 * (XLSX_CELL - len(CUT))].decode("utf-16-le", "ignore") + CUT
    return sheet.write_string(row, column, text, *style)
