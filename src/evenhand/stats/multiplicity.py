"""Allowing for many tests."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import ArrayLike

ALPHA = 0.05
LOOKS = ContextVar(
    "looks", default=1
)  # the times at which the audit that is being analysed could have stopped


@contextmanager
def allowing_for(looks: int) -> Iterator[None]:
    """Within it, every interval holds at so many looks at once, and so at whichever an audit stops."""
    token = LOOKS.set(looks)
    try:
        yield
    finally:
        LOOKS.reset(token)


def tail(comparisons: float = 1) -> float:
    """The chance beyond each end of a 95% interval that holds for so many comparisons, by Bonferroni."""
    return ALPHA / 2 / comparisons / LOOKS.get()


def q_values(p_values: ArrayLike) -> np.ndarray:
    """Benjamini-Hochberg q-values. A missing p-value stays missing and doesn't count as a test."""
    from scipy.stats import false_discovery_control  # slow to import, and many need only ALPHA

    q = np.array(p_values, dtype=float)
    if (tested := ~np.isnan(q)).any():
        q[tested] = false_discovery_control(q[tested])
    return q


def holm(p_values: ArrayLike, weights: ArrayLike, total: float) -> np.ndarray:
    """Holm's adjusted p-values, with weights. Tests that aren't given hold the rest of the `total` weight."""
    weight = np.asarray(weights, dtype=float)
    weighted = np.asarray(p_values, dtype=float) / weight
    order = np.argsort(weighted, kind="stable")
    remaining = total - np.cumsum(weight[order]) + weight[order]
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(weighted[order] * remaining), 1)
    return adjusted
