"""Faster float32 matrix products on CPUs where oneDNN beats torch's default library."""

import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from evenhand.stage import log

TRIAL_ROWS = 256


class PackedLinear(nn.Module):
    """A linear layer whose weights are laid out once for oneDNN, through calls that torch keeps private."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), TRIAL_ROWS)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


def choose_matrix_library(model: Any) -> str:
    """Pack the model's linear layers if that works and is faster here, and name the library in use."""
    names = [name for name, module in model.named_modules() if type(module) is nn.Linear]
    if not names or not _packing_pays(model.get_submodule(names[0])):
        return "default"
    for name in names:
        model.set_submodule(name, PackedLinear(model.get_submodule(name)))
    return "oneDNN"


@torch.inference_mode()
def _packing_pays(linear: nn.Linear) -> bool:
    inputs = torch.randn(TRIAL_ROWS, linear.in_features, generator=torch.Generator().manual_seed(0))
    try:
        packed = PackedLinear(linear)
        torch.testing.assert_close(packed(inputs), linear(inputs), atol=1e-3, rtol=1e-4)
    except Exception as error:  # private calls may change in any way
        log.info("oneDNN's packed layers aren't available: %s", error)
        return False
    return _best_time(packed, inputs) < _best_time(linear, inputs)


def _best_time(layer: Callable[[Tensor], Tensor], inputs: Tensor) -> float:
    times = []
    for _ in range(20):
        start = time.perf_counter()
        layer(inputs)
        times.append(time.perf_counter() - start)
    return min(times)
