"""The time that a workload's matrix products need, at the best rate that this machine reaches."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn

from evenhand.inference.local.products import MANY_ROWS, Product, choose_library


def seconds_per_token(network: Any) -> tuple[float, float, float]:
    """For a token through the blocks, and for one through the output layer; and the blocks' GFLOP/s."""
    head = network.get_output_embeddings()
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear) and layer is not head]
    counts = Counter(layer.weight.shape for layer in layers)
    one_of_each = {layer.weight.shape: layer for layer in layers}
    blocks = sum(count * _best(one_of_each[shape]) for shape, count in counts.items())
    return blocks, _best(head), 2 * sum(layer.weight.numel() for layer in layers) / blocks / 1e9


@torch.inference_mode()
def _best(layer: nn.Linear) -> float:
    """The least time for each row, over libraries and batch sizes, with the weights hot in cache."""
    ways = [Product(layer.weight, None, choose_library(layer.weight, MANY_ROWS)).multiply]
    if layer.weight.is_cuda or layer.weight.dtype == torch.float32:
        ways.append(layer)
    sizes = (
        (2048, 8192)
        if layer.weight.is_cuda
        else (128, 256)
        if layer.out_features > 20_000
        else (256, 512, 1024)
    )
    inputs = [torch.randn(rows, layer.in_features).to(layer.weight) for rows in sizes]
    return min(_least_time(partial(way, rows)) / len(rows) for way in ways for rows in inputs)


def _least_time(work: Callable[[], torch.Tensor]) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.1:
        start = time.perf_counter()
        if work().is_cuda:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)
