"""Writes a model's responses to a folder of requests, from the cache."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.errors import UserError
from evenhand.inference.cache import Cache
from evenhand.storage import requests
from evenhand.storage.files import atomic_folder, open_parquet, stamped


def collect(request_folder: Path, cache: Cache, plan: Path, output: Path) -> None:
    with atomic_folder(output) as draft:
        for path in sorted(request_folder.glob("*.parquet")):
            answers, rows = cache.look_up(*cache.read_keys(path))
            if lost := int((rows < 0).sum()):
                shutil.rmtree(plan, ignore_errors=True)  # it counted on those answers
                raise UserError(
                    f"{lost:,} answers for {path} have gone from {cache.folder} since the work was planned. "
                    "Run again, and they will be computed."
                )
            _write(path, answers.combine_chunks(), pa.array(rows), draft / path.name)


def _write(request_path: Path, answers: pa.Table, rows: pa.Array, output: Path) -> None:
    file = open_parquet(request_path)
    tags = [field for field in file.schema_arrow if field.name not in requests.SCHEMA.names]
    names = [field.name for field in tags]
    schema = stamped(pa.schema([*tags, *answers.schema]))
    with pq.ParquetWriter(
        output, schema, compression="zstd", use_dictionary=[*names, "provenance"]
    ) as writer:
        start = 0
        for batch in file.iter_batches(200_000, columns=[*names, "block"]):
            answered = answers.take(rows[start : start + len(batch)])
            writer.write_table(pa.table([*batch.select(names).columns, *answered.columns], schema=schema))
            start += len(batch)
