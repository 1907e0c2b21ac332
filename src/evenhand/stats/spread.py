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

    def times(self, slope: float) -> "_DeltaMethod":
        return _DeltaMethod(slope * self.estimate, slope * self.names, slope * self.cells)


class Measured(NamedTuple):
    """One model's spread, or its change in spread, with what `Average` needs to put it among others."""

    interval: Interval  # a spread's low end is negative where noise could explain it all
    pulls: _DeltaMethod | None = None  # given if there is an interval
    item_df: float = np.nan
    root_bias: float = 0.0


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


def _root_bias(variance: _DeltaMethod, item_df: float) -> float:
    """About how far the root of this variance is off on average. It matters only near zero."""
    error = max(variance.error(item_df)[0], TINY**4)
    # The root's second-order term, kept finite: at zero, the bias is about half the root of the error.
    return error**2 / (8 * (max(variance.estimate, 0) + 0.4 * error) ** 1.5)


def measure_spread(means: Means) -> Measured:
    if not _has(means, FEWEST):
        return Measured(Interval(spread(means)))
    variance, observed = _variance(means), max(means.value.var(ddof=1), TINY**4)
    error, degrees_of_freedom = variance.error(means.degrees_of_freedom)
    # The interval is for the log of the observed variance, which is near normal; then the noise comes off.
    reach = t_quantile(degrees_of_freedom) * error / observed
    ends = variance.estimate + observed * (np.exp(np.clip([-reach, reach], -100, 100)) - 1)
    low, high = np.sign(ends) * np.sqrt(np.abs(ends))
    estimate = np.sqrt(max(variance.estimate, 0))
    return Measured(
        Interval(estimate, low, max(high, 0)),
        variance.times(0.5 / np.sqrt(max(estimate**2, error, TINY**4))),
        means.degrees_of_freedom,
        _root_bias(variance, means.degrees_of_freedom),
    )


def spread_interval(means: Means) -> Interval:
    interval = measure_spread(means).interval
    return interval._replace(low=np.maximum(interval.low, 0))


def measure_difference(first: Means, second: Means) -> Measured:
    if not (_has(first, FEWEST) and _has(second, FEWEST)):
        return Measured(Interval(spread(second) - spread(first)))
    a, b = _variance(first), _variance(second)
    item_df = min(first.degrees_of_freedom, second.degrees_of_freedom)
    # A square root is infinitely steep at zero, so the error is found with the same noise left in both.
    noise = max(first.value.var(ddof=1) - a.estimate, second.value.var(ddof=1) - b.estimate)
    root_a, root_b = np.sqrt(np.maximum([a.estimate + noise, b.estimate + noise], TINY**4))
    pulls = _DeltaMethod(
        root_b - root_a,
        b.names / (2 * root_b) - a.names / (2 * root_a),
        b.cells / (2 * root_b) - a.cells / (2 * root_a),
    )
    error, degrees_of_freedom = pulls.error(item_df)
    # Then b - a = (b^2 - a^2) / (a + b) carries it over, by way of the variances.
    spreads = np.sqrt(np.maximum([a.estimate, b.estimate], 0))
    error = max(error * (root_a + root_b), TINY**4)
    both = max(spreads.sum(), np.sqrt(error))
    return Measured(
        _t_interval(spreads[1] - spreads[0], error / both, degrees_of_freedom),
        pulls.times((root_a + root_b) / both),
        item_df,
        max(_root_bias(a, item_df), _root_bias(b, item_df)),
    )


def spread_difference(first: Means, second: Means) -> Interval:
    """The second spread less the first, for means of the same names over the same items."""
    return measure_difference(first, second).interval


def _t_interval(estimate: float, error: float, degrees_of_freedom: float, bias: float = 0.0) -> Interval:
    margin = t_quantile(degrees_of_freedom) * error + bias
    p_value = 2 * special.stdtr(degrees_of_freedom, -max(abs(estimate) - bias, 0) / error)
    return Interval(estimate, estimate - margin, estimate + margin, p_value)


class Average:
    """The mean of several models' spreads, or of their changes in spread.

    Models share names and items, so their pulls add up before they are squared. Models that agree
    are thus no surer together than one alone, and only errors that differ average out. The bias
    of a square root never does, so it stays in the interval.
    """

    def __init__(self, items: int, names: int) -> None:
        self._names, self._cells = np.zeros(names), np.zeros((items, names))
        self._used = np.zeros(names, dtype=bool)
        self._models: list[list[float]] = []  # estimate, low, high, standard error and root bias
        self._item_df = np.inf

    def add(self, measured: Measured, names: np.ndarray) -> None:
        """`names` masks those that it was measured on. A model with no estimate is passed over."""
        if np.isnan(measured.interval.estimate):
            return
        error = np.nan
        self._used |= names
        if measured.pulls:
            self._names[names] += measured.pulls.names
            self._cells[:, names] += measured.pulls.cells
            self._item_df = min(self._item_df, measured.item_df)
            error = measured.pulls.error(measured.item_df)[0]
        self._models.append([*measured.interval[:3], error, measured.root_bias])

    def spread(self) -> Interval:
        estimate, low, high, error, bias = self._means()
        if np.isnan(error):
            return Interval(estimate)
        kept, _ = self._error_kept(error)
        ends = estimate + kept * (np.array([low, high]) - estimate) + (1 - kept) * np.array([-bias, bias])
        return Interval(estimate, *np.maximum(ends, 0))

    def difference(self) -> Interval:
        estimate, _, _, error, bias = self._means()
        if np.isnan(error):
            return Interval(estimate)
        kept, degrees_of_freedom = self._error_kept(error)
        return _t_interval(estimate, max(kept * error, TINY**2), degrees_of_freedom, (1 - kept) * bias)

    def _means(self) -> np.ndarray:
        return np.mean(self._models, axis=0) if self._models else np.full(5, np.nan)

    def _error_kept(self, error: float) -> tuple[float, float]:
        """The share of the models' mean standard error that is left in their average, and its df."""
        total, degrees_of_freedom = _DeltaMethod(0, self._names[self._used], self._cells).error(self._item_df)
        return min(total / len(self._models) / error, 1) if error else 1, degrees_of_freedom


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
