"""JSON and JSON Lines."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from evenhand.config.json_paths import follow
from evenhand.config.schema import SheetFile
from evenhand.sheets.cells import as_text, column_name
from evenhand.sheets.header import acceptable
from evenhand.sheets.layout import Found, cut_table
from evenhand.sheets.limits import Unreadable, check_shape

_FAULTS = (ValueError, RecursionError)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError(
            f"an object has the key '{Counter(key for key, _ in pairs).most_common()[0][0]}' twice"
        )
    return record


_parse = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False).decode


def _describe(error: Exception, line: int | None = None) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"line {line or error.lineno}, character {error.colno}: this isn't valid JSON ({error.msg})"
    cause = "the JSON is nested too deeply" if isinstance(error, RecursionError) else str(error)
    return f"line {line}: {cause}" if line else cause


def _lines(text: str, problems: list[str]) -> dict[int, Any]:
    check_shape(text.count("\n"), 1)
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip().lstrip("\ufeff"):
            try:
                records[number] = _parse(line)
            except _FAULTS as error:
                problems.append(_describe(error, number))
    return records


def _unwrap(document: Any, expect: Sequence[str]) -> list[Any]:
    """The rows of a JSON document, in the shapes that pandas, R and web services write."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        raise Unreadable("the JSON holds no table; write a list of objects, one for each row")
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    if acceptable(expect) & {column_name(key) for key, value in document.items() if isinstance(value, str)}:
        return [document]  # a single row, whatever lists it holds
    values = list(document.values())
    tables = [key for key, value in document.items() if _holds(value, dict)]
    if len(tables) > 1:
        raise Unreadable(f"the JSON holds several tables ({', '.join(tables)}); keep one in the file")
    if tables:
        return list(document[tables[0]])
    if _holds(values, list):
        if len(set(map(len, values))) > 1:
            raise Unreadable("the JSON's lists differ in length, so they can't be a table's columns")
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if _holds(values, dict):
        if acceptable(expect) & set(map(column_name, values[0])) or all(key.isdigit() for key in document):
            return values
        labels = dict.fromkeys(label for column in values for label in column)
        check_shape(len(labels), len(document))
        return [{name: column.get(label) for name, column in document.items()} for label in labels]
    return [document]


def _holds(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _records(text: str, expect: Sequence[str], problems: list[str]) -> dict[int, Any]:
    try:
        return dict(enumerate(_unwrap(_parse(text), expect), 1))
    except _FAULTS as error:
        whole_lines = [
            line.strip()[:1] + line.strip()[-1:] in ("{}", "[]") for line in text.lstrip().split("\n", 2)[:2]
        ]
        if whole_lines[0] or (whole_lines[-1] and text.startswith('{"')):
            return _lines(text, problems)
        raise Unreadable(_describe(error)) from None


def _nested(record: dict[str, Any], paths: Collection[str]) -> dict[str, Any]:
    found = {}
    for path in paths:
        with suppress(LookupError):
            found[path] = follow(record, path)
    return found


def read_records(text: str, source: SheetFile, expect: Sequence[str]) -> Found:
    """A dotted name among those expected is a column too, where it is a path into the records."""
    if not text.strip():
        raise Unreadable("the file is empty")
    problems: list[str] = []
    records = _records(text, expect, problems)
    check_shape(len(records), 1)
    if _holds(list(records.values()), list):
        check_shape(len(records), max(map(len, records.values())))
        grid = {number: [as_text(cell, source.decimal) for cell in row] for number, row in records.items()}
        found = cut_table(
            {number: row for number, row in grid.items() if any(row)}, expect, source.header_row
        )
        found.problems += problems
        return found
    named: dict[int, dict[str, Any]] = {}
    paths = sorted(name for name in acceptable(expect) if "." in name)
    for number, record in records.items():
        if not isinstance(record, dict):
            problems.append(f'row {number} isn\'t an object such as {{"column": "value"}}')
            continue
        named[number] = {column_name(key): value for key, value in record.items()}
        if len(named[number]) < len(record):
            problems.append(f"row {number} has two keys that differ only in case or spaces; rename one")
        if paths:
            named[number] = _nested(record, paths) | named[number]
    names = list(dict.fromkeys(name for record in named.values() for name in record))
    check_shape(len(named), len(names))
    rows = {
        number: [as_text(record.get(name), source.decimal) for name in names]
        for number, record in named.items()
    }
    return Found(names, rows, problems)
