"""Tables for people: CSV, LaTeX and xlsx, in all of which users' text stays text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.sheets.cells import excerpt
from evenhand.storage.files import write_frame

XLSX_ROWS = 1_048_575
XLSX_CELL = 32_767  # UTF-16 units
CUT = "… [cut; the CSV has it all]"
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
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    **{chr(code): " " for code in [*range(0x20), *range(0x7F, 0xA0)]},
    **{character: "\\" + character for character in "&%$#_{}"},
}
# What pdfLaTeX sets with no package: ASCII, most of Latin-1 and Latin Extended-A, and common punctuation.
_BEYOND_PDFLATEX = re.compile("[^\0-žȘ-ț‐-―‘’“”†‡•…‰€™→]|[«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų]")
_NEEDS_UNICODE = (
    "% This table needs XeLaTeX or LuaLaTeX, with fontspec and a font that has: {}\n"
    r"\ifdefined\Umathcode\else\errmessage{{This table needs XeLaTeX or LuaLaTeX}}\fi"
    "\n"
)
LATEX_CELL = 1_000  # characters; TeX can't measure a much wider table


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    caption: str | None = None  # a table with a caption is meant for a paper, and also comes as LaTeX
    bold: pd.DataFrame | None = None  # True for the cells to set in bold; some of `frame`'s columns
    decimals: int = 2
    headings: Mapping[str, str] = field(default_factory=dict)  # in LaTeX, for columns with released names
    notes: Sequence[str] = ()  # columns that LaTeX leaves out when they are empty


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


def to_latex(table: Table) -> str:
    """A booktabs table. One that pdfLaTeX can't set says so, at its top and in TeX's log."""
    frame = table.frame.drop(columns=[name for name in table.notes if not any(table.frame[name])])
    bold = (pd.DataFrame() if table.bold is None else table.bold).reindex_like(frame).eq(True)

    def cell(value: Any, is_bold: bool) -> str:
        if pd.isna(value):
            return "--"
        text = (
            f"{value:.{table.decimals}f}"
            if isinstance(value, float)
            else _escape(excerpt(str(value), LATEX_CELL))
        )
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
        " & ".join(_escape(str(table.headings.get(column, column))) for column in frame.columns) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    text = "\n".join(lines) + "\n"
    beyond = list(dict.fromkeys(_BEYOND_PDFLATEX.findall(text)))
    return _NEEDS_UNICODE.format(" ".join(beyond[:100])) + text if beyond else text


def _escape(text: str) -> str:
    return re.sub("|".join(map(re.escape, _LATEX)), lambda match: _LATEX[match[0]], text)
