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


def copy(source: HubData, columns: list[str], limit: int | None, name: str, project: Path) -> None:
    """Keep these rows in another project, as if it had fetched them from the data set of this name."""
    is_local = Path(source.path).exists()
    rows = (_stream if is_local else _kept)(source, columns, limit)
    commit = None if is_local else read_json(_pin_file(source))["commit"]
    pin = project / _pin_file(source.model_copy(update={"path": name}))
    path = _rows_file(pin, commit, source, columns)
    if not _kept_enough(path, limit):  # another audit may need more of them
        _keep(rows, limit, commit, pin, path)


def _pin_file(source: HubData) -> Path:
    return DOWNLOADS / re.sub(r"[^\w.-]", "--", f"{source.path}@{source.revision or 'main'}") / "commit.json"


def _rows_file(pin: Path, commit: str | None, source: HubData, columns: list[str]) -> Path:
    return pin.with_name(f"{digest(commit, source.config, source.split, columns)}.json")


def _kept_enough(path: Path, limit: int | None) -> Rows | None:
    kept = read_json(path) if path.is_file() else None
    if kept and (kept["is_whole"] or (limit and limit <= len(kept["rows"]))):
        return kept["present"], kept["rows"][:limit]
    return None


def _keep(fetched: Rows, limit: int | None, commit: str | None, pin: Path, path: Path) -> None:
    present, rows = fetched
    write_json({"commit": commit}, pin)
    write_json({"present": present, "is_whole": limit is None or len(rows) < limit, "rows": rows}, path)


def _kept(source: HubData, columns: list[str], limit: int | None) -> Rows:
    pin = _pin_file(source)
    commit = read_json(pin)["commit"] if pin.is_file() else _commit(source)
    path = _rows_file(pin, commit, source, columns)
    if not (rows := _kept_enough(path, limit)):
        rows = _stream(source.model_copy(update={"revision": commit}), columns, limit)
        _keep(rows, limit, commit, pin, path)
    log.info("The data set %s is at commit %s", source.path, commit)
    return rows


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
