"""Reads a column of numbers, written with either decimal mark."""

import math
import re
from collections.abc import Hashable, Mapping

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null"}
_TO_ASCII = str.maketrans("−－．，％０１２３４５６７８９", "--.,%0123456789")
_UNIT = re.compile(r"^[$€£¥₽] ?| ?[$€£¥₽%]$")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}([{other} '’])(?:\d{{3}}\1)*\d{{3}})(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that the text allows."""
    values = {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def _settle(text: str, marks: set[str], point_is_usual: bool) -> str | None:
    """The decimal mark of 1,234 or 1.234, given the marks that the column's other cells are sure to use."""
    if "." in text and point_is_usual:
        return None if "," in marks else "."
    return next(iter(marks)) if len(marks) == 1 else None


def parse_numbers(
    cells: Mapping[Hashable, str], decimal: str | None, point_is_usual: bool
) -> tuple[dict[Hashable, float], dict[Hashable, str]]:
    """The value of each cell that has one, and what is wrong with each that can't be read."""
    texts = {
        row: re.sub(r"\s", " ", cell).translate(_TO_ASCII)
        for row, cell in cells.items()
        if cell.lower() not in _NO_VALUE
    }
    # A currency or percent sign can go only if it is the same throughout.
    units = {"".join(_UNIT.findall(text)).strip() for text in texts.values()}
    if len(units) == 1:
        texts = {row: _UNIT.sub("", text) for row, text in texts.items()}
    scale = 100 if units == {"%"} else 1
    readings = {row: _readings(text) for row, text in texts.items()}
    marks = {mark for options in readings.values() if len(options) == 1 for mark in options}
    values, problems = {}, {}
    for row, options in readings.items():
        mark = decimal or next(iter(options), None)
        if not decimal and len(set(options.values())) > 1:
            mark = _settle(texts[row], marks, point_is_usual)
        if not options:
            problems[row] = f"'{cells[row][:40]}' isn't a number; correct it or leave the cell empty"
        elif mark is None:
            either = " or ".join(f"{value:g}" for value in sorted(options.values()))
            problems[row] = f'\'{cells[row]}\' could be {either}; set `decimal` to "." or ","'
        elif mark not in options:
            problems[row] = f"'{cells[row]}' isn't a number with `decimal: \"{decimal}\"`"
        else:
            values[row] = options[mark] / scale
    return values, problems
