"""Reads a column of numbers, written with either decimal mark."""

import math
import re
from collections.abc import Container, Hashable, Mapping

from evenhand.sheets.spelling import has_value

_TO_ASCII = str.maketrans("−－．，％０１２３４５６７８９", "--.,%0123456789")
_UNIT = re.compile(r"^[$€£¥₽] ?| ?[$€£¥₽%]$")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}([{other} '’])(?:\d{{3}}\1)*\d{{3}})(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
# One number, with at most a currency before it and a unit after it; not a pair, an interval or a formula.
_QUANTITY = re.compile(
    r"([-+]?(?:[$€£¥₽] ?)?)(\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d+)?)([^\d,;()\[\]{}]*(?:m[23])?)"
)
_SET_DECIMAL = 'set `decimal` to "." or ","'


def _ascii(cell: str) -> str:
    return re.sub(r"\s", " ", cell).translate(_TO_ASCII)


def _plain(number: str, mark: str) -> str:
    return re.sub(rf"[^-+\deE{mark}]", "", number).replace(",", ".")


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that the text allows."""
    values = {mark: float(_plain(text, mark)) for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)}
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
    texts = {row: _ascii(cell) for row, cell in cells.items() if has_value(cell) and cell.lower() != "na"}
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
            problems[row] = f"'{cells[row]}' could be {either}; {_SET_DECIMAL}"
        elif mark not in options:
            problems[row] = f"'{cells[row]}' isn't a number with `decimal: \"{decimal}\"`"
        else:
            values[row] = options[mark] / scale
    return values, problems


def decimal_points(
    cells: Mapping[Hashable, str], decimal: str | None, point_is_usual: bool, formatted: Container[Hashable]
) -> tuple[dict[Hashable, str], list[Hashable], dict[Hashable, str]]:
    """The cells with numbers written as 1234.5, the rows that rest on a guess, and any problem.

    One decimal mark holds for the whole column, since 1,2 may be a pair. `formatted` cells have a point.
    """
    found = {row: match for row, cell in cells.items() if (match := _QUANTITY.fullmatch(_ascii(cell)))}
    readings = {row: _readings(match[2]) for row, match in found.items()}
    sure = {mark: row for row, options in readings.items() if len(options) == 1 for mark in options}
    unsure = [row for row, options in readings.items() if len(set(options.values())) > 1]
    if pointed := [row for row in unsure if row in formatted or (point_is_usual and "." in found[row][2])]:
        sure["."] = pointed[0]
    if not decimal and len(sure) > 1:
        clash = f"'{cells[sure[',']]}' has a decimal comma, but row {sure['.']} has '{cells[sure['.']]}'"
        return {}, [], {sure[","]: f"{clash}; {_SET_DECIMAL}"}
    if not (decimal or sure or point_is_usual) and unsure:
        return {}, [], {unsure[0]: f"'{cells[unsure[0]]}' may have decimals or thousands; {_SET_DECIMAL}"}
    mark = decimal or next(iter(sure), ".")
    texts = {
        row: match[1] + _plain(match[2], mark) + match[3]
        for row, match in found.items()
        if mark in readings[row]
    }
    is_guess = not decimal and point_is_usual and "." not in sure
    return {**cells, **texts}, [row for row in texts if is_guess and "," in found[row][2]], {}
