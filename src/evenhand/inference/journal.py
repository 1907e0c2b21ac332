"""Paid answers on their way to the cache, written down as they come, so that even SIGKILL loses none.

The cache takes answers in batches, as it would otherwise fill with tiny files.
"""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from evenhand.inference.cache import Cache
from evenhand.storage.responses import Answer, Provenance

SUFFIX = ".journal"


class Journal:
    """It lies beside its job's output, and so also keeps what a cache that can't be written has refused."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None

    @classmethod
    def beside(cls, output: Path) -> "Journal":
        return cls(output.with_suffix(SUFFIX))

    def add(self, fingerprint: str, partition: str, key: bytes, answer: Answer, origin: Provenance) -> None:
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("ab")
        self._file.write(json.dumps([fingerprint, partition, key.hex(), answer, origin]).encode() + b"\n")
        self._file.flush()

    def clear(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
        self.path.unlink(missing_ok=True)

    def recover(self, cache: Path) -> None:
        """Store what an earlier job left."""
        if not self.path.is_file():
            return
        answers, latest = defaultdict(list), {}
        for line in self.path.read_bytes().splitlines():
            with suppress(ValueError):  # the last line may have been cut short
                fingerprint, partition, key, fields, origin = json.loads(line)
                answers[fingerprint, partition].append((bytes.fromhex(key), Answer(*fields)))
                latest[fingerprint] = origin
        for (fingerprint, partition), batch in answers.items():
            Cache(cache, fingerprint).store(partition, batch, latest[fingerprint])
        self.clear()
