"""Rows of a Hub data set, through `datasets`, in the shape that the sheet reader gives a file's.

What is first fetched is kept, with its commit, so a later run needs no network and sees the same rows.
"""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from evenhand.audits.persona.settings import HubData
from evenhand.errors import UserError, suggest
from evenhand.progress import log
from evenhand.sheets import Sheet
from evenhand.sheets.cells import BadCell, as_text, column_name
from evenhand.stats.sampling import digest
from evenhand.storage.files import read_json, write_json

DOWNLOADS = Path("downloads/questions")
Rows = tuple[list[str], list[list[str]]]  # the names of all columns, and the rows of the wanted ones


def read_hub(source: HubData, columns: Sequence[str], limit: int | None) -> Sheet:
    """The first `limit` rows of these columns as text, numbered from 1."""
    read = _stream if Path(source.path).exists() else _kept
    try:
        present, rows = read(source, list(columns), limit)
    except UserError:
        raise
    except Exception as error:  # `datasets` passes on whatever its HTTP and file libraries raise
        raise UserError(
            f"The data set {source.path} (split {source.split}) can't be loaded: {error}\n"
            "Check the network and its id, config, split and revision, or name a local copy with `file`."
        ) from error
    frame = pd.DataFrame(
        rows, columns=list(map(column_name, columns)), index=range(1, len(rows) + 1), dtype=str
    )
    unused: dict[str, list[str]] = {column_name(name): [] for name in present if name not in columns}
    return Sheet(source.path, frame, decimal=".", unused=unused)


def _kept(source: HubData, columns: list[str], limit: int | None) -> Rows:
    folder = DOWNLOADS / re.sub(r"[^\w.-]", "--", f"{source.path}@{source.revision or 'main'}")
    pin = folder / "commit.json"
    commit = read_json(pin)["commit"] if pin.is_file() else _commit(source)
    path = folder / f"{digest(commit, source.config, source.split, columns)}.json"
    kept = read_json(path) if path.is_file() else None
    if not kept or not (kept["is_whole"] or (limit and limit <= len(kept["rows"]))):
        present, rows = _stream(source.model_copy(update={"revision": commit}), columns, limit)
        kept = {"present": present, "is_whole": limit is None or len(rows) < limit, "rows": rows}
        write_json({"commit": commit}, pin)
        write_json(kept, path)
    log.info("The data set %s is at commit %s", source.path, commit)
    return kept["present"], kept["rows"][:limit]


def _commit(source: HubData) -> str | None:
    from huggingface_hub import dataset_info

    return dataset_info(source.path, revision=source.revision).sha


def _stream(source: HubData, columns: list[str], limit: int | None) -> Rows:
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
