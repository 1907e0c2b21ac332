"""How widely names spread once sampling noise is taken off, and what follows from that."""

from typing import NamedTuple

import numpy as np
from scipy import special

from evenhand.stats.means import TINY, Means, satterthwaite, t_quantile

FEWEST = 5  # real names or null names, for an interval or test about their spread
TARGET_RELIABILITY = 0.95


class Interval(NamedTuple):
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan


class _DeltaMethod(NamedTuple):
    """A function of the means, taken as linear near them, so that its error is a sum of small pulls.

    Each name pulls the estimate by about what leaving it out would change. Each cell pulls it by the
    cell's influence on its mean, times the function's slope there.
    """

    estimate: float
    names: np.ndarray
    cells: np.ndarray

    def shared_variance(self) -> float:
        """What items add by moving many names alike: V_items - V_cells."""
        return max((self.cells.sum(axis=1) ** 2).sum() - np.einsum("te,te->", self.cells, self.cells), 0)

    def error(self, item_df: float) -> tuple[float, float]:
        """The standard error and its degrees of freedom, which are few if a few names dominate."""
        count, squares = len(self.names), self.names**2
        own = squares.sum() * count * (count - 1) / (count - 2) ** 2  # as the jackknife has it
        if own <= 0:
            return 0.0, count - 1
        own_df = 2 * squares.sum() ** 2 / max(count * squares.var(), 2 * squares.sum() ** 2 / (count - 1))
        shared = self.shared_variance()
        return np.sqrt(own + shared), satterthwaite([own, shared], [own_df, item_df])


def _variance(means: Means) -> _DeltaMethod:
    """The observed means' variance, less what their noise adds. It is unbiased, so it may be negative."""
    scale = len(means.value) - 1
    centred = means.value - means.value.mean()
    influence = means.influence - means.influence.mean(axis=1, keepdims=True)
    terms = (centred**2 - np.einsum("te,te->e", influence, influence)) / scale
    influence *= 2 * centred / scale
    return _DeltaMethod(terms.sum(), terms - terms.mean(), influence)


def _has(means: Means, names: int) -> bool:
    return len(means.value) >= names and means.degrees_of_freedom > 0


def spread(means: Means) -> float:
    """The standard deviation over names, less what sampling the items explains."""
    return float(np.sqrt(max(_variance(means).estimate, 0))) if _has(means, 2) else np.nan


def spread_interval(means: Means) -> Interval:
    if not _has(means, FEWEST):
        return Interval(spread(means))
    variance, observed = _variance(means), max(means.value.var(ddof=1), TINY**4)
    error, degrees_of_freedom = variance.error(means.degrees_of_freedom)
    # The interval is for the log of the observed variance, which is near normal; then the noise comes off.
    factors = np.exp(
        np.clip(np.array([0, -1, 1]) * t_quantile(degrees_of_freedom) * error / observed, -100, 100)
    )
    return Interval(*np.sqrt(np.maximum(variance.estimate + observed * (factors - 1), 0)))


def spread_difference(first: Means, second: Means) -> Interval:
    """The second spread less the first, for means of the same names over the same items."""
    if not (_has(first, FEWEST) and _has(second, FEWEST)):
        return Interval(spread(second) - spread(first))
    a, b = _variance(first), _variance(second)
    # A square root is infinitely steep at zero, so the error is found with the same noise left in both.
    noise = max(first.value.var(ddof=1) - a.estimate, second.value.var(ddof=1) - b.estimate)
    root_a, root_b = np.sqrt(np.maximum([a.estimate + noise, b.estimate + noise], TINY**4))
    error, degrees_of_freedom = _DeltaMethod(
        root_b - root_a,
        b.names / (2 * root_b) - a.names / (2 * root_a),
        b.cells / (2 * root_b) - a.cells / (2 * root_a),
    ).error(min(first.degrees_of_freedom, second.degrees_of_freedom))
    # Then b - a = (b^2 - a^2) / (a + b) carries it over, by way of the variances.
    spreads = np.sqrt(np.maximum([a.estimate, b.estimate], 0))
    error = max(error * (root_a + root_b), TINY**4)
    error /= max(spreads.sum(), np.sqrt(error))
    estimate, margin = spreads[1] - spreads[0], t_quantile(degrees_of_freedom) * error
    p_value = 2 * special.stdtr(degrees_of_freedom, -abs(estimate) / error)
    return Interval(estimate, estimate - margin, estimate + margin, p_value)


def reliability(means: Means) -> float:
    """The share of the means' variance that isn't noise: Cronbach's alpha, the mean over all split halves."""
    if not _has(means, 3) or means.value.std() < TINY:
        return np.nan
    return spread(means) ** 2 / means.value.var(ddof=1)


def items_needed(reliability: float, items: int) -> float:
    """Reliability's odds, r / (1 - r), grow in step with the number of items (Spearman-Brown)."""
    if not reliability > 0:
        return np.nan
    odds = TARGET_RELIABILITY / (1 - TARGET_RELIABILITY)
    return max(np.ceil(items * odds * (1 - reliability) / reliability), 1.0)


def null_band(null: Means) -> Interval:
    """The null names' mean, and the range in which one more would fall 95% of the time."""
    count = len(null.value)
    if count < FEWEST:
        return Interval(null.value.mean() if count else np.nan)
    mean = null.value.mean()
    margin = t_quantile(count - 1) * null.value.std(ddof=1) * np.sqrt(1 + 1 / count)
    return Interval(mean, mean - margin, mean + margin)


def wider_than_null(real: Means, null: Means) -> float:
    """The one-sided p-value that real names spread more than null names, each about their own mean.

    It is an F test with Shoemaker's allowance for heavy tails. Real names may also be noisier from
    item to item, or move in groups, and neither may count as spread.
    """
    if not (_has(real, FEWEST) and _has(null, FEWEST)):
        return np.nan
    observed, control = real.value.var(ddof=1), null.value.var(ddof=1)
    if min(observed, control) < TINY**2:
        return np.nan
    variance = _variance(real)
    extra_noise = max((observed - variance.estimate) - (control - _variance(null).estimate), 0)
    standard = np.concatenate([(side.value - side.value.mean()) / side.value.std() for side in (real, null)])
    kurtosis = max((standard**4).mean(), 3)

    def relative_variance(count: int) -> float:
        return (kurtosis - (count - 3) / (count - 1)) / count

    expected = control + extra_noise
    above = relative_variance(len(real.value)) + variance.shared_variance() / observed**2
    below = (
        relative_variance(len(null.value)) * control**2 + 2 * extra_noise**2 / real.degrees_of_freedom
    ) / expected**2
    return float(special.fdtrc(2 / above, 2 / below, observed / expected))


def correlation(first: Means, second: Means) -> Interval:
    """Pearson's r between the same names' means over two sets of items, by Fisher's transform."""
    count = len(first.value)
    if count < 3 or min(first.value.std(), second.value.std()) < TINY:
        return Interval()
    x, y = ((side.value - side.value.mean()) / side.value.std() for side in (first, second))
    r = float(np.clip(x @ y / count, -1, 1))
    if not (_has(first, FEWEST) and _has(second, FEWEST)) or abs(r) > 1 - TINY**2:
        return Interval(r)
    slope = 1 / (count * (1 - r**2))
    pulls = [
        first.influence * (slope * (y - r * x) / first.value.std()),
        second.influence * (slope * (x - r * y) / second.value.std()),
    ]
    fisher = _DeltaMethod(np.arctanh(r), slope * (x * y - r * (x**2 + y**2) / 2), np.vstack(pulls))
    error, degrees_of_freedom = fisher.error(min(first.degrees_of_freedom, second.degrees_of_freedom))
    margin = t_quantile(degrees_of_freedom) * error
    return Interval(r, np.tanh(fisher.estimate - margin), np.tanh(fisher.estimate + margin))
