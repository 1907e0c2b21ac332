"""Float32 attention for a reply's next token on a CPU.

Its few queries would leave most lanes empty, so here the lanes hold a head's columns. The time goes to
fetching keys and values, so each slot is read once, for all heads, and is asked for ahead of time.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from evenhand.inference.local.lanes import (
    LANES,
    add_product,
    add_up,
    compiled,
    exp,
    load,
    multiply_add,
    prefetch,
    store,
    zeros,
)

Array = np.ndarray
AHEAD = 6  # slots
CACHE_LINE = 16  # floats


@njit(cache=True, error_model="numpy", parallel=True)
def attend_replies(
    query: Array, keys: Array, values: Array, slots: Array, mask: Array, output: Array, scale: Any
) -> None:
    for row in prange(len(query)):
        _attend(query[row], keys, values, slots[row], mask[row], output[row], scale)


@compiled
def _attend(
    query: Array, keys: Array, values: Array, slots: Array, mask: Array, output: Array, scale: Any
) -> None:
    key_heads, size = keys.shape[1:]
    starts = slots[mask == 0] * key_heads * size
    weights = np.empty((len(query), len(starts)), np.float32)
    _score(query.reshape(-1), keys.reshape(-1), starts, key_heads, weights)
    for scores in weights:
        _softmax(scores, scale)
    _weigh(weights, values.reshape(-1), starts, key_heads, output.reshape(-1))


@compiled
def _score(query: Array, keys: Array, starts: Array, key_heads: int, scores: Array) -> None:
    size, group = len(query) // len(scores), len(scores) // key_heads
    for key in range(len(starts)):
        _fetch_ahead(keys, starts, key, key_heads * size)
        for key_head in range(key_heads):
            start = starts[key] + key_head * size
            for head in range(key_head * group, (key_head + 1) * group):
                total = zeros()
                for column in range(0, size, LANES):
                    total = multiply_add(total, load(query, head * size + column), load(keys, start + column))
                scores[np.uintp(head), np.uintp(key)] = add_up(total)


@compiled
def _softmax(scores: Array, scale: Any) -> None:
    top = scores.max()
    for index in range(len(scores)):
        scores[index] = exp((scores[index] - top) * scale)
    scores *= np.float32(1) / scores.sum()


@compiled
def _weigh(weights: Array, values: Array, starts: Array, key_heads: int, output: Array) -> None:
    size, group = len(output) // len(weights), len(weights) // key_heads
    flat, count = weights.reshape(-1), len(starts)
    output[:] = 0
    for key in range(count):
        _fetch_ahead(values, starts, key, key_heads * size)
        for key_head in range(key_heads):
            start = starts[key] + key_head * size
            for head in range(key_head * group, (key_head + 1) * group):
                for column in range(0, size, LANES):
                    at, value = head * size + column, load(values, start + column)
                    store(output, at, add_product(load(output, at), value, flat, head * count + key))


@njit(inline="always")
def _fetch_ahead(array: Array, starts: Array, key: int, width: int) -> None:
    start = starts[min(key + AHEAD, len(starts) - 1)]
    for offset in range(0, width, CACHE_LINE):
        prefetch(array, start + offset)
