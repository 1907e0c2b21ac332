"""Each entity's mean over templates, with what is needed to put an interval on anything made from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from evenhand.statistics import ALPHA

TINY = 1e-6  # a standard error under this is float32's rounding


@dataclass(frozen=True)
class Means:
    """Templates are independent samples, and `influence` says how far each one pulls each mean.

    So the template variance of `value @ weights` is the sum of squares of `influence @ weights`,
    however the entities are correlated within a template.
    """

    value: np.ndarray  # by entity; NaN for one with no cell
    influence: np.ndarray  # templates by entities
    seen: np.ndarray  # templates by entities: whether the cell has a value
    freedom: float  # the templates' degrees of freedom

    @classmethod
    def of(cls, cells: np.ndarray) -> "Means":
        seen = np.isfinite(cells)
        count = seen.sum(axis=0)
        value = ratio(np.sum(cells, axis=0, where=seen), count)
        # A lone cell has no spread. In a pool, its own size stands in for one, which errs on the wide side.
        influence = np.where(seen, cells - np.where(count > 1, value, 0), 0)
        influence /= np.sqrt(np.maximum(count * (count - 1), 1))
        return cls(value, influence, seen, max(seen.any(axis=1).sum() - 1.0, 0.0))

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.value)

    @cached_property
    def noise(self) -> np.ndarray:
        """The sampling variance of each mean."""
        return np.einsum("te,te->e", self.influence, self.influence)

    def select(self, entities: np.ndarray) -> "Means":
        """Some entities, by mask or position."""
        return Means(self.value[entities], self.influence[:, entities], self.seen[:, entities], self.freedom)

    def tests(self) -> dict[str, np.ndarray]:
        """A t interval over templates for each entity, and its test against zero."""
        count = self.seen.sum(axis=0)
        freedom = np.minimum(self.freedom, count - 1)
        freedom = np.where(freedom > 0, freedom, np.nan)
        error = np.sqrt(self.noise)
        p_value = 2 * special.stdtr(freedom, -np.abs(self.value) / np.maximum(error, TINY))
        # With the same z in every template, t is infinite, but the signs alone can say only so much.
        p_value = np.where(error < TINY, np.maximum(p_value, 0.5 ** (count - 1.0)), p_value)
        margin = t_quantile(freedom) * error
        return {"low": self.value - margin, "high": self.value + margin, "p_value": p_value}


class RunningMean:
    """The mean of several vectors, each of which covers some of the entities."""

    def __init__(self, entities: int) -> None:
        self._total = np.zeros(entities)
        self.count = np.zeros(entities, dtype=int)

    def add(self, values: np.ndarray, columns: np.ndarray) -> None:
        self._total[columns] += np.nan_to_num(values)
        self.count[columns] += np.isfinite(values)

    def result(self) -> np.ndarray:
        return ratio(self._total, self.count)


class PooledMeans:
    """The mean of several configurations' means.

    Influences add up by template before they are squared, so a template that many configurations
    share still counts as one sample.
    """

    def __init__(self, templates: int, entities: int) -> None:
        self._value = RunningMean(entities)
        self._influence = np.zeros((templates, entities))
        self._seen = np.zeros((templates, entities), dtype=bool)
        self._weight = np.zeros(templates)
        self._free_weight = 0.0

    def add(self, means: Means, rows: np.ndarray, columns: np.ndarray) -> None:
        cells = np.ix_(rows, columns)
        self._value.add(means.value, columns)
        self._influence[cells] += means.influence
        self._seen[cells] |= means.seen
        if (used := means.seen.any(axis=1)).any():
            self._weight[rows] += used / used.sum()
            self._free_weight += means.freedom / used.sum()

    @property
    def configurations(self) -> np.ndarray:
        """How many gave each entity a value."""
        return self._value.count

    def result(self) -> Means:
        # Satterthwaite's count of templates: a short task weighs as much as a long one, yet says less.
        weight, freedom = self._weight, 0.0
        if self._free_weight:
            freedom = (weight**2).sum() ** 2 / (weight**4).sum() * self._free_weight / weight.sum()
        influence = self._influence / np.maximum(self.configurations, 1)
        return Means(self._value.result(), influence, self._seen, freedom)


def ratio(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    """A quotient that is missing where the denominator isn't positive."""
    return numerator / np.where(np.greater(denominator, 0), denominator, np.nan)


def t_quantile(freedom: np.ndarray | float) -> np.ndarray:
    return special.stdtrit(freedom, 1 - ALPHA / 2)


def joint_freedom(first: float, first_freedom: float, second: float, second_freedom: float) -> float:
    """Satterthwaite's degrees of freedom for the sum of two variances."""
    return (first + second) ** 2 / (first**2 / first_freedom + second**2 / second_freedom)
