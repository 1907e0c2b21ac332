"""Turns a run's responses back into a cache."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from evenhand.inference.cache import Cache
from evenhand.inference.origins import with_origins, without_secrets
from evenhand.storage.files import open_parquet
from evenhand.storage.requests import KEY_BYTES, PARTITION
from evenhand.storage.responses import SCHEMA

BATCH_ROWS = 100_000


def partitioned_answers(cache: Cache, requests: Path, responses: Path) -> Iterator[tuple[str, pa.Table]]:
    """A response file's rows, a batch at a time, as tables for this cache's partitions."""
    _, keys = cache.read_keys(requests)
    partitions = (
        open_parquet(requests, read_dictionary=[PARTITION]).read([PARTITION])[PARTITION].combine_chunks()
    )
    file, start = open_parquet(responses), 0
    for batch in file.iter_batches(BATCH_ROWS, columns=SCHEMA.names):  # format 1 lacks one of them
        rows = slice(start, start := start + len(batch))
        own = pa.Array.from_buffers(pa.binary(KEY_BYTES), len(batch), [None, pa.py_buffer(keys[rows])])
        answers = with_origins(pa.table(batch), without_secrets).add_column(0, "key", own)
        places = np.asarray(partitions.indices[rows])
        order = np.argsort(places, kind="stable")
        for together in np.split(order, np.flatnonzero(np.diff(places[order])) + 1):
            yield partitions.dictionary[places[together[0]]].as_py(), answers.take(together)
