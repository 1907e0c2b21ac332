"""Finds the requests that a model hasn't answered, and cuts them into jobs.

A shard is a Parquet file that lists request files and rows; `plan.json` beside it has its tokens.
"""

import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.config.schema import Model
from evenhand.inference.cache import Cache
from evenhand.inference.costs import Costs
from evenhand.inference.keys import KeyIndex
from evenhand.inference.pins import Pin, pin_model
from evenhand.progress import log
from evenhand.storage.files import atomic_folder, open_parquet, read_json, stamped, write_json
from evenhand.storage.requests import to_requests

SAMPLED_REQUESTS = 256
SEEN = "seen.json"  # the cache files that planning read
SCHEMA = pa.schema({"file": pa.dictionary(pa.int32(), pa.string()), "row": pa.int64()})


def _shelves(table: pa.Table) -> list[str]:
    return sorted(table["shelf"].unique().to_pylist())


def unanswered(files: Sequence[Path], cache: Cache) -> Iterator[tuple[Path, np.ndarray]]:
    """Each file's rows that are neither in the cache nor a repeat of an earlier row, in any of the files."""
    shelves_of = [_shelves(open_parquet(path, read_dictionary=["shelf"]).read(["shelf"])) for path in files]
    files_to_come = Counter(shelf for shelves in shelves_of for shelf in shelves)
    planned: list[tuple[set[str], KeyIndex]] = []
    for path in files:
        shelves, keys = cache.read_keys(path)
        wanted = ~cache.has(shelves, keys)
        if wanted.any():
            wanted &= KeyIndex(keys).firsts() == np.arange(len(keys))
            for earlier_shelves, earlier in planned:
                if not earlier_shelves.isdisjoint(shelves):
                    wanted &= earlier.find(keys) < 0
        log.info("%s: %d of %d prompts to run", path, wanted.sum(), len(keys))
        # A key can recur only on its own shelf, so it is kept only while a later file shares that.
        files_to_come.subtract(shelves)
        planned = [entry for entry in planned if any(files_to_come[shelf] for shelf in entry[0])]
        if wanted.any():
            cache.require_writable(shelves)
            if any(files_to_come[shelf] for shelf in shelves):
                planned.append((set(shelves), KeyIndex(keys[wanted])))
            yield path, np.flatnonzero(wanted)


def plan_model(
    model: Model, pin_file: Path, cache: Path, request_folders: Sequence[Path], output: Path
) -> None:
    """Weights that are absent are fetched only if they have something to answer."""
    batch = output.parent.name
    pin = Pin.read(pin_file).for_source(batch)
    if pin.is_absent and any(unanswered(_files(request_folders), pin.cache(cache))):
        pin_model(model, pin, fetch=True).save(pin_file)
        pin = Pin.read(pin_file).for_source(batch)
    plan_shards(request_folders, pin.cache(cache), Costs(model, pin), output)


def _files(folders: Sequence[Path]) -> list[Path]:
    return [path for folder in folders for path in sorted(folder.glob("*.parquet"))]


def plan_shards(request_folders: Sequence[Path], cache: Cache, costs: Costs, output: Path) -> None:
    tokens: dict[str, float] = {}

    def numbered_blocks() -> Iterator[tuple[str, pa.Table]]:
        name = "0"
        for path, rows in unanswered(_files(request_folders), cache):
            file = open_parquet(path)
            sample = to_requests(next(file.iter_batches(SAMPLED_REQUESTS)))
            tokens_each = costs.tokens_each(sample)
            blocks = np.asarray(file.read(["block"])["block"])[rows]
            for block in np.split(rows, np.flatnonzero(np.diff(blocks)) + 1):
                if tokens.get(name, 0) >= costs.shard_tokens:
                    name = str(len(tokens))
                tokens[name] = tokens.get(name, 0) + tokens_each * len(block)
                names = pa.DictionaryArray.from_arrays(np.zeros(len(block), np.int32), [str(path)])
                yield name, pa.table([names, block], schema=stamped(SCHEMA))

    with atomic_folder(output) as draft:
        for name, parts in groupby(numbered_blocks(), key=lambda pair: pair[0]):
            pq.write_table(
                pa.concat_tables(table for _, table in parts),
                draft / f"{name}.parquet",
                use_dictionary=["file"],
                column_encoding={"row": "DELTA_BINARY_PACKED"},
            )
        assert costs.pin is not None
        plan = {"parameters": costs.pin.parameters, "dtype": costs.pin.dtype, "tokens": tokens}
        write_json(plan, draft / "plan.json")
        write_json({"id": uuid.uuid4().hex[:12], "files": sorted(cache.seen) if tokens else []}, draft / SEEN)
    log.info("%d jobs, with about %d tokens in all", len(tokens), sum(tokens.values()))


def for_shard(cache: Cache, shard: Path) -> Cache:
    """The cache, less the files that planning read or that its other shards wrote: none holds this one's."""
    seen = read_json(shard.with_name(SEEN))
    files, own = set(seen["files"]), f"{seen['id']}.{shard.stem}"

    def skips(name: str) -> bool:
        return name in files or (name.startswith(seen["id"]) and not name.startswith(f"{own}_"))

    return replace(cache, writer=own, skips=skips)
