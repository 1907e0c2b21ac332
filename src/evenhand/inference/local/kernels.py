"""Speed-ups for float32 on CPUs. Each falls back to torch's defaults where it doesn't work or pay."""

import ctypes
import platform
import time
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from evenhand.progress import log

TRIAL_ROWS = 256

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """By default glibc returns each large tensor to the system, and the next pays for new pages."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.malloc_trim(0)  # what loading and packing the weights left behind
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 256 << 20)


@cache
def attention_kernel() -> ModuleType | None:
    """Our own attention, on processors with the registers for it. It compiles once, in a few seconds."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return None
    try:
        from evenhand.inference.local import cpu_attention

        for rows in (1, 2):  # one for each kernel
            ones, output = torch.ones(rows, 1, 16), torch.empty(rows, 1, 16)
            tile = cpu_attention.lay_out(torch.zeros(1, 1, dtype=torch.int64), torch.zeros(1, rows, 1), 1, 16)
            cpu_attention.attend(ones, ones, ones, *tile, 1.0, output)
            torch.testing.assert_close(output, ones)
    except Exception as error:  # a compiler can fail in any way
        log.info("The compiled attention kernel isn't available: %s", error)
        return None
    return cpu_attention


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
