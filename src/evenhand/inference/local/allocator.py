"""Tunes the C library's allocator for a model on a CPU."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def return_freed_memory() -> None:
    """The hole that a matrix leaves is seldom filled by the next, and counts as ours until it is returned."""
    if GLIBC:
        GLIBC.malloc_trim(0)


def keep_freed_memory() -> None:
    """By default glibc returns each large tensor to the system, and the next pays for new pages."""
    return_freed_memory()  # what loading the weights left behind
    if GLIBC:
        GLIBC.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        GLIBC.mallopt(M_TRIM_THRESHOLD, 256 << 20)
