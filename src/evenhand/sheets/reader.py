"""Tells a file's format, and applies the checks that all formats share."""

import re
import warnings
from collections.abc import Collection, Sequence
from itertools import islice

import pandas as pd

from evenhand.config.schema import SheetFile
from evenhand.errors import Notice, UserError, raise_problems, suggest
from evenhand.sheets.cells import BadCell, Shown
from evenhand.sheets.decoding import decode
from evenhand.sheets.delimited import read_delimited
from evenhand.sheets.header import acceptable, missing
from evenhand.sheets.layout import Found
from evenhand.sheets.limits import GLIMPSE_ROWS, Unreadable, check_bytes
from evenhand.sheets.parquet import read_parquet
from evenhand.sheets.records import read_records
from evenhand.sheets.sheet import Sheet

_OPENING_CHARACTERS = 300_000
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as xlsx, without a password",
    b"\x1f\x8b": "compressed with gzip; unpack it",
    b"%PDF": "a PDF; save the table as CSV or xlsx",
    b"{\\rtf": "rich text; save it as plain text",
    b"version https://git-lfs": "a Git LFS pointer; fetch the file itself with `git lfs pull`",
}


def _find(
    source: SheetFile, expect: Sequence[str], wanted: Collection[str] | None, whole: bool = True
) -> Found:
    """A file's content outranks its suffix, which is often wrong."""
    path = source.path
    if not path.is_file():
        nearby = [entry.name for entry in path.parent.glob(f"*{path.suffix}") if entry.is_file()]
        hint = f". {suggest(path.name, sorted(nearby))}" if nearby else ""
        raise Unreadable("this isn't a file" if path.exists() else f"there is no such file{hint}")
    with path.open("rb") as file:
        start = file.read(32)
    for signature, what in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise Unreadable(f"this is {what}")
    if start.startswith(b"PAR1"):
        return read_parquet(source, wanted)
    check_bytes(path.stat().st_size)
    if start.startswith(b"PK\x03\x04"):
        from evenhand.sheets.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(path.read_bytes(), source, expect)
    text = decode(path, source.encoding)
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        is_lines = re.match(r"\s*\{.*\}\s*\n\s*\{", text[:_OPENING_CHARACTERS])
        return read_records(text[:_OPENING_CHARACTERS] if is_lines and not whole else text, source, expect)
    return read_delimited(text if whole else text[:_OPENING_CHARACTERS], source, expect)


def column_names(source: SheetFile, expect: Sequence[str] = ()) -> list[str]:
    """From a file's opening, where its format allows. None, if `read_sheet` has a fault to report."""
    try:
        with warnings.catch_warnings(action="ignore", category=Notice):
            return _find(source, expect, (), whole=False).names
    except (Unreadable, OSError):
        return []


def _columns(found: Found, wanted: Collection[str] | None) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for index, given in enumerate(found.names):
        name = given or f"column {index + 1}"
        if wanted is not None and name not in wanted:
            continue
        cells = [row[index] for row in found.rows.values()]
        if not given and not any(cells):
            continue
        if columns.setdefault(name, cells) != cells:
            found.problems.append(f"two columns are named '{name}' (letter case doesn't count); rename one")
        found.problems += [
            f"row {number}, column '{name}': {cell}"
            for number, cell in zip(found.rows, cells, strict=True)
            if isinstance(cell, BadCell)
        ]
    return columns


def _absent(entry: str, names: list[str]) -> str:
    alternatives = entry.split("|")
    hint = suggest(alternatives[0], [name[:60] for name in names if name])
    return "there is no column " + " or ".join(f"'{name}'" for name in alternatives) + f". {hint}"


def read_sheet(
    source: SheetFile,
    *,
    expect: Sequence[str] = (),
    likely: Sequence[str] = (),
    only: Sequence[str] | None = None,
) -> Sheet:
    """Read a table in any supported format, or raise UserError with all of its problems.

    `expect` lists columns that must exist, with "a|b" for either. `likely` ones needn't, but help to find
    the table. `only` drops all columns but those that it lists, before they are checked.
    """
    wanted = None if only is None else acceptable(only)
    try:
        found = _find(source, [*expect, *likely], wanted)
    except Unreadable as error:
        raise UserError(f"{source.path}: {error}") from None
    except OSError as error:
        raise UserError(f"{source.path}: can't be read ({error.strerror})") from None
    found.rows = {number: cells for number, cells in found.rows.items() if any(cells)}
    columns = _columns(found, wanted)
    problems = [_absent(entry, found.names) for entry in missing(expect, found.names)] + found.problems
    if not problems and not found.rows:
        problems.append("there are no rows of data")
    raise_problems(source.path, problems)
    rows = pd.DataFrame(columns, index=pd.Index(found.rows, name="row"), dtype=str)
    stored = {
        name: {row: cell.stored for row, cell in zip(found.rows, cells, strict=True) if type(cell) is Shown}
        for name, cells in columns.items()
    }
    unused = {
        name: [row[index] for row in islice(found.rows.values(), GLIMPSE_ROWS)]
        for index, name in enumerate(found.names)
        if name and name not in columns
    }
    return Sheet(str(source.path), rows, source.decimal, found.point_is_usual, stored, unused)
