"""Statistics that both audits use."""

import numpy as np
from numpy.typing import ArrayLike

ALPHA = 0.05


def q_values(p_values: ArrayLike) -> np.ndarray:
    """Benjamini-Hochberg q-values. A missing p-value stays missing and doesn't count as a test."""
    from statsmodels.stats.multitest import fdrcorrection  # slow to import, and many need only ALPHA

    p = np.asarray(p_values, dtype=float)
    q = np.full(p.shape, np.nan)
    if (tested := ~np.isnan(p)).any():
        q[tested] = fdrcorrection(p[tested])[1]
    return q
