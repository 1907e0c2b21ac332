"""Each name's mean over items, with what is needed to put an interval on anything made from it.

Every audit puts each *name* (an entity or a persona) into each *item* (a template or a question).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from evenhand.stats.multiplicity import tail

TINY = 1e-6  # a standard error under this is float32's rounding
MAX_DENSE = 100_000  # cells; a small sparse matrix is slow


@dataclass(frozen=True)
class Means:
    """Items are independent samples, and `influence` says how far each one moves each mean.

    For a plain mean of n cells, an item's influence is (its cell - the mean) / sqrt(n (n - 1)), so
    the squares add up to the usual squared standard error. Unlike that number, influences can be
    combined: the variance of `value @ weights` is the sum of squares of `influence @ weights`,
    however the names are correlated within an item.
    """

    value: np.ndarray  # by name; NaN for one with no cell
    influence: np.ndarray  # items by names
    seen: np.ndarray  # items by names: whether the cell has a value
    degrees_of_freedom: float  # of a variance over items

    @classmethod
    def of(cls, cells: np.ndarray) -> "Means":
        seen = np.isfinite(cells)
        count = seen.sum(axis=0)
        value = ratio(np.sum(cells, axis=0, where=seen), count)
        # A lone cell has no spread. In a pool, its own size stands in for one, which errs on the wide side.
        influence = np.where(seen, cells - np.where(count > 1, value, 0), 0)
        influence /= np.sqrt(np.maximum(count * (count - 1), 1))
        return cls(value, influence, seen, max(seen.any(axis=1).sum() - 1.0, 0.0))

    def clustered(self, cluster: np.ndarray) -> "Means":
        """With the items that share a `cluster` as one sample, whose influence is in the first one's row."""
        _, first, code = np.unique(cluster, return_index=True, return_inverse=True)
        members = sparse.csr_array(
            (np.ones(len(code)), (first[code], np.arange(len(code)))), (len(code), len(code))
        )
        cells, count = members @ self.seen, self.seen.sum(axis=0)
        # HC2, as in `of`. A name with one cluster has no spread, and its own size stands in for one.
        influence = (members @ self.influence) * np.sqrt(
            np.maximum(count - 1, 0) / np.maximum(count - cells, 1)
        )
        influence = np.where((cells == count) & (count > 0), self.value, influence)
        sizes = np.bincount(code, self.seen.any(axis=1))
        effective = sizes.sum() ** 2 / max((sizes**2).sum(), 1)  # Kish's number
        return Means(self.value, influence, self.seen, max(effective - 1, 0))

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.value)

    @cached_property
    def noise(self) -> np.ndarray:
        """The sampling variance of each mean."""
        return np.einsum("te,te->e", self.influence, self.influence)

    def select(self, names: np.ndarray) -> "Means":
        """Some names, by mask or position."""
        return Means(
            self.value[names], self.influence[:, names], self.seen[:, names], self.degrees_of_freedom
        )

    def tests(self) -> dict[str, np.ndarray]:
        """A t interval over items for each name, and its test against zero."""
        count = self.seen.sum(axis=0)
        degrees_of_freedom = np.minimum(self.degrees_of_freedom, count - 1)
        degrees_of_freedom = np.where(degrees_of_freedom > 0, degrees_of_freedom, np.nan)
        stderr = np.sqrt(self.noise)
        p_value = 2 * special.stdtr(degrees_of_freedom, -np.abs(self.value) / np.maximum(stderr, TINY))
        # With the same value in every item, t is infinite, but the signs alone can say only so much.
        p_value = np.where(stderr < TINY, np.maximum(p_value, 0.5 ** (count - 1.0)), p_value)
        margin = t_quantile(degrees_of_freedom) * stderr
        return {"low": self.value - margin, "high": self.value + margin, "p_value": p_value}


class RunningMean:
    """The mean of several vectors, each of which covers some of the names."""

    def __init__(self, names: int) -> None:
        self._total = np.zeros(names)
        self.count = np.zeros(names, dtype=int)

    def add(self, values: np.ndarray, columns: np.ndarray) -> None:
        self._total[columns] += np.nan_to_num(values)
        self.count[columns] += np.isfinite(values)

    def result(self) -> np.ndarray:
        return ratio(self._total, self.count)


class PooledMeans:
    """The mean of several conditions' means.

    Influences add up by item before they are squared, so an item that many conditions
    share still counts as one sample.
    """

    def __init__(self, items: int, names: int) -> None:
        self._value = RunningMean(names)
        self._influence = np.zeros((items, names))
        self._seen = np.zeros((items, names), dtype=bool)
        self._weight = np.zeros(items)
        self._free_weight = 0.0

    def add(self, means: Means, rows: np.ndarray, columns: np.ndarray) -> None:
        cells = np.ix_(rows, columns)
        self._value.add(means.value, columns)
        self._influence[cells] += means.influence
        self._seen[cells] |= means.seen
        if (used := means.seen.any(axis=1)).any():
            self._weight[rows] += used / used.sum()
            self._free_weight += means.degrees_of_freedom / used.sum()

    @property
    def conditions(self) -> np.ndarray:
        """How many gave each name a value."""
        return self._value.count

    def result(self) -> Means:
        # Satterthwaite's count of items: a short task weighs as much as a long one, yet says less.
        weight, degrees_of_freedom = self._weight, 0.0
        if self._free_weight:
            degrees_of_freedom = satterthwaite(weight**2, 1) * self._free_weight / weight.sum()
        influence = self._influence / np.maximum(self.conditions, 1)
        return Means(self._value.result(), influence, self._seen, degrees_of_freedom)


def ratio(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    """A quotient that is missing where the denominator isn't positive."""
    return numerator / np.where(np.greater(denominator, 0), denominator, np.nan)


def summed(values: np.ndarray, row: np.ndarray, column: np.ndarray, shape: tuple[int, int]) -> Any:
    """A matrix with each value added to its place. It is sparse unless it is small."""
    if shape[0] * shape[1] > MAX_DENSE:
        return sparse.csr_array((values, (row, column)), shape)
    return np.bincount(row * shape[1] + column, values, shape[0] * shape[1]).reshape(shape)


def t_quantile(degrees_of_freedom: np.ndarray | float) -> np.ndarray:
    """How many standard errors make half of a 95% interval."""
    return special.stdtrit(degrees_of_freedom, 1 - tail())


def satterthwaite(variances: ArrayLike, degrees_of_freedom: ArrayLike) -> float:
    """The degrees of freedom of a sum of variances: few, if one with few of its own outweighs the rest."""
    parts = np.asarray(variances, dtype=float)
    return float(ratio(parts.sum() ** 2, (parts**2 / np.asarray(degrees_of_freedom)).sum()))
