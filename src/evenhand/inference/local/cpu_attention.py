"""Float32 attention for CPUs, which reads keys and values where they lie in their slots.

torch's kernel needs them copied out first, and is slow on matrices this small. Here queries that
share a key head fill the lanes of a vector, and go through eight keys, or eight columns of the
values, at a time. Arrays are flat, as the lane operations need.
"""

from typing import Any

import numpy as np
import torch
from numba import config, njit, prange, set_num_threads
from torch import Tensor
from torch.nn import functional

from evenhand.inference.local.cpu_replies import attend_replies
from evenhand.inference.local.lanes import LANES, add_product, compiled, exp, load, maximum, store

Array = np.ndarray
BLOCK = 8


def suits(query: Tensor, value: Tensor) -> bool:
    size = query.shape[-1]
    return query.dtype == torch.float32 and size == value.shape[-1] and size % BLOCK == 0


def lay_out(slots: Tensor, mask: Tensor, group: int, size: int) -> tuple[Tensor, Tensor]:
    """Pad the keys to whole blocks, and turn a mask of (tile, row, key) to (tile, vector, key, lane).

    Tiles of one row have a kernel of their own, whose mask is (tile, key).
    """
    if mask.shape[1] == 1 and size % LANES == 0:
        return slots, mask[:, 0]
    mask = mask.repeat_interleave(group, dim=1)
    extra = -slots.shape[1] % BLOCK
    mask = functional.pad(
        functional.pad(mask, (0, extra), value=-torch.inf), (0, 0, 0, -mask.shape[1] % LANES)
    )
    slots = torch.cat([slots, slots[:, :1].expand(-1, extra)], dim=1)
    return slots, mask.unflatten(1, (-1, LANES)).transpose(2, 3).contiguous()


def attend(
    query: Tensor, keys: Tensor, values: Tensor, slots: Tensor, mask: Tensor, scale: float, output: Tensor
) -> None:
    """`query` and `output` are (row, head, size); `keys` and `values` are (slot, key head, size)."""
    set_num_threads(min(torch.get_num_threads(), config.NUMBA_NUM_THREADS))
    arrays = (tensor.numpy() for tensor in (query.contiguous(), keys, values, slots, mask, output))
    (attend_replies if mask.ndim == 2 else _attend)(*arrays, np.float32(scale))


@njit(cache=True, error_model="numpy", parallel=True)
def _attend(
    query: Array, keys: Array, values: Array, slots: Array, mask: Array, output: Array, scale: Any
) -> None:
    tiles, key_heads = len(slots), keys.shape[1]
    rows = len(query) // tiles
    for task in prange(tiles * key_heads):
        tile, head = task // key_heads, task % key_heads
        own = slice(tile * rows, (tile + 1) * rows)
        _attend_tile(query[own], keys, values, slots[tile], mask[tile], output[own], scale, head)


@compiled
def _attend_tile(
    query: Array, keys: Array, values: Array, slots: Array, mask: Array, output: Array, scale: Any, head: int
) -> None:
    (rows, heads, size), key_heads = query.shape, keys.shape[1]
    group = heads // key_heads
    starts = (slots * key_heads + head) * size
    by_lane = np.empty((size, LANES), np.float32)  # the queries, and later the outputs
    columns = by_lane.reshape(-1)
    weights, totals = np.empty(len(slots) * LANES, np.float32), np.empty(LANES, np.float32)
    for vector in range(len(mask)):
        lanes = min(LANES, rows * group - vector * LANES)
        columns[:] = 0
        for lane in range(lanes):
            row, member = divmod(vector * LANES + lane, group)
            source = query[row, head * group + member]
            for column in range(size):
                by_lane[column, np.uintp(lane)] = source[column] * scale
        _score(columns, keys.reshape(-1), starts, mask[vector].reshape(-1), weights)
        _exponentiate(weights, totals)
        _weigh(weights, values.reshape(-1), starts, columns)
        for lane in range(lanes):
            row, member = divmod(vector * LANES + lane, group)
            target, share = output[row, head * group + member], np.float32(1) / totals[lane]
            for column in range(size):
                target[column] = by_lane[column, np.uintp(lane)] * share


@compiled
def _score(columns: Array, keys: Array, starts: Array, mask: Array, scores: Array) -> None:
    """scores[key] = mask[key] + the sum over columns of the queries' column times the key's."""
    for key in range(0, len(starts), BLOCK):
        sums = _load_block(mask, key)
        s = starts[key : key + BLOCK]
        for column in range(len(columns) // LANES):
            at = (s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7])
            sums = _add_block(sums, load(columns, column * LANES), keys, column, at)
        _store_block(scores, key, sums)


@compiled
def _weigh(weights: Array, values: Array, starts: Array, columns: Array) -> None:
    """columns[column] = the sum over keys of the key's weights times that column of its value."""
    columns[:] = 0
    for column in range(0, len(columns) // LANES, BLOCK):
        sums = _load_block(columns, column)
        for key in range(len(starts)):
            at = (0, 1, 2, 3, 4, 5, 6, 7)
            sums = _add_block(sums, load(weights, key * LANES), values, starts[key] + column, at)
        _store_block(columns, column, sums)


@compiled
def _exponentiate(scores: Array, totals: Array) -> None:
    """Softmax, but for the division: scores become exp(score - the lane's top), and totals their sums."""
    constants = np.array([-1, 1], np.float32)
    top = load(scores, 0)
    for start in range(0, len(scores), LANES):
        top = maximum(top, load(scores, start))
    for start in range(0, len(scores), LANES):
        store(scores, start, add_product(load(scores, start), top, constants, 0))
    for index in range(len(scores)):
        scores[index] = exp(scores[index])
    total = load(scores, 0)
    for start in range(LANES, len(scores), LANES):
        total = add_product(total, load(scores, start), constants, 1)
    store(totals, 0, total)


# Eight running sums, as a tuple so that they stay in registers.


@compiled
def _load_block(array: Array, first: int) -> Any:
    a, n = array[first * LANES :], LANES
    low = (load(a, 0), load(a, n), load(a, 2 * n), load(a, 3 * n))
    return (*low, load(a, 4 * n), load(a, 5 * n), load(a, 6 * n), load(a, 7 * n))


@compiled
def _store_block(array: Array, first: int, sums: Any) -> None:
    for number in range(BLOCK):
        store(array, (first + number) * LANES, sums[number])


@compiled
def _add_block(sums: Any, vector: Any, factors: Array, start: int, offsets: Any) -> Any:
    return (
        add_product(sums[0], vector, factors, start + offsets[0]),
        add_product(sums[1], vector, factors, start + offsets[1]),
        add_product(sums[2], vector, factors, start + offsets[2]),
        add_product(sums[3], vector, factors, start + offsets[3]),
        add_product(sums[4], vector, factors, start + offsets[4]),
        add_product(sums[5], vector, factors, start + offsets[5]),
        add_product(sums[6], vector, factors, start + offsets[6]),
        add_product(sums[7], vector, factors, start + offsets[7]),
    )
