"""Answers, stored under the content of their request and of the model that gave them.

    cache/<model's fingerprint>/<request's shelf>/<random name>-<size in bytes>.parquet

A file is written once, under a hidden name, and then renamed. Nothing is changed or locked
afterwards, so any number of jobs and projects can share the folder, on NFS too.
"""

import json
import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.errors import UserError
from evenhand.progress import log
from evenhand.storage import responses
from evenhand.storage.files import open_parquet, stamped
from evenhand.storage.requests import KEY_BYTES, Request
from evenhand.storage.responses import Answer

SCHEMA = responses.SCHEMA.insert(0, pa.field("key", pa.binary(KEY_BYTES)))


def key_array(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A column of keys, as rows of two 64-bit halves."""
    if not len(column):
        return np.zeros((0, 2), dtype=np.uint64)
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return np.frombuffer(array.buffers()[1], np.uint64, 2 * len(array), KEY_BYTES * array.offset).reshape(
        -1, 2
    )


def keys_of(requests: Iterable[Request]) -> np.ndarray:
    return np.frombuffer(b"".join(request.key for request in requests), np.uint64).reshape(-1, 2)


class KeyIndex:
    """Finds keys among many, by sorting on the first half and confirming the second."""

    def __init__(self, keys: np.ndarray) -> None:
        self._order = np.argsort(keys[:, 0], kind="stable")
        self._high, self._low = keys[self._order, 0], keys[self._order, 1]

    def __len__(self) -> int:
        return len(self._order)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Where each key first occurs among the index's, or -1."""
        found = np.full(len(keys), -1)
        if len(self):
            order = np.argsort(keys[:, 0])  # sorted searches stay in the processor's cache
            at = np.minimum(np.searchsorted(self._high, keys[order, 0]), len(self) - 1)
            same = (self._high[at] == keys[order, 0]) & (self._low[at] == keys[order, 1])
            found[order[same]] = self._order[at[same]]
        return found

    def firsts(self) -> np.ndarray:
        """For each of the index's own keys, where it first occurs."""
        is_new = np.ones(len(self), dtype=bool)
        is_new[1:] = (self._high[1:] != self._high[:-1]) | (self._low[1:] != self._low[:-1])
        firsts = np.empty(len(self), dtype=np.int64)
        firsts[self._order] = self._order[is_new][np.cumsum(is_new) - 1]
        return firsts


class Cache:
    def __init__(self, folder: Path, fingerprint: str) -> None:
        self.folder = folder.expanduser() / fingerprint

    def require_writable(self, shelves: Iterable[str]) -> None:
        for folder in (self.folder / shelf for shelf in shelves):
            try:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder, prefix=".").close()
            except OSError as error:
                raise UserError(
                    f"Answers can't be stored in {folder}: {error.strerror}. Put that right, or set `cache`."
                ) from error

    def store(
        self, shelf: str, answers: Sequence[tuple[bytes, Answer]], provenance: responses.Provenance
    ) -> None:
        keys, fields = zip(*answers, strict=True)
        origin = pa.DictionaryArray.from_arrays(np.zeros(len(keys), np.int32), [json.dumps(provenance)])
        table = pa.table([keys, *zip(*fields, strict=True), origin], schema=stamped(SCHEMA))
        draft = self.folder / shelf / f".{uuid.uuid4().hex}"
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                pq.write_table(
                    table, file, compression="zstd", use_dictionary=["provenance"], write_page_checksum=True
                )
                file.flush()
                os.fsync(file.fileno())
            draft.rename(draft.with_name(f"{draft.name[1:]}-{draft.stat().st_size}.parquet"))
        finally:
            draft.unlink(missing_ok=True)

    def has(self, shelves: Iterable[str], keys: np.ndarray) -> np.ndarray:
        index, stored = KeyIndex(keys), np.zeros(len(keys), dtype=bool)
        for table in self._tables(shelves):
            found = index.find(key_array(table["key"]))
            stored[found[found >= 0]] = True
        return stored[index.firsts()]

    def look_up(self, shelves: Iterable[str], keys: np.ndarray) -> tuple[pa.Table, np.ndarray]:
        """Stored answers, and for each key its row among them, or -1."""
        index, rows = KeyIndex(keys), np.full(len(keys), -1)
        parts, count = [responses.SCHEMA.empty_table()], 0
        for table in self._tables(shelves):
            found = index.find(key_array(table["key"]))
            wanted = np.flatnonzero((found >= 0) & (rows[found] < 0))
            rows[found[wanted]] = count + np.arange(len(wanted))
            if len(wanted):
                parts.append(table.drop_columns("key").take(wanted).replace_schema_metadata())
                count += len(wanted)
        return pa.concat_tables(parts), rows[index.firsts()]

    def count(self, shelf: str) -> int:
        """The answers on a shelf, from the files' footers alone."""
        total = 0
        for file in self._files([shelf]):
            with suppress(OSError, pa.ArrowInvalid):
                total += pq.read_metadata(file).num_rows
        return total

    def _files(self, shelves: Iterable[str]) -> list[Path]:
        """Oldest first, so that where two jobs stored one answer, the same one is always used."""
        files = [file for shelf in shelves for file in (self.folder / shelf).glob("[!.]*.parquet")]
        return sorted(files, key=lambda file: (file.stat().st_mtime, file.name))

    def _tables(self, shelves: Iterable[str]) -> Iterator[pa.Table]:
        for file in self._files(shelves):
            try:
                # Whole, though keys alone might do, so that planning and collecting agree on what is damaged.
                yield _current(open_parquet(file, page_checksum_verification=True).read())
            except PermissionError:
                raise
            except (OSError, pa.ArrowInvalid) as error:
                log.warning("Passing over the damaged cache file %s: %s", file, error)


def _current(table: pa.Table) -> pa.Table:
    """A stored file in today's format."""
    if "status" in table.column_names:
        return table
    return table.add_column(SCHEMA.get_field_index("status"), "status", pa.repeat("", len(table)))
