"""Requests' keys as arrays, in which millions can be found at once."""

import numpy as np
import pyarrow as pa

from evenhand.storage.requests import KEY_BYTES


def key_array(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A column of keys, as rows of two 64-bit halves."""
    if not len(column):
        return np.zeros((0, 2), dtype=np.uint64)
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return np.frombuffer(array.buffers()[1], np.uint64, 2 * len(array), KEY_BYTES * array.offset).reshape(
        -1, 2
    )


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
