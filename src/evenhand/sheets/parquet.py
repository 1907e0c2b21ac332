"""Parquet files. Only the wanted columns are read, so the file itself may be of any size."""

from collections.abc import Collection, Iterator
from itertools import chain, islice, repeat

import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.config.schema import SheetFile
from evenhand.sheets.cells import as_text, column_name
from evenhand.sheets.layout import Found
from evenhand.sheets.limits import GLIMPSE_ROWS, Unreadable, check_parquet_bytes, check_shape

_BATCH_ROWS = 1024
_BUFFER_BYTES = 1 << 20  # without a buffer, a glimpse of a column would read all of it


def _texts(column: pa.Array, decimal: str | None) -> list[str]:
    if pa.types.is_float32(column.type) or pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # 0.1, not 0.10000000149
    return [as_text(value, decimal) for value in column.to_pylist()]


def _glimpse(file: pq.ParquetFile, names: list[str]) -> Iterator[tuple[str, ...]]:
    """The first rows of some columns, and then empty ones."""
    first = islice(file.iter_batches(GLIMPSE_ROWS, columns=names), 1)
    columns = [_texts(column, None) for batch in first for column in batch.columns]
    return chain(zip(*columns, strict=True), repeat(("",) * len(names)))


def _read(file: pq.ParquetFile, wanted: Collection[str] | None, decimal: str | None) -> Found:
    stored = file.schema_arrow.names
    kept = [name for name in stored if wanted is None or column_name(name) in wanted]
    check_shape(file.metadata.num_rows, len(kept))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    size = sum(
        chunk.total_uncompressed_size for chunk in chunks if chunk.path_in_schema.split(".")[0] in kept
    )
    check_parquet_bytes(size)
    names = kept + [name for name in stored if name not in kept]
    unused = _glimpse(file, names[len(kept) :])
    rows: list[list[str]] = []
    size = 0
    for batch in file.iter_batches(_BATCH_ROWS, columns=kept):
        size += batch.nbytes  # repeated values take more room than the file says
        check_parquet_bytes(size)
        columns = [_texts(column, decimal) for column in batch.columns]
        rows += ([*cells, *next(unused)] for cells in zip(*columns, strict=True))
    return Found([column_name(name) for name in names], dict(enumerate(rows, 1)))


def read_parquet(source: SheetFile, wanted: Collection[str] | None) -> Found:
    try:
        with pq.ParquetFile(source.path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            return _read(file, wanted, source.decimal)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise Unreadable(f"the Parquet file is damaged or incomplete ({error})") from None
