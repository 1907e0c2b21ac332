"""Lets an audit look at a few answers before the rest of its prompts are paid for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import special

from evenhand.analysis.checks import MAX_MISSING
from evenhand.inference.cache import Cache
from evenhand.storage.files import open_parquet, read_rows
from evenhand.storage.requests import Request, to_requests

SIZES = (16, 32, 64, 128, 256)  # the sample grows while it leaves doubt
ERROR_RATE = 0.01  # at each size, of stopping a run in which half can be read
SHOWN = 600  # characters of a reply that couldn't be read


@dataclass(frozen=True)
class Pilot:
    """One request file, and a model that answers it. What it asks is stored, and never asked again."""

    path: Path
    pending: int  # of its prompts, those that this job has yet to ask
    cache: Cache
    store: Callable[[Sequence[Request]], None]  # asks the model, and stores its answers
    limit: int | None = None  # the rows that its rounds have reached

    def samples(self) -> Iterator[tuple[np.ndarray, list[Request], pa.Table]]:
        """Ever larger ones, for as long as they are wanted: the answered rows, all requests, the answers."""
        for size in (size for size in SIZES if size < self.pending):
            rows, requests = self.sample(size)
            answered, responses = self.ask(requests)
            if not answered.any():
                return
            yield rows[answered], requests, responses

    def sample(self, size: int) -> tuple[np.ndarray, list[Request]]:
        """Some rows from all over the file, and their requests. A larger sample contains a smaller one."""
        order = np.random.default_rng(0).permutation(self.limit or open_parquet(self.path).metadata.num_rows)
        rows = np.sort(order[:size])
        return rows, to_requests(pa.concat_tables(read_rows(self.path, rows, Request._fields)))

    def ask(self, requests: Sequence[Request]) -> tuple[np.ndarray, pa.Table]:
        """Which of these have an answer, since some may fail, and those answers."""
        partitions, keys = {request.partition for request in requests}, self.cache.keys_of(requests)
        stored = self.cache.has(partitions, keys)
        self.store(list(dict.fromkeys(requests[index] for index in np.flatnonzero(~stored).tolist())))
        answers, rows = self.cache.look_up(partitions, keys)
        return rows >= 0, answers.take(rows[rows >= 0]).combine_chunks()


def surely_too_many(unread: int, replies: int) -> bool:
    return bool(special.bdtrc(unread - 1, replies, MAX_MISSING) < ERROR_RATE)


Check = Callable[[Pilot], None]  # raises a UserError if the run shouldn't go on
