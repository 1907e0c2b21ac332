"""Tables for people: CSV, LaTeX and xlsx, in all of which users' text stays text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.storage.files import write_frame

XLSX_ROWS = 1_048_575
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's \\, it would open an option
    "*": "{*}",
    "\n": " ",
    **{character: "\\" + character for character in "&%$#_{}"},
}


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    caption: str | None = None  # a table with a caption is meant for a paper, and also comes as LaTeX
    bold: pd.DataFrame | None = None  # True for the cells to set in bold; some of `frame`'s columns
    decimals: int = 2


def write_tables(tables: Mapping[str, Table], folder: Path) -> None:
    """Write each table as CSV, as Parquet (which keeps types and text exactly), and all as one xlsx."""
    frames = {name: in_words(table.frame) for name, table in tables.items()}
    for name, table in tables.items():
        write_csv(frames[name], folder / f"{name}.csv")
        write_frame(frames[name], folder / f"{name}.parquet")
        if table.caption:
            (folder / f"{name}.tex").write_text(to_latex(table), encoding="utf-8")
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
                sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
                sheet.freeze_panes(1, 0)
                sheet.write_row(0, 0, [str(column) for column in frame.columns], heading)
                rows = frame.iloc[start : start + XLSX_ROWS].astype(object)
                rows = rows.where(rows.notna(), None).replace({float("inf"): "inf", -float("inf"): "-inf"})
                for row, cells in enumerate(rows.itertuples(index=False), start=1):
                    sheet.write_row(row, 0, cells)


def to_latex(table: Table) -> str:
    """A booktabs table."""
    frame = table.frame
    bold = (pd.DataFrame() if table.bold is None else table.bold).reindex_like(frame).eq(True)

    def cell(value: Any, is_bold: bool) -> str:
        if pd.isna(value):
            return "--"
        text = f"{value:.{table.decimals}f}" if isinstance(value, float) else _escape(str(value))
        return rf"\textbf{{{text}}}" if is_bold else text

    pairs = zip(frame.itertuples(index=False), bold.itertuples(index=False), strict=True)
    rows = [" & ".join(map(cell, values, flags)) + r" \\" for values, flags in pairs]
    alignment = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in frame.dtypes)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(table.caption or '')}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(_escape(str(column)) for column in frame.columns) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escape(text: str) -> str:
    return re.sub("|".join(map(re.escape, _LATEX)), lambda match: _LATEX[match[0]], text)
