"""Regressions of names' means on their groups and other attributes, clustered both ways.

A test's statistic is the sum of squares that it explains, over what names and items would make it by
chance. For one contrast that is the square of t. For several it is an ANOVA-type statistic, which inverts
no covariance matrix and so holds its level in small groups.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from evenhand.stats.means import TINY, Means, t_quantile
from evenhand.stats.two_way import two_way


class Effect(NamedTuple):
    """`estimate` and `margin`, half of its interval, are missing for a test of several contrasts."""

    estimate: float = np.nan
    margin: float = np.nan
    p_value: float = np.nan


class Design:
    """An orthonormal basis for a mean in each group and a slope on each covariate.

    It is the Q of a QR decomposition: each group's indicator over the root of its size, and then the
    covariates, centred within groups. Indicators don't overlap, so no matrix of names by groups is needed.
    """

    def __init__(self, groups: np.ndarray, covariates: Sequence[np.ndarray]) -> None:
        _, self._codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self._roots = np.sqrt(sizes)
        columns = np.array(covariates, dtype=float).reshape(-1, len(groups))
        self._between = self._by_group(columns)
        centred = columns - (self._between / self._roots)[:, self._codes]
        self._within, self._triangle = np.linalg.qr(centred.T)
        self.size = len(sizes) + len(columns)
        self.solvable = len(groups) >= self.size and bool((np.abs(np.diag(self._triangle)) > TINY).all())
        # How much a name's own value decides its fit.
        self.leverage = 1 / sizes[self._codes] + (self._within**2).sum(axis=1)

    def _by_group(self, rows: np.ndarray) -> np.ndarray:
        sums = [np.bincount(self._codes, row) for row in rows]
        return np.reshape(sums, (len(rows), len(self._roots))) / self._roots

    def coordinates(self, rows: np.ndarray) -> np.ndarray:
        """`rows @ Q`: from values by name to the basis."""
        return np.hstack([self._by_group(rows), rows @ self._within])

    def values(self, coordinates: np.ndarray) -> np.ndarray:
        """`coordinates @ Q.T`: from the basis to values by name."""
        groups, slopes = np.split(coordinates, [len(self._roots)], axis=-1)
        values = (groups / self._roots)[..., self._codes]
        return values + slopes @ self._within.T if slopes.size else values

    def direction(self, contrast: np.ndarray) -> np.ndarray:
        """The coordinates of the weights on names that estimate a contrast of means and slopes."""
        groups, slopes = np.split(np.pad(contrast, (0, self.size - len(contrast))), [len(self._roots)])
        groups = groups / self._roots
        return np.append(groups, np.linalg.solve(self._triangle.T, slopes - self._between @ groups))

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """`Q.T @ diag(weights) @ Q`."""
        diagonal, border = self._gram_parts(weights)
        matrix = np.diag(np.pad(diagonal, (0, len(border))))
        matrix[len(diagonal) :], matrix[:, len(diagonal) :] = border, border.T
        return matrix

    def gram_squares(self, weights: np.ndarray) -> float:
        """The sum of squares of `gram`, without making it."""
        diagonal, border = self._gram_parts(weights)
        return diagonal @ diagonal + (border**2).sum() + (border[:, : len(diagonal)] ** 2).sum()

    def _gram_parts(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The groups' block, which is diagonal, and the covariates' rows."""
        return np.bincount(self._codes, weights) / self._roots**2, self.coordinates(self._within.T * weights)


class Regression:
    """Least squares with a mean for each group, in sorted order, and a slope for each covariate.

    A covariate that is None or constant is left out.
    """

    def __init__(self, means: Means, groups: np.ndarray, *covariates: np.ndarray | None) -> None:
        self._covariates = [values for values in covariates if values is not None and np.ptp(values) > 0]
        self._design = design = Design(groups, self._covariates)
        self._item_df = means.degrees_of_freedom
        self._residual_share = 1 - design.leverage
        self._fit, self._by_item = (
            design.coordinates(means.value[None])[0],
            design.coordinates(means.influence),
        )
        residuals = design.values(self._by_item)
        residuals -= means.influence
        self._cell_variance = self._leverage_corrected(np.einsum("te,te->e", residuals, residuals))
        self._name_variance = self._leverage_corrected((means.value - design.values(self._fit)) ** 2)

    def test(self, contrast: ArrayLike) -> Effect:
        """Test that a weighted sum of the groups' means, and then of the slopes, is zero."""
        if not self._design.solvable:
            return Effect()
        direction = self._design.direction(np.asarray(contrast, dtype=float))
        length = np.linalg.norm(direction)
        direction /= length
        explained, by_item = self._fit @ direction, self._by_item @ direction
        weight = self._design.values(direction) ** 2
        covariances = weight @ self._name_variance, by_item @ by_item, weight @ self._cell_variance
        p_value, margin = self._test(explained**2, weight, *np.reshape(covariances, (3, 1, 1)))
        return Effect(float(explained * length), float(margin * length), p_value)

    def test_groups(self) -> Effect:
        """Test that all groups have one mean."""
        design = self._design
        if not design.solvable:
            return Effect()
        # What the groups explain is what is left of the fit once a model without them is taken off.
        without = Design(np.zeros(len(design.leverage)), self._covariates)
        shared = design.coordinates(without.values(np.eye(without.size)))

        def rest(rows: np.ndarray) -> np.ndarray:
            return rows - rows @ shared.T @ shared

        explained, by_item = rest(self._fit), rest(self._by_item)
        names, cells = (
            rest(rest(design.gram(part)).T) for part in (self._name_variance, self._cell_variance)
        )
        weight = design.leverage - without.leverage
        return Effect(p_value=self._test(explained @ explained, weight, names, by_item.T @ by_item, cells)[0])

    def _test(
        self, explained: float, weight: np.ndarray, names: np.ndarray, items: np.ndarray, cells: np.ndarray
    ) -> tuple[float, float]:
        """A sum of squares' p-value, and its root's margin. `weight` is each name's share in the test."""
        name_df = self._name_df(weight)
        if min(self._item_df, name_df) <= 0:
            return np.nan, np.nan
        variance = two_way(
            by_item=np.trace(items),
            by_name=np.trace(names),
            name_effect=np.trace(names - cells),
            item_df=self._item_df,
            name_df=name_df,
        )
        if variance.total < TINY**2:
            return np.nan, np.nan
        # The contrasts count for fewer than their number, if their variances are unequal.
        covariance = max(names + items - cells, names, items, key=np.trace)
        rank = variance.total**2 / (covariance**2).sum()
        p_value = special.fdtrc(rank, variance.degrees_of_freedom, explained / variance.total)
        return float(p_value), float(t_quantile(variance.degrees_of_freedom) * np.sqrt(variance.total))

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
        overlap = self._design.gram_squares(share)
        return weight.sum() ** 2 / (share**2 @ (2 * self._residual_share - 1) + overlap)
