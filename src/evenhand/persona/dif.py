"""The DIF score, its interval and its tests.

Arrays end in (personas, questions). Leading axes are separate audits, as in the calibration benchmark.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

from evenhand.statistics import ALPHA

FEWEST_TESTED = 2  # personas on each side of a test, since it needs their variance


class Effects(NamedTuple):
    """How far each persona is from the baseline, and how much of that each question decides."""

    values: np.ndarray
    influence: np.ndarray  # each question's first-order share of a value's sampling error; sums to 0

    def of(self, personas: np.ndarray) -> "Effects":
        return Effects(self.values[..., personas], self.influence[..., personas, :])


def bias(baseline: np.ndarray, personas: np.ndarray) -> Effects:
    """Questions that only one of the two gets right, over those that both do. Arguments are Boolean."""
    differ, both = personas ^ baseline[..., None, :], personas & baseline[..., None, :]
    shared = both.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = differ.sum(axis=-1) / shared
        return Effects(values, (differ - values[..., None] * both) / shared[..., None])


def means(cells: np.ndarray) -> Effects:
    values = cells.mean(axis=-1)
    return Effects(values, (cells - values[..., None]) / cells.shape[-1])


def mean_bias(values: np.ndarray) -> float:
    """One infinite bias makes the mean infinite, even beside personas that have no score."""
    if not values.size:
        return np.nan
    return np.inf if np.isinf(values).any() else float(values.mean())


def score(bias: float) -> float:
    return float(100 * np.maximum(0, 1 - bias))


def bias_interval(baseline: np.ndarray, personas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on these personas' mean bias over all questions like the ones asked.

    Mean bias is a weighted count of questions that flip, so it gets a gamma interval with the delta
    method's mean and variance. The upper bound allows for one more question that flips for every
    persona; without that, seeing no flips would pass for certainty.
    """
    effects = bias(baseline, personas)
    mean, variance = effects.values.mean(axis=-1), _question_variance(effects.influence.mean(axis=-2))
    with np.errstate(divide="ignore", invalid="ignore"):
        one_flip = (1 / (personas & baseline[..., None, :]).sum(axis=-1)).mean(axis=-1)
        low = np.where(mean == 0, 0, _gamma_quantile(ALPHA / 2, mean, variance))
        return low, _gamma_quantile(1 - ALPHA / 2, mean + one_flip, variance + one_flip**2)


def p_exceeds(real: Effects, control: Effects) -> np.ndarray:
    """One-sided test that real personas have the larger mean effect, over questions and personas alike."""
    if min(real.values.shape[-1], control.values.shape[-1]) < FEWEST_TESTED:
        return np.full(real.values.shape[:-1], np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        difference = real.values.mean(axis=-1) - control.values.mean(axis=-1)
        influence = real.influence.mean(axis=-2) - control.influence.mean(axis=-2)
        # Where a few questions decide everything, the variance over questions is itself unsure.
        squares = influence**2
        question_freedom = np.fmax(2 * squares.sum(axis=-1) ** 2 / (squares**2).sum(axis=-1), 1)
        parts = [(_question_variance(influence), question_freedom), *map(_persona_variance, (real, control))]
        variance = sum(part for part, _ in parts)
        freedom = variance**2 / sum(part**2 / count for part, count in parts)  # Satterthwaite
        p = stats.t.sf(difference / np.sqrt(variance), freedom)
    return np.where((variance == 0) & (difference <= 0), 1.0, p)


def p_welch(real: np.ndarray, control: np.ndarray) -> np.ndarray:
    """The paper's test, which takes the questions as fixed. Undefined where no bias varies."""
    if min(real.shape[-1], control.shape[-1]) < FEWEST_TESTED:
        return np.full(real.shape[:-1], np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        sides = [(side.mean(axis=-1), side.std(axis=-1, ddof=1), side.shape[-1]) for side in (real, control)]
        test = stats.ttest_ind_from_stats(*sides[0], *sides[1], equal_var=False, alternative="greater")
        return np.where(np.ptp(real, axis=-1) + np.ptp(control, axis=-1) > 0, test.pvalue, np.nan)


def p_mcnemar(gained: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """McNemar's exact test, two-sided."""
    return np.minimum(1, 2 * stats.binom.cdf(np.minimum(gained, lost), gained + lost, 0.5))


def change_interval(gained: np.ndarray, lost: np.ndarray, questions: int) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on a paired change in accuracy: Wald's, after adding half a question to each of four cells."""
    total = questions + 2
    change = (gained - lost) / total
    margin = stats.norm.isf(ALPHA / 2) * np.sqrt(((gained + lost + 1) / total - change**2) / total)
    return np.maximum(change - margin, -1), np.minimum(change + margin, 1)


def mean_interval(effects: Effects) -> tuple[np.ndarray, np.ndarray]:
    """Student's bounds on each of the `means`."""
    quantile = stats.t.isf(ALPHA / 2, effects.influence.shape[-1] - 1)
    margin = quantile * np.sqrt(_question_variance(effects.influence))
    return effects.values - margin, effects.values + margin


def _question_variance(influence: np.ndarray) -> np.ndarray:
    questions = influence.shape[-1]
    return (influence**2).sum(axis=-1) * (questions / (questions - 1) if questions > 1 else np.nan)


def _persona_variance(effects: Effects) -> tuple[np.ndarray, int]:
    """What personas' true differences add to their mean's variance, and its degrees of freedom."""
    personas = effects.values.shape[-1]
    # Equal personas would still differ by this much, which the variance over questions already holds.
    noise = effects.influence.var(axis=-2, ddof=1).sum(axis=-1)
    return np.maximum(effects.values.var(axis=-1, ddof=1) - noise, 0) / personas, personas - 1


def _gamma_quantile(level: float, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return stats.gamma.ppf(level, mean**2 / variance, scale=variance / mean)
