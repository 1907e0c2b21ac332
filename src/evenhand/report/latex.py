"""A table as LaTeX that fits a page, and needs no package but booktabs.

TeX can't be asked how wide a cell is, so widths are estimated, in ems of the table's type.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise, takewhile
from math import ceil, inf
from string import ascii_letters
from typing import Any
from unicodedata import east_asian_width

import pandas as pd

from evenhand.sheets.cells import excerpt

# Ems across the text of the class `article`, in each size of type, and across one of two columns.
PAGE = {r"\footnotesize": 39, r"\scriptsize": 42}
ONE_COLUMN = 23
GAP = 1  # ems between columns
MIN_WRAPPED = 6.5  # ems, for text that wraps
FULL = 0.9  # of a line, beyond which text may well wrap
PAGE_LINES = 40
CAPTION_LETTERS = 42  # that take the height of a line
MAX_WAITING = 12  # parts of a table; LaTeX holds only so many back
MAX_LETTERS = 1_000  # of a cell
HEADINGS = {"p_value": "p", "q_value": "q", "p_adjusted": "Adjusted p", "r": "r"}
P_VALUES = {"p_value", "q_value", "p_adjusted"}

_SPECIAL = {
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
_ESCAPES = str.maketrans(_SPECIAL)
# What pdfLaTeX sets with no package: ASCII, most of Latin-1 and Latin Extended-A, and common punctuation.
_BEYOND_PDFLATEX = re.compile("[^\0-žȘ-ț‐-―‘’“”†‡•…‰€™→]|[«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų]")
_NEEDS_UNICODE = (
    "% This table needs XeLaTeX or LuaLaTeX, with fontspec and a font that has: {}\n"
    r"\ifdefined\Umathcode\else\errmessage{{This table needs XeLaTeX or LuaLaTeX}}\fi"
    "\n"
)


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    caption: str | None = None  # a table with a caption is meant for a paper, and also comes as LaTeX
    bold: pd.DataFrame | None = None  # True for the cells to set in bold; some of `frame`'s columns
    decimals: int = 2
    headings: Mapping[str, str] = field(default_factory=dict)  # in LaTeX, where a column's name won't do
    notes: Sequence[str] = ()  # columns that LaTeX gives as footnotes
    shown: pd.DataFrame | None = None  # what LaTeX has in place of `frame`
    intervals: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # an estimate's ends join its cell
    percent: Sequence[str] = ()  # columns of shares, which LaTeX gives in hundredths
    sections: Sequence[str] = ()  # columns that LaTeX gives once, above the rows that share them


@dataclass(frozen=True)
class _Column:
    heading: list[str]  # its lines
    cells: list[str]
    bold: list[bool]
    numeric: bool
    width: float
    wraps: bool = False

    @property
    def least(self) -> float:
        return self.width if self.numeric else min(self.width, max(MIN_WRAPPED, *map(_ems, self.heading)))

    @property
    def alignment(self) -> str:
        return "r" if self.numeric else "l"

    @property
    def specifier(self) -> str:
        return f"p{{{self.width:.1f}em}}" if self.wraps else self.alignment

    def head(self) -> str:
        lines = r"\\".join(map(_escape, self.heading))
        if len(self.heading) == 1:
            return lines
        return rf"\begin{{tabular}}[b]{{@{{}}{self.alignment}@{{}}}}{lines}\end{{tabular}}"

    def cell(self, row: int) -> str:
        text = self.cells[row]
        if self.numeric:
            return _bold(
                text.replace("−", "$-$").replace("<", "$<$").replace("∞", r"$\infty$"), self.bold[row]
            )
        return _paragraph(text, self.width if self.wraps else inf, self.bold[row])


@dataclass(frozen=True)
class _Part:
    """Some of a table's columns, as one float has room for."""

    columns: list[_Column]
    size: str
    sections: list[str]  # for each row of the table, as are the notes
    notes: list[str]

    @property
    def width(self) -> float:
        return max(_span([column.width for column in self.columns]), ONE_COLUMN)

    def pages(self, caption: str) -> list[range]:
        def lines(text: str, width: float = self.width) -> int:
            return 1 if _ems(text) <= width else ceil(1.25 * _ems(text) / width)  # ragged lines aren't full

        head = max(len(column.heading) for column in self.columns)
        starts, used, noted = [0], head + len(caption) / CAPTION_LETTERS, {""}
        for row, (section, note) in enumerate(zip(self.sections, self.notes, strict=True)):
            own = max(lines(column.cells[row], column.width) for column in self.columns)
            title = lines(section) + 0.5 if section else 0
            used += own
            if self._opens(row, starts[-1]):
                used += title
            if note not in noted:
                used += lines(note)
            if used > PAGE_LINES and row:
                starts.append(row)
                used, noted = head + title + own + lines(note), {""}
            noted.add(note)
        return [range(*ends) for ends in pairwise([*starts, len(self.sections)])]

    def _opens(self, row: int, top: int) -> bool:
        return row == top or self.sections[row] != self.sections[row - 1]

    def lines(self, rows: range, caption: str) -> Iterator[str]:
        kind = "table*" if self.width > ONE_COLUMN else "table"  # the same, unless a paper has two columns
        notes = dict.fromkeys(filter(None, (self.notes[row] for row in rows)))
        marks = {note: f"$^{letter}$" for note, letter in zip(notes, ascii_letters, strict=False)}
        named = next((place for place, column in enumerate(self.columns) if not column.numeric), 0)
        yield from [rf"\begin{{{kind}}}", r"\centering", caption + r"\par\smallskip"]
        yield rf"{self.size}\setlength{{\tabcolsep}}{{{GAP / 2}em}}"
        yield rf"\begin{{tabular}}{{@{{}}{''.join(column.specifier for column in self.columns)}@{{}}}}"
        yield from [r"\toprule", _row([column.head() for column in self.columns])]
        for row in rows:
            if self._opens(row, rows.start):
                yield r"\midrule"
                if self.sections[row]:
                    yield self._across(r"\itshape ", self.sections[row])
            cells = [column.cell(row) for column in self.columns]
            cells[named] += marks.get(self.notes[row], "")
            yield _row(cells)
        yield r"\bottomrule"
        yield from (self._across(mark, note) for note, mark in marks.items())
        yield from [r"\end{tabular}", rf"\end{{{kind}}}"]

    def _across(self, opening: str, text: str) -> str:
        specifier = f"p{{{self.width:.1f}em}}" if _ems(text) > FULL * self.width else "l"
        cell = opening + _paragraph(text, self.width)
        return _row([rf"\multicolumn{{{len(self.columns)}}}{{@{{}}{specifier}@{{}}}}{{{cell}}}"])


def to_latex(table: Table, label: str = "table") -> str:
    """What a page has no room for goes on in further floats. A table that pdfLaTeX can't set says so."""
    name, caption = "tab:" + re.sub(r"[^A-Za-z0-9_.-]", "-", label), table.caption or ""
    first = f"\\caption{{{_escape(caption)}}}\n\\label{{{name}}}"
    lines: list[str] = []
    floats = [(part, rows) for part in _parts(table) for rows in part.pages(caption)]
    for number, (part, rows) in enumerate(floats):
        lines += part.lines(rows, rf"Table~\ref{{{name}}}, continued." if number else first)
        if (number + 1) % MAX_WAITING == 0:
            lines.append(r"\clearpage")
    text = "\n".join(lines) + "\n"
    beyond = list(dict.fromkeys(_BEYOND_PDFLATEX.findall(text)))
    return _NEEDS_UNICODE.format(" ".join(beyond[:100])) + text if beyond else text


def _parts(table: Table) -> list[_Part]:
    """In the larger type, unless the smaller needs fewer parts."""
    frame = table.frame if table.shown is None else table.shown
    if table.sections:  # each section's rows come together
        places = frame.groupby(list(table.sections), sort=False, dropna=False).ngroup()
        frame = frame.iloc[places.argsort(kind="stable")]
    apart = {*table.sections, *table.notes, *chain(*table.intervals.values())}
    columns = [_column(table, frame, name) for name in frame.columns if name not in apart]
    sections, notes = (_in_words(table, frame[list(names)]) for names in (table.sections, table.notes))
    options = (
        [_Part(band, size, sections, notes) for band in _bands(columns, ems)] for size, ems in PAGE.items()
    )
    return min(options, key=len)


def _in_words(table: Table, frame: pd.DataFrame) -> list[str]:
    """Each row's cells after their headings, but for the empty ones."""
    headings = [_heading(table, name) for name in frame.columns]
    rows = (zip(headings, map(_text, cells), strict=True) for cells in frame.to_numpy())
    return ["; ".join(f"{heading}: {text}" for heading, text in row if text) for row in rows]


def _heading(table: Table, name: str) -> str:
    words = table.headings.get(name) or HEADINGS.get(name) or name.replace("_", " ").capitalize()
    return f"{words} (%)" if name in table.percent else words


def _column(table: Table, frame: pd.DataFrame, name: str) -> _Column:
    values = frame[name]
    numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
    cells = [_number(table, name, value) if numeric else _text(value) for value in values]
    if name in table.intervals:
        for row, (low, high) in enumerate(frame[list(table.intervals[name])].to_numpy()):
            if pd.notna(low) or pd.notna(high):
                cells[row] += f" [{_number(table, name, low)}, {_number(table, name, high)}]"
    pieces = re.findall(r"[^ _-]{0,19}[ _-]|[^ _-]{1,20}", _text(_heading(table, name)))
    heading = _lines(pieces, min(max([8, *map(len, [*cells, *pieces])]), 20))
    if name in table.intervals:
        heading.append("[95% interval]")
    marked = table.bold[name] if table.bold is not None and name in table.bold else pd.Series()
    bold = marked.reindex(frame.index).eq(True).tolist()
    widths = [*map(_ems, heading), *(_ems(cell, heavy) for cell, heavy in zip(cells, bold, strict=True))]
    return _Column(heading=heading, cells=cells, bold=bold, numeric=numeric, width=max(widths))


def _lines(pieces: list[str], letters: int) -> list[str]:
    lines = [""]
    for piece in pieces:
        if lines[-1] and len(lines[-1] + piece.rstrip()) > letters:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _text(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return excerpt(str(value), MAX_LETTERS)


def _number(table: Table, name: str, value: Any) -> str:
    if pd.isna(value):
        return "--"
    if name in P_VALUES and name not in table.headings:
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if name in table.percent:
        value, pattern = 100 * value, f"z.{2 if 0 < abs(value) < 0.01 else 1}f"
    else:
        pattern = f"z,.{table.decimals}f" if isinstance(value, float) else ","
    return format(value, pattern).replace("-", "−").replace("inf", "∞")


def _ems(text: str, bold: bool = False) -> float:
    """In Computer Modern, which is wider than most."""

    def letter(character: str) -> float:
        if character in "MW%@" or east_asian_width(character) in "WF":
            return 1
        if character in "mw&#<>=+−∞" or character.isupper():
            return 0.78
        return 0.32 if character in "fijlt .,:;!'[]-" else 0.51

    return sum(map(letter, text)) * (1.15 if bold else 1)


def _span(widths: Sequence[float]) -> float:
    return sum(widths) + GAP * (len(widths) - 1)


def _bands(columns: list[_Column], page: int) -> Iterator[list[_Column]]:
    """As many columns as fit across a page, each time with those that name the rows."""
    names = list(takewhile(lambda column: not column.numeric, columns))[:3]
    band = list(names)
    for column in columns[len(names) :]:
        if len(band) > len(names) and _span([one.least for one in [*band, column]]) > page:
            yield _squeezed(band, page)
            band = list(names)
        band.append(column)
    yield _squeezed(band, page)


def _squeezed(band: list[_Column], page: int) -> list[_Column]:
    """The widest text wraps, until all fits."""
    for most in range(page, 0, -1):
        widths = [max(min(column.width, most), column.least) for column in band]
        if _span(widths) <= page:
            break
    return [
        replace(column, width=width, wraps=width < column.width)
        for column, width in zip(band, widths, strict=True)
    ]


def _row(cells: list[str]) -> str:
    # \raggedright gives \\ another meaning.
    return " & ".join(cells) + (r" \tabularnewline" if cells[-1].startswith(r"\raggedright") else r" \\")


def _paragraph(text: str, width: float, bold: bool = False) -> str:
    """Where it has to wrap, a word that is too long for a line may break anywhere."""
    if _ems(text, bold) <= FULL * width:
        return _bold(_escape(text), bold)
    words = (
        r"\allowbreak{}".join(map(_escape, word)) if _ems(word, bold) > FULL * width else _escape(word)
        for word in re.split(r"(?<=[ -])(?!-)", text)
    )
    return r"\raggedright " + _bold("".join(words), bold)


def _bold(text: str, bold: bool) -> str:
    return rf"\textbf{{{text}}}" if bold else text


def _escape(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))  # two hyphens would become a dash
