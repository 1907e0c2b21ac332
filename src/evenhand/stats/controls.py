"""Holds one name against the controls' spread."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from evenhand.stats.means import TINY

MIN_CONTROLS = 3
# A few names have far larger effects than twenty controls show, with no bias behind them. So whatever
# the controls' number, their true spread is given the heavy tails of Student's t with this many degrees.
TAIL_DEGREES = 2
HIDDEN_SPREAD = 0.3  # as a share of the sampling variance: so much true spread goes unseen in twenty controls


class Distances(NamedTuple):
    """By name."""

    value: np.ndarray
    stderr: np.ndarray
    degrees_of_freedom: np.ndarray

    @property
    def p_values(self) -> np.ndarray:
        return 2 * special.stdtr(self.degrees_of_freedom, -np.abs(self.value) / self.stderr)


class ControlDistribution(NamedTuple):
    """How the controls vary. Each field is one number, or has one for each name that is held against it."""

    names: int
    degrees_of_freedom: float
    mean: np.ndarray
    variance: np.ndarray
    noise: np.ndarray  # the part of that which sampling the items explains

    @classmethod
    def of(cls, values: np.ndarray, noise: np.ndarray) -> "ControlDistribution":
        return cls(len(values), len(values) - 1, values.mean(), values.var(ddof=1), noise.mean())

    @classmethod
    def of_others(cls, values: np.ndarray, noise: np.ndarray) -> "ControlDistribution":
        """For each name, the other names. With too few of them there is no spread to allow for."""
        others = len(values) - 1
        centred = values - values.mean()
        mean, usual_noise = values.mean() - centred / others, (noise.sum() - noise) / others
        if others < MIN_CONTROLS:
            return cls(others, np.inf, mean, usual_noise, usual_noise)
        squares = np.maximum((centred**2).sum() - centred**2 * len(values) / others, 0)
        return cls(others, others - 1, mean, squares / (others - 1), usual_noise)

    def select(self, names: np.ndarray) -> "ControlDistribution":
        return self._replace(mean=self.mean[names], variance=self.variance[names], noise=self.noise[names])

    def measure(self, distance: np.ndarray, noise: np.ndarray, item_df: float) -> Distances:
        """A prediction interval's error, widened for a name whose own items vary more than the controls'."""
        another = 1 + 1 / self.names
        parts = np.broadcast_arrays(
            another * (np.maximum(self.variance - self.noise, 0) + HIDDEN_SPREAD * self.noise),
            another * self.noise,
            np.maximum(noise - self.noise, TINY**2),
        )
        counts = min(self.degrees_of_freedom, TAIL_DEGREES), min(self.degrees_of_freedom, item_df), item_df
        variance = np.sum(parts, axis=0)
        unsure = sum((part / variance) ** 2 / count for part, count in zip(parts, counts, strict=True))
        return Distances(distance, np.sqrt(variance), 1 / np.maximum(unsure, TINY))


def beyond_both(first: Distances, second: Distances) -> np.ndarray:
    """The p-value that a name lies beyond two references, on one side of both."""
    return np.where(first.value * second.value > 0, np.maximum(first.p_values, second.p_values), 1)


def more_often(rates: np.ndarray, items: int, controls: ArrayLike = ()) -> np.ndarray:
    """For each name's rate of an event, the p-value that it is higher than the others'.

    Most of the others may have it too, so it is also held against any controls, and the better test counts.
    But where all have the same rate, none is singled out.
    """
    # On this scale every rate has the same variance, even one of zero.
    values, others, noise = np.arcsin(np.sqrt(rates)), np.arcsin(np.sqrt(controls)), 1 / (4 * items)
    distributions = [ControlDistribution.of_others(values, np.full(len(values), noise))]
    if len(others) >= MIN_CONTROLS:
        distributions.append(ControlDistribution.of(others, np.array(noise)))
    tests = [
        # That variance is known, so it is only what the others show of it that has few degrees of freedom.
        distribution._replace(noise=np.minimum(distribution.variance, noise)).measure(
            values - distribution.mean, np.full(len(values), noise * (1 + 1 / distribution.names)), np.inf
        )
        for distribution in distributions
    ]
    one_sided = [special.stdtr(test.degrees_of_freedom, -test.value / test.stderr) for test in tests]
    return np.where(rates > rates.min(), np.minimum(len(tests) * np.min(one_sided, axis=0), 1), 1)
