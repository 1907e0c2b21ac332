"""Speed-ups for CPUs. Each falls back to torch's defaults where it doesn't work or pay."""

import ctypes
import platform
from functools import cache
from types import ModuleType

import torch

from evenhand.progress import log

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
