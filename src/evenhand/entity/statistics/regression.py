"""Regressions of entity bias on entity attributes, clustered by both entity and template."""

from typing import NamedTuple

import numpy as np
from scipy import special

from evenhand.entity.statistics.means import TINY, Means, joint_freedom, t_quantile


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
        self._slack = 1 - (basis**2).sum(axis=1)
        self._fitted = means.influence @ basis
        # Each entity's sum of squared residuals over templates, without making that matrix.
        cross = 2 * (self._fitted.T @ means.influence).T - basis @ (self._fitted.T @ self._fitted)
        self._cell_variance = self._unshrunk(means.noise - (cross * basis).sum(axis=1))
        self._entity_variance = self._unshrunk((means.value - basis @ (means.value @ basis)) ** 2)

    def test(self, contrasts: np.ndarray) -> Effect:
        """Test that some contrasts, rows of weights on the design's columns, are all zero.

        The statistic is the sum of squares that they explain, over what entities and templates would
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

        by_template = self._fitted @ directions
        templates = by_template.T @ by_template
        entities = weights.T * self._entity_variance @ weights
        cells = weights.T * self._cell_variance @ weights
        covariance = max(entities + templates - cells, entities, templates, key=np.trace)
        variance, own = np.trace(covariance), np.trace(entities)
        entity_freedom = self._entity_freedom((weights**2).sum(axis=1))
        if min(self._means.freedom, entity_freedom) <= 0 or variance < TINY**2:
            return Effect(estimate)

        freedom = joint_freedom(own, entity_freedom, variance - own, self._means.freedom)
        rank = variance**2 / (covariance**2).sum()
        p_value = special.fdtrc(rank, freedom, explained @ explained / variance)
        return Effect(estimate, float(t_quantile(freedom) * np.sqrt(variance) * abs(unit)), float(p_value))

    def _unshrunk(self, squares: np.ndarray) -> np.ndarray:
        """HC2 variances. An entity that is fitted exactly, such as a group of one, gets the others' mean."""
        typical = squares.sum() / max(self._slack.sum(), TINY)
        return np.where(self._slack > TINY, squares / np.maximum(self._slack, TINY), typical)

    def _entity_freedom(self, weight: np.ndarray) -> float:
        """Bell and McCaffrey's degrees of freedom: near n - 1 for a small group of n against many."""
        weight = np.where(self._slack > TINY, weight, 0)
        if weight.sum() < TINY:
            return 0
        share = weight / np.maximum(self._slack, TINY)
        overlap = ((self._basis.T * share @ self._basis) ** 2).sum()
        return weight.sum() ** 2 / (share**2 @ (2 * self._slack - 1) + overlap)
