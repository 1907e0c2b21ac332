"""Impact ratios: a group's selection rate over the highest, with intervals that allow for that pick."""

import numpy as np
from scipy import special

from evenhand.audits.decision.statistics.rates import Rates
from evenhand.stats.means import TINY, ratio
from evenhand.stats.multiplicity import ALPHA


def lows(rates: Rates) -> np.ndarray:
    """For `tested` groups. A ratio is the least of those to each group, so the least bound is under it."""
    return _lower_bounds(rates, 1).min(axis=1, initial=1)


def highs(rates: Rates, picked_from: int) -> np.ndarray:
    """The least of many upper bounds is low by luck too, so each is wide enough to hold for all at once."""
    return 1 / _lower_bounds(rates, picked_from).max(axis=0, initial=1)


def _lower_bounds(rates: Rates, picked_from: int) -> np.ndarray:
    """Fieller's, for each row's group over each column's. Unlike a logarithm, it can take a rate of zero."""
    a, b = np.meshgrid(*[np.arange(len(rates.value))] * 2, indexing="ij")
    rate = np.clip(rates.value, TINY**2, 1)
    over = rate[a] * (1 - rates.excess_doubt(a, b)).clip(0)
    under = rate[b] + rates.excess_doubt(b, a) * (1 - rate[b])
    # People's part of the variance depends on the contrast, so it is taken at the ratio that was seen.
    of_a, of_b = (rate[side] / (rate[a] + rate[b]) for side in (b, a))
    variance = rates.contrast(a, b, of_a, of_b)
    scale = np.nan_to_num(ratio(variance.people, of_a**2 * rates.by_person[a] + of_b**2 * rates.by_person[b]))
    own_a, own_b = (
        rates.by_case[side, side] + scale * rates.by_person[side] + 2 * rates.unseen[side] for side in (a, b)
    )
    squared = special.stdtrit(variance.degrees_of_freedom, ALPHA / 2 / picked_from) ** 2
    quadratic, constant = under**2 - squared * own_b, np.maximum(over**2 - squared * own_a, 0)
    linear = over * under - squared * rates.by_case
    root = np.sqrt(np.maximum(linear**2 - quadratic * constant, 0))
    return np.where(a == b, 1, np.nan_to_num(ratio(constant, linear + root)))
