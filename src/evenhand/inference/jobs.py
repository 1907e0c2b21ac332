"""One inference job: answers a shard's requests, and stores the answers as they come."""

import math
import shutil
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.config.schema import Model
from evenhand.errors import UserError
from evenhand.inference.backends import Backend, open_backend
from evenhand.inference.cache import Cache
from evenhand.inference.collect import failures_beside
from evenhand.inference.costs import Speed, record_speed
from evenhand.inference.pilot import Check, Pilot
from evenhand.inference.pins import Pin
from evenhand.inference.prompts import as_sent
from evenhand.inference.served.versions import hold_to_first
from evenhand.inference.shards import for_shard
from evenhand.progress import Progress, log
from evenhand.storage.files import read_frame, read_json, read_rows, write_frame
from evenhand.storage.requests import Request, to_requests
from evenhand.storage.responses import Answer, Provenance, Status

STORE_SECONDS = 30  # the most finished work that a killed job loses
STORE_ANSWERS = 100_000
SERVED_AT_ONCE = 50_000  # prompts in memory
NO_CHECKS: Mapping[str, Check] = {}
LIBRARIES = {
    "transformers": ["torch", "transformers"],
    "vllm": ["torch", "transformers", "vllm"],
    "openai": [],
}


class Recorder:
    """Gathers answers, and stores them with their provenance every so often."""

    def __init__(self, cache: Cache, pin: Pin, backend: Backend) -> None:
        self.cache, self.pin, self.backend = cache, pin, backend
        self._pending: dict[str, list[tuple[bytes, Answer]]] = defaultdict(list)
        self._count, self._stored_at = 0, time.monotonic()
        self._failed: dict[str, list[tuple[bytes, Answer]]] = defaultdict(list)
        self._served_model = ""
        self._versions = {}
        for name in ["evenhand", *LIBRARIES[pin.backend]]:
            with suppress(metadata.PackageNotFoundError):
                self._versions[name] = metadata.version(name)

    def ask(self, requests: Sequence[Request]) -> Iterator[tuple[int, Answer]]:
        return self.backend.answer(as_sent(requests, self.pin.system_prompt))

    def add(self, request: Request, answer: Answer) -> None:
        if answer.status == Status.FAILED:
            return self._failed[request.partition].append((self.cache.key(request), answer))
        if not self._served_model and (version := self.backend.provenance.get("served_model")):
            hold_to_first(self.cache.folder, version)  # from here on, the backend holds the server to it
            self._served_model = version
        self._pending[request.partition].append((self.cache.key(request), answer))
        self._count += 1
        if self._count >= STORE_ANSWERS or time.monotonic() - self._stored_at > STORE_SECONDS:
            self.store()

    def answer_all(self, requests: Sequence[Request]) -> None:
        for index, answer in self.ask(requests) if requests else []:
            self.add(requests[index], answer)
        self.store()

    def store(self) -> None:
        for partition in list(self._pending):
            self.cache.store(partition, self._pending[partition], self._provenance())
            del self._pending[partition]
        self._count, self._stored_at = 0, time.monotonic()

    def store_failures(self, failures: Cache) -> None:
        for partition, answers in self._failed.items():
            failures.store(partition, answers, self._provenance())

    def _provenance(self) -> Provenance:
        return {
            "backend": self.pin.backend,
            "model": self.pin.path,
            "commit": self.pin.commit or self.pin.revision,
            "fingerprint": self.pin.fingerprint,
            "dtype": self.pin.dtype,
            "products": self.pin.products,
            "system_prompt": self.pin.system_prompt,
            **self.backend.provenance,
            "versions": self._versions,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
        }


def _stop(*_: object) -> None:
    """Slurm sends SIGTERM before it kills a job, leaving time to store. Another mustn't cut that short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(128 + signal.SIGTERM)


@contextmanager
def recording(model: Model, pin: Pin, cache: Cache) -> Iterator[Recorder]:
    """Load the model, and store its finished answers however the block ends."""
    signal.signal(signal.SIGTERM, _stop)
    try:
        with Progress(f"Loading {model.name}"):
            recorder = Recorder(cache, pin, open_backend(model, pin))
        try:
            yield recorder
        finally:
            recorder.store()
    except UserError as error:
        raise UserError(f"Model '{model.name}': {error}") from error


def run_shard(
    model: Model, pin: Pin, cache: Cache, shard: Path, output: Path, checks: Mapping[str, Check] = NO_CHECKS
) -> None:
    """Answer what the cache still lacks, and write a one-row record of the job.

    `checks` are by folder of requests, and come before all else is asked.
    """
    whole_cache, cache = cache, for_shard(cache, shard)
    listed, work = _unanswered(shard, cache)
    pa.default_memory_pool().release_unused()  # or a large shard's keys would stay beside the model
    prompts = sum(map(len, work.values()))
    log.info("%d of this shard's %d prompts are still to run", prompts, listed)

    seconds = 0.0
    if prompts:
        each = read_json(shard.with_name("plan.json"))["tokens_each"]
        tokens = sum(each[str(path)] * len(rows) for path, rows in work.items())
        progress = Progress(f"Asking {model.name}", listed, "prompts", done=listed - prompts, work=tokens)
        with recording(model, pin, cache) as recorder, progress:
            started = time.monotonic()
            if piloted := [path for path in work if path.parent.name in checks]:
                for path in piloted:
                    pilot = Pilot(path, pending=len(work[path]), cache=whole_cache, store=recorder.answer_all)
                    checks[path.parent.name](pilot)
                _, work = _unanswered(shard, cache)
                progress.update(prompts - sum(map(len, work.values())), 0)
            for path, rows in work.items():
                for requests in map(to_requests, _batches(path, rows, pin)):
                    for index, answer in recorder.ask(requests):
                        recorder.add(requests[index], answer)
                        progress.update(1, each[str(path)])
        seconds = time.monotonic() - started
        if model.backend == "openai":  # which has one job for all of a plan
            shutil.rmtree((failures := failures_beside(shard.parent)).folder, ignore_errors=True)
            recorder.store_failures(failures)
        record_speed(cache.folder, Speed(tokens / seconds, recorder.backend.provenance["device"], seconds))
        log.info("Answered %d prompts in %.1f s", prompts, seconds)
    write_frame(pd.DataFrame({"prompts": [listed], "computed": [prompts], "seconds": [seconds]}), output)


def _unanswered(shard: Path, cache: Cache) -> tuple[int, dict[Path, np.ndarray]]:
    """How many prompts the shard lists, and for each request file the rows that the cache lacks."""
    listed = read_frame(shard)
    work = {}
    for name, rows in listed.groupby("file", observed=True)["row"]:
        partitions, keys = cache.read_keys(Path(name))
        work[Path(name)] = rows.to_numpy()[~cache.has(partitions, keys[rows])]
    return len(listed), work


def _batches(path: Path, rows: np.ndarray, pin: Pin) -> Iterator[pa.Table]:
    """A server may drift in time, so each of its batches is drawn from the whole file, with every persona."""
    if pin.backend != "openai":
        yield from read_rows(path, rows, Request._fields)
    elif len(rows):
        shuffled = np.random.default_rng(0).permutation(rows)
        for batch in np.array_split(shuffled, math.ceil(len(rows) / SERVED_AT_ONCE)):
            yield pa.concat_tables(read_rows(path, np.sort(batch), Request._fields))
