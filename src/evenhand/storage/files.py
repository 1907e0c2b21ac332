"""Stored files: written whole or not at all, and stamped with a format version."""

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from evenhand.errors import UserError
from evenhand.stats.flags import Flags

FORMAT = 3  # 1 had no `status` in answers, and 2 no `measure` in scores
FORMAT_KEY = b"evenhand_format"
DRAFTS = f".{'[0-9a-f]' * 12}.*"  # the names that `atomic` gives, as a glob
MATRIX_ROWS = 200
_FLAGS = TypeAdapter(Flags)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write a file at, which takes `path`'s place if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """As `atomic`, for a folder of files."""
    with atomic(path) as draft:
        draft.mkdir()
        yield draft


def stamped(schema: pa.Schema) -> pa.Schema:
    return schema.with_metadata({**(schema.metadata or {}), FORMAT_KEY: str(FORMAT)})


def check_format(path: os.PathLike[str], version: int) -> None:
    if version > FORMAT:
        raise UserError(f"{path} has format {version}, but this Evenhand reads up to {FORMAT}. Upgrade it.")


def open_parquet(path: Path, **options: Any) -> pq.ParquetFile:
    file = pq.ParquetFile(path, **options)
    check_format(path, int((file.schema_arrow.metadata or {}).get(FORMAT_KEY, FORMAT)))
    return file


def read_rows(path: Path, rows: np.ndarray, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """Some rows of a Parquet file, given in ascending order, with one row group in memory at a time."""
    file, start = open_parquet(path), 0
    for group in range(file.num_row_groups):
        stop = start + file.metadata.row_group(group).num_rows
        if len(wanted := rows[slice(*np.searchsorted(rows, [start, stop]))]):
            yield file.read_row_group(group, columns).take(wanted - start)
        start = stop


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Typed flags are stored twice: in words, and in a column from which `read_frame` restores them."""
    if "flags" in frame and frame["flags"].dtype == object:
        frame = frame.assign(flags=frame["flags"].astype(str), raised=frame["flags"].map(_FLAGS.dump_json))
    # A matrix, kept as an array in each row, takes several times its size if it is converted at once.
    is_matrix = any(isinstance(cell, np.ndarray) for row in frame.head(1).to_numpy(object) for cell in row)
    rows = MATRIX_ROWS if is_matrix else max(len(frame), 1)
    table = pa.Table.from_pandas(frame.head(rows), preserve_index=False)
    # A dictionary only bloats floats, which seldom repeat.
    repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    with (
        atomic(path) as draft,
        pq.ParquetWriter(draft, stamped(table.schema), compression="zstd", use_dictionary=repeating) as file,
    ):
        file.write_table(table)
        for start in range(rows, len(frame), rows):
            file.write_table(pa.Table.from_pandas(frame[start : start + rows], preserve_index=False))


def read_frame(path: Path, **options: Any) -> pd.DataFrame:
    """Read a Parquet file; `options` (such as `columns` and `filters`) go to pandas."""
    open_parquet(path).close()
    frame = pd.read_parquet(path, **options)
    if {"flags", "raised"} <= set(frame):
        frame["flags"] = frame.pop("raised").map(cache(_FLAGS.validate_json)).astype(object)
    return frame


def write_frames(frames: Iterable[tuple[str, pd.DataFrame]], folder: Path) -> None:
    for name, frame in frames:
        write_frame(frame, folder / f"{name}.parquet")


def write_json(content: dict[str, Any], path: Path) -> None:
    with atomic(path) as draft:
        text = json.dumps({"format": FORMAT, **content}, indent=2, ensure_ascii=False)
        draft.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    content = json.loads(path.read_text(encoding="utf-8"))
    check_format(path, content.pop("format"))
    return content
