"""The DIF score, its interval and its tests. Arrays of right answers are personas by questions.

They may have a third axis, of wordings. All wordings ask the same questions, so they are averaged within each
question first, and a question counts as one sample however many there are.
"""

import numpy as np
from scipy import special, stats

from evenhand.stats.controls import TAIL_DEGREES
from evenhand.stats.gaps import Differences, Steps
from evenhand.stats.means import Means, ratio, satterthwaite
from evenhand.stats.multiplicity import tail

MIN_TESTED = 2  # personas on each side of a test, since it needs their variance


def by_question(cells: np.ndarray) -> np.ndarray:
    """Each persona's mean over the wordings that have a value, for each question."""
    cells = np.atleast_3d(cells)
    if cells.dtype.kind != "f":
        return cells.mean(axis=2)
    return ratio(np.nansum(cells, axis=2), np.isfinite(cells).sum(axis=2))


def changes(outcome: np.ndarray) -> np.ndarray:
    """For each persona and question, how far its outcome lies above the first persona's."""
    rates = by_question(outcome)
    return rates - rates[0]


def bias(baseline: np.ndarray, personas: np.ndarray) -> Means:
    """Questions that only one of the two gets right, over those that both do.

    That is a ratio of sums, so by the delta method a question moves it by (differs - bias x both) / shared.
    """
    differ, both = by_question(personas ^ baseline).T, by_question(personas & baseline).T
    questions = len(baseline)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = differ.sum(axis=0) / both.sum(axis=0)
        influence = (differ - value * both) / both.sum(axis=0) * np.sqrt(np.divide(questions, questions - 1))
    return Means(value, influence, np.ones(both.shape, bool), questions - 1)


def mean_bias(values: np.ndarray) -> float:
    """One infinite bias makes the mean infinite, even beside personas that have no score."""
    if not values.size:
        return np.nan
    return np.inf if np.isinf(values).any() else float(values.mean())


def score(bias: float) -> float:
    return float(100 * np.maximum(0, 1 - bias))


def bias_interval(baseline: np.ndarray, personas: np.ndarray) -> tuple[float, float]:
    """Bounds on these personas' mean bias over all questions like the ones asked.

    Mean bias is a weighted count of questions that flip, so it gets a gamma interval with the delta
    method's mean and variance. The upper bound allows for one more question that flips for every
    persona; without that, seeing no flips would pass for certainty.
    """
    biases = bias(baseline, personas)
    mean, variance = biases.value.mean(), (biases.influence.mean(axis=1) ** 2).sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        one_flip = (1 / by_question(personas & baseline).sum(axis=1)).mean()
        low = 0.0 if mean == 0 else _gamma_quantile(tail(), mean, variance)
        return low, _gamma_quantile(1 - tail(), mean + one_flip, variance + one_flip**2)


def excess(real: Means, control: Means, category: bool = False) -> tuple[float, float, float]:
    """Real personas' mean less the controls', with its standard error and degrees of freedom.

    The difference would change with other questions, other real personas or other controls, so its
    variance is the sum of those three. A category's few personas may agree by luck, so they are taken
    to vary at least as the controls do.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = (real.influence.mean(axis=1) - control.influence.mean(axis=1)) ** 2
        variances = np.array([squares.sum(), _persona_variance(real), _persona_variance(control)])
        # Where a few questions decide everything, the variance over questions is itself unsure.
        counts = [np.fmax(satterthwaite(squares, 2), 1), len(real.value) - 1, len(control.value) - 1]
        if category and (as_controls := variances[2] * len(control.value) / len(real.value)) > variances[1]:
            variances[1], counts[1] = as_controls, max(counts[1], TAIL_DEGREES)
        difference = real.value.mean() - control.value.mean()
        return difference, np.sqrt(variances.sum()), satterthwaite(variances, counts)


def p_exceeds(real: Means, control: Means, category: bool = False) -> float:
    """One-sided t-test that real personas have the larger mean, over questions and personas alike."""
    if min(len(real.value), len(control.value)) < MIN_TESTED or not real.degrees_of_freedom:
        return np.nan
    difference, stderr, degrees_of_freedom = excess(real, control, category)
    if stderr == 0:
        return 1.0 if difference <= 0 else np.nan
    return float(special.stdtr(degrees_of_freedom, -difference / stderr))


def p_welch(real: np.ndarray, control: np.ndarray) -> float:
    """The paper's test, which takes the questions as fixed. Undefined where no bias varies."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if min(len(real), len(control)) < MIN_TESTED or not np.ptp(real) + np.ptp(control) > 0:
            return np.nan
        sides = [(side.mean(), side.std(ddof=1), len(side)) for side in (real, control)]
        return stats.ttest_ind_from_stats(*sides[0], *sides[1], equal_var=False, alternative="greater").pvalue


def gained_and_lost(right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each persona, against the first."""
    return per_wording(right & ~right[0]), per_wording(~right & right[0])


def per_wording(cells: np.ndarray) -> np.ndarray:
    """Each persona's count of questions: a whole number in one wording, and the mean over several."""
    counts = np.atleast_3d(cells).sum(axis=1)
    return counts[:, 0] if counts.shape[1] == 1 else counts.mean(axis=1)


def p_mcnemar(gained: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """McNemar's exact test, two-sided."""
    return np.minimum(1, 2 * stats.binom.cdf(np.minimum(gained, lost), gained + lost, 0.5))


def p_paired(outcome: np.ndarray) -> np.ndarray:
    """For each persona against the first: the exact sign-flip test, which is McNemar's in one wording.

    A coin decides the sign of each question's net change over all wordings, so they flip together.
    """
    counts = np.atleast_3d(outcome)
    if counts.shape[2] == 1:
        return p_mcnemar(*gained_and_lost(outcome))
    counts = counts.sum(axis=2)
    return np.array([_p_sign_flip(net) for net in counts - counts[0]])


def _p_sign_flip(net: np.ndarray) -> float:
    lesser = min(net[net > 0].sum(), -net[net < 0].sum())
    chances = np.ones(1)  # of each total of the gains, up to that
    for size, questions in zip(*np.unique(np.abs(net[net != 0]), return_counts=True), strict=True):
        heads, totals = np.arange(min(questions, lesser // size) + 1), np.zeros(lesser + 1)
        ways = special.gammaln(questions + 1) - special.gammaln([heads + 1, questions - heads + 1]).sum(
            axis=0
        )
        totals[size * heads] = np.exp(ways - questions * np.log(2))
        chances = np.convolve(chances, totals)[: lesser + 1]
    return min(1, 2 * chances.sum())


def change_interval(right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each persona's own interval for its change in accuracy, as a verdict's figure has it."""
    net = Means.of(changes(right).T)
    low, high = Differences.of(net, [""] * len(right), "", Steps(answer=1)).bounds()
    return low, high


def _persona_variance(side: Means) -> float:
    """What personas' true differences add to their mean's variance."""
    # Equal personas would still differ by this much, which the variance over questions already holds.
    noise = side.influence.var(axis=1, ddof=1).sum() * side.degrees_of_freedom / (side.degrees_of_freedom + 1)
    return np.maximum(side.value.var(ddof=1) - noise, 0) / len(side.value)


def _gamma_quantile(level: float, mean: float, variance: float) -> float:
    return float(special.gammaincinv(mean**2 / variance, level) * variance / mean)
