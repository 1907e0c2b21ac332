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
