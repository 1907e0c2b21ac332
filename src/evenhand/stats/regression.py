"""Regressions of names' means on their attributes, such as their groups, clustered both ways.

A gap between two groups would change with other names, and with other items. Each source has a variance,
and both include the noise of single cells, which must count once:

    variance = V(names) + V(items) - V(cells), and never below either of the first two
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from evenhand.stats.means import TINY, Means, satterthwaite, t_quantile


class Effect(NamedTuple):
    """`estimate` and `margin`, half of its interval, are missing for a test of several contrasts."""

    estimate: float = np.nan
    margin: float = np.nan
    p_value: float = np.nan


class Regression:
    """Least squares on `design`, which must span an intercept, and on a covariate if there is one."""

    def __init__(self, means: Means, design: np.ndarray, covariate: np.ndarray | None = None) -> None:
        if covariate is not None and np.ptp(covariate) > 0:
            design = np.column_stack([design, covariate])
        basis, self._triangle = np.linalg.qr(design)
        self._means, self._basis = means, basis
        self._solvable = len(design) >= design.shape[1] and np.abs(np.diag(self._triangle)).min() > TINY
        # A name's leverage is how much its own mean decides its fit. Its residual keeps only the rest.
        self._residual_share = 1 - (basis**2).sum(axis=1)
        self._fitted = means.influence @ basis
        # Each name's sum of squared residuals over items, without making that matrix.
        cross = 2 * (self._fitted.T @ means.influence).T - basis @ (self._fitted.T @ self._fitted)
        self._cell_variance = self._leverage_corrected(means.noise - (cross * basis).sum(axis=1))
        self._name_variance = self._leverage_corrected((means.value - basis @ (means.value @ basis)) ** 2)

    def test(self, contrasts: np.ndarray) -> Effect:
        """Test that some contrasts, rows of weights on the design's columns, are all zero.

        The statistic is the sum of squares that they explain, over what names and items would
        make it by chance. For one contrast that is the square of t. For several it is an ANOVA-type
        statistic, which inverts no covariance matrix and so holds its level in small groups.
        """
        if not self._solvable:
            return Effect()
        contrasts = np.atleast_2d(contrasts)
        padded = np.pad(contrasts, [(0, 0), (0, len(self._triangle) - contrasts.shape[1])])
        directions, lengths = np.linalg.qr(np.linalg.solve(self._triangle.T, padded.T))
        weights = self._basis @ directions
        explained = self._means.value @ weights
        unit = lengths[0, 0] if len(contrasts) == 1 else np.nan
        estimate = float(explained[0] * unit)

        by_item = self._fitted @ directions
        items = by_item.T @ by_item
        names = weights.T * self._name_variance @ weights
        cells = weights.T * self._cell_variance @ weights
        covariance = max(names + items - cells, names, items, key=np.trace)
        variance, own = np.trace(covariance), np.trace(names)
        name_df = self._name_df((weights**2).sum(axis=1))
        if min(self._means.degrees_of_freedom, name_df) <= 0 or variance < TINY**2:
            return Effect(estimate)

        degrees_of_freedom = satterthwaite([own, variance - own], [name_df, self._means.degrees_of_freedom])
        # The contrasts count for fewer than their number, if their variances are unequal.
        rank = variance**2 / (covariance**2).sum()
        p_value = special.fdtrc(rank, degrees_of_freedom, explained @ explained / variance)
        return Effect(
            estimate, float(t_quantile(degrees_of_freedom) * np.sqrt(variance) * abs(unit)), float(p_value)
        )

    def _leverage_corrected(self, squares: np.ndarray) -> np.ndarray:
        """HC2: squared residuals over 1 - leverage. A name fitted exactly gets the others' mean."""
        typical = squares.sum() / max(self._residual_share.sum(), TINY)
        return np.where(
            self._residual_share > TINY, squares / np.maximum(self._residual_share, TINY), typical
        )

    def _name_df(self, weight: np.ndarray) -> float:
        """Bell and McCaffrey's degrees of freedom: near n - 1 for a small group of n against many."""
        weight = np.where(self._residual_share > TINY, weight, 0)
        if weight.sum() < TINY:
            return 0
        share = weight / np.maximum(self._residual_share, TINY)
        overlap = ((self._basis.T * share @ self._basis) ** 2).sum()
        return weight.sum() ** 2 / (share**2 @ (2 * self._residual_share - 1) + overlap)
