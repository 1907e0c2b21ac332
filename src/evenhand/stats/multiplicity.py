"""Allowing for many tests."""

import numpy as np
from numpy.typing import ArrayLike

ALPHA = 0.05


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
