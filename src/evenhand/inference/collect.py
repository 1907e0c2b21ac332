"""Writes a model's responses to a folder of requests, from the cache."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.errors import UserError
from evenhand.inference.cache import Cache
from evenhand.inference.origins import with_origins, without_secrets
from evenhand.inference.served.versions import require_one
from evenhand.inference.shards import limit_of, read_limits
from evenhand.storage import requests
from evenhand.storage.files import atomic_folder, open_parquet, stamped


def failures_beside(plan: Path) -> Cache:
    """The prompts that failed. They stay with this run, out of the cache, so a later one asks again."""
    return Cache(plan.parent, "failed")


def collect(request_folder: Path, cache: Cache, plan: Path, output: Path) -> None:
    with atomic_folder(output) as draft:
        for path in sorted(request_folder.glob("*.parquet")):
            answers, rows = planned_answers(path, cache, plan)
            origins = map(json.loads, answers["provenance"].unique().to_pylist())
            try:
                require_one(origin.get("served_model") for origin in origins)
            except UserError as error:
                raise UserError(f"Model '{output.parent.name}': {error}") from None
            write_responses(path, with_origins(answers, without_secrets), rows, draft / path.name)


def planned_answers(path: Path, cache: Cache, plan: Path) -> tuple[pa.Table, np.ndarray]:
    """The answers to a request file, as far as the plan went, and for each request its row among them."""
    partitions, keys = cache.read_keys(path, limit_of(path, read_limits(plan)))
    answers, rows = cache.look_up(partitions, keys)
    if len(missing := np.flatnonzero(rows < 0)):
        failed, failed_rows = failures_beside(plan).look_up(partitions, keys[missing])
        if lost := int((failed_rows < 0).sum()):
            shutil.rmtree(plan, ignore_errors=True)  # it counted on those answers
            raise UserError(
                f"{lost:,} answers for {path} have gone from {cache.folder} since the work was planned. "
                "Run again, and they will be computed."
            )
        if len(missing) > max(1, len(rows) / 2):
            shutil.rmtree(plan, ignore_errors=True)  # so that the next run asks again
            raise UserError(
                f"{len(missing):,} of the {len(rows):,} prompts in {path} failed, which is an outage, "
                "whatever `max_failed_prompts` allows. Run again when the server is well."
            )
        rows[missing] = len(answers) + failed_rows
        answers = pa.concat_tables([answers, failed])
    return answers.combine_chunks(), rows


def write_responses(request_path: Path, answers: pa.Table, rows: np.ndarray, output: Path) -> None:
    """Each request's tags, beside its row of the answers."""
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
            tagged = batch.select(names).slice(0, len(answered))
            writer.write_table(pa.table([*tagged.columns, *answered.columns], schema=schema))
            if (start := start + len(batch)) >= len(rows):
                break
