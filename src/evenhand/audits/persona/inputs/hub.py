"""Rows of a Hub data set, through `datasets`, in the shape that the sheet reader gives a file's."""

from collections.abc import Sequence
from itertools import islice

import pandas as pd

from evenhand.audits.persona.settings import HubData
from evenhand.errors import UserError, suggest
from evenhand.sheets import Sheet
from evenhand.sheets.cells import BadCell, as_text, column_name


def read_hub(source: HubData, columns: Sequence[str], limit: int | None) -> Sheet:
    """The first `limit` rows of these columns as text, numbered from 1."""
    try:
        present, rows = _stream(source, list(columns), limit)
    except UserError:
        raise
    except Exception as error:  # `datasets` passes on whatever its HTTP and file libraries raise
        raise UserError(
            f"The data set {source.path} (split {source.split}) can't be loaded: {error}\n"
            "Check its id, config, split and revision, or download it and name it with `file`."
        ) from error
    frame = pd.DataFrame(
        rows, columns=list(map(column_name, columns)), index=range(1, len(rows) + 1), dtype=str
    )
    unused: dict[str, list[str]] = {column_name(name): [] for name in present if name not in columns}
    return Sheet(source.path, frame, decimal=".", unused=unused)


def _stream(source: HubData, columns: list[str], limit: int | None) -> tuple[list[str], list[list[str]]]:
    """The names of all columns, and the rows of the wanted ones."""
    import datasets

    where = {"path": source.path, "name": source.config, "revision": source.revision}
    builder = datasets.load_dataset_builder(**where)
    features = builder.info.features
    if features:
        _require(source, columns, list(features))
    if features and builder.name == "parquet":
        # Only these columns are then fetched, which spares nearly all of DeepMath's 2 GB.
        wanted = datasets.Features({column: features[column] for column in columns})
        builder = datasets.load_dataset_builder(**where, columns=columns, features=wanted)
    rows, row = [], {}
    for row in islice(builder.as_streaming_dataset(split=source.split), limit):
        _require(source, columns, list(row))
        rows.append([as_text(row[column]) for column in columns])
        if bad := [cell for cell in rows[-1] if isinstance(cell, BadCell)]:
            raise UserError(f"The data set {source.path}, row {len(rows)}: {bad[0]}")
    return list(features or row), rows


def _require(source: HubData, columns: list[str], present: list[str]) -> None:
    for column in columns:
        if column not in present:
            raise UserError(
                f"The data set {source.path} has no column '{column}'. {suggest(column, present)}"
            )
