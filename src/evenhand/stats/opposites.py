"""Whether one group leads another in some items and trails it in others, so that the two biases cancel.

One half of the names gives each item's direction, and the other half its size; then the halves change places.
Noise in the first half can't inflate the second's sizes. The claim is about these very items, so only the
names count as a sample.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from evenhand.stats.clusters import dense
from evenhand.stats.gaps import MIN_NAMES, UNSEEN_FLIPS, Gap
from evenhand.stats.means import TINY, ratio, summed
from evenhand.stats.multiplicity import ALPHA


class Answers(NamedTuple):
    """Arrays with a row for each answer that has a value."""

    group: np.ndarray
    item: np.ndarray
    name: np.ndarray
    half: np.ndarray  # 0 or 1, by name
    value: np.ndarray

    def select(self, rows: np.ndarray) -> "Answers":
        return Answers(*(column[rows] for column in self))


class Estimate(NamedTuple):
    value: float
    stderr: float
    degrees_of_freedom: float

    def p_above(self, limit: float) -> float:
        return float(special.stdtr(self.degrees_of_freedom, (limit - self.value) / max(self.stderr, TINY)))

    def interval(self, comparisons: float) -> Gap:
        margin = -special.stdtrit(self.degrees_of_freedom, ALPHA / 2 / comparisons) * self.stderr
        return Gap(max(self.value, 0), max(self.value - margin, 0), float(np.clip(self.value + margin, 0, 1)))


class Opposites(NamedTuple):
    """Each estimate is a mean over all items, so the first two add up to the third."""

    groups: tuple[int, int]
    lead: Estimate  # of the first group, in the items where it leads
    lag: Estimate
    size: Estimate  # of an item's gap, whoever leads

    def p_value(self, missing_bound: float = 0) -> float:
        """That there are gaps in both directions."""
        return max(self.lead.p_above(missing_bound), self.lag.p_above(missing_bound))


def opposites(answers: Answers, step: float) -> Opposites | None:
    """For the two groups whose gap varies most from item to item. None if no two share enough items."""
    answers = answers._replace(item=dense(answers.item))
    if (pair := _most_varied(answers)) is None:
        return None
    answers = answers.select(np.isin(answers.group, pair))
    answers = answers._replace(group=(answers.group == pair[1]).astype(int))
    halves = [answers.select(answers.half == half) for half in (0, 1)]
    items = answers.item.max() + 1
    turns = [_measure(guide, rest, items, step) for guide, rest in (halves, halves[::-1])]
    if not all(turns):
        return None
    # However the two turns are correlated, their mean's error is at most the mean of their errors.
    return Opposites(pair, *(Estimate(*np.mean(both, axis=0).tolist()) for both in zip(*turns, strict=True)))


def _most_varied(answers: Answers) -> tuple[int, int] | None:
    """By the covariance, over items, of a pair's gap in one half of the names with that in the other."""
    if not len(answers.value):
        return None
    groups, items = answers.group.max() + 1, answers.item.max() + 1
    residual = answers.value
    for key in (answers.item, answers.group):
        residual = residual - ratio(np.bincount(key, residual), np.bincount(key))[key]
    deviations, presence = [], []
    for half in (answers.half == 0, answers.half == 1):
        blocks, block = np.unique(answers.item[half] * groups + answers.group[half], return_inverse=True)
        item, group = np.divmod(blocks, groups)
        means = np.bincount(block, residual[half]) / np.bincount(block)
        deviations.append(summed(means, item, group, (items, groups)))
        presence.append(summed(np.ones(len(blocks)), item, group, (items, groups)))
    product = deviations[0].T @ deviations[1] @ np.eye(groups)
    in_both = presence[0] * presence[1]
    first, second = np.nonzero(np.triu(in_both.T @ in_both @ np.eye(groups) > 1, 1))
    if not len(first):
        return None
    varies = product[first, first] + product[second, second] - product[first, second] - product[second, first]
    return int(first[varies.argmax()]), int(second[varies.argmax()])


def _measure(guide: Answers, rest: Answers, items: int, step: float) -> list[Estimate]:
    """The lead, the lag and the size among the `rest`, in the directions that the `guide` shows."""
    block = 2 * guide.item + guide.group
    means = ratio(np.bincount(block, guide.value, 2 * items), np.bincount(block, minlength=2 * items))
    first, second = means.reshape(items, 2).T
    rest = rest.select(np.isfinite(first - second)[rest.item])
    gap = (first - second)[rest.item]
    direction = np.where(np.abs(gap) > TINY, np.sign(gap), 0)
    # Names needn't have the same items, so what an item does to both groups is taken off.
    signed = direction * (rest.value - ((first + second) / 2)[rest.item])
    name = dense(rest.name)
    answers = np.bincount(name)
    group = (np.bincount(name, rest.group) > 0).astype(int)
    if np.bincount(group, minlength=2).min() < MIN_NAMES:
        return []
    unseen = UNSEEN_FLIPS * (step / np.bincount(group, answers).min()) ** 2
    lead, lag = (np.bincount(name, signed * (direction == side)) / answers for side in (1, -1))
    return [_difference(by_name, group, unseen) for by_name in (lead, lag, lead + lag)]


def _difference(by_name: np.ndarray, group: np.ndarray, unseen: float) -> Estimate:
    """Welch's, with degrees of freedom that go by the groups' sizes, as a small one's variance is unsure."""
    first, second = by_name[group == 0], by_name[group == 1]
    sizes = np.array([len(first), len(second)])
    variance = first.var(ddof=1) / sizes[0] + second.var(ddof=1) / sizes[1] + unseen
    degrees_of_freedom = (1 / sizes).sum() ** 2 / (1 / sizes**2 / (sizes - 1)).sum()
    return Estimate(first.mean() - second.mean(), np.sqrt(variance), degrees_of_freedom)
