"""The largest of many noisy differences, its rise from one model to another, and what would settle it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from evenhand.stats.means import TINY, Means, ratio
from evenhand.stats.multiplicity import ALPHA

AVERAGE = "the average"  # the second side, where a name or group is held against all
FEWEST_NAMES = 2  # in a group, for its variance
# Counted answers may show no variance by luck. With this many more flips allowed for, no flip in n
# answers gives a bound of about 3.8 / n, as the exact binomial interval does.
UNSEEN_FLIPS = 3.84
LIKELY = 0.8  # the chance with which a larger audit is to settle a gate
GROWTHS = np.geomspace(1.2, 1000, 40)
MOST_FORECAST = 500  # differences; those with lower bounds than these hardly matter


class Gap(NamedTuple):
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan

    def negated(self) -> "Gap":
        return Gap(-self.estimate, -self.high, -self.low)


class Growth(NamedTuple):
    """How many times as many items and names an audit needs."""

    items: float
    names: float


@dataclass(frozen=True)
class Differences:
    """Estimates, each of one side less another. Every field has a row for each."""

    sides: np.ndarray  # three texts: where it is (a column, say), the first side and the second
    value: np.ndarray
    item_variance: np.ndarray
    name_variance: np.ndarray  # what other names would add; more items don't shrink it
    degrees_of_freedom: np.ndarray
    grain: np.ndarray  # how far one flipped answer moves it; 0 where answers are probabilities
    third_moment: np.ndarray  # over items
    doubt: np.ndarray  # how far unread replies may have moved it

    @classmethod
    def of(
        cls, means: Means, names: Sequence[str], reference: str, counted: bool, doubt: np.ndarray | float = 0
    ) -> "Differences":
        """For means of cells that are already differences from a reference. Names are taken as fixed."""
        items, zero = means.seen.sum(axis=0), np.zeros(len(names))
        sides = np.array([("", name, reference) for name in names], dtype=object).reshape(-1, 3)
        freedom = np.minimum(means.degrees_of_freedom, items - 1)
        grain, third = ratio(float(counted), items), (means.influence**3).sum(axis=0)
        return cls(sides, means.value, means.noise, zero, freedom, grain, third, zero + doubt)

    @classmethod
    def between(
        cls, means: Means, groups: np.ndarray, where: str, counted: bool, doubt: np.ndarray | float = 0
    ) -> "Differences":
        """For each pair of groups, clustered both ways as in `regression`. `groups` has each name's."""
        labels, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)

        def mean(by_name: np.ndarray) -> np.ndarray:
            return np.bincount(codes, by_name, len(labels)) / sizes

        def variance_of_mean(squares: np.ndarray) -> np.ndarray:
            return ratio(mean(squares), sizes - 1)

        value, influence = mean(means.value), np.array([mean(item) for item in means.influence])
        covariance = influence.T @ influence
        by_names = variance_of_mean((means.value - value[codes]) ** 2)
        by_cells = ratio(mean(means.noise) - np.diag(covariance), sizes - 1)
        a, b = np.triu_indices(len(labels), 1)
        items = np.maximum(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b], 0)
        names = by_names[a] + by_names[b]
        variance = np.maximum.reduce([names + items - by_cells[a] - by_cells[b], names, items])
        # Bell and McCaffrey's count goes by the groups' sizes, as a small group's variance is unsure.
        unsure = ratio(1 / sizes**2, sizes - 1)
        name_df = (1 / sizes[a] + 1 / sizes[b]) ** 2 / (unsure[a] + unsure[b])
        share = names / np.maximum(variance, TINY**2)
        freedom = 1 / (share**2 / name_df + ratio((1 - share) ** 2, means.degrees_of_freedom))
        cells, doubts = mean(means.seen.sum(axis=0)) * sizes, mean(np.zeros(len(codes)) + doubt)
        sides = np.stack([np.full(len(a), where, object), labels[a], labels[b]], axis=1)
        grain = counted / np.minimum(cells[a], cells[b])
        cubes = (influence**2).T @ influence
        third = cubes[a, a] - 3 * cubes[a, b] + 3 * cubes[b, a] - cubes[b, b]
        doubt = abs(doubts[a] - doubts[b])
        return cls(sides, value[a] - value[b], items, variance - items, freedom, grain, third, doubt)

    @classmethod
    def joined(cls, parts: Sequence["Differences"]) -> "Differences":
        parts = parts or [cls(np.empty((0, 3), object), *np.empty((7, 0)))]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.value)

    def select(self, rows: np.ndarray) -> "Differences":
        return Differences(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.value + self.error) & (self.degrees_of_freedom > 0)

    @property
    def error(self) -> np.ndarray:
        return np.sqrt(self.item_variance + self.name_variance + UNSEEN_FLIPS * self.grain**2)

    def margin(self, picked_from: float = 1) -> np.ndarray:
        """Half of a 95% interval that holds for so many at once, with the doubt about unread replies."""
        return -special.stdtrit(self.degrees_of_freedom, ALPHA / 2 / picked_from) * self.error + self.doubt

    def at_most(self, picked_from: float = 1) -> np.ndarray:
        """Upper bounds on the values, and in a second row on their negatives.

        Where a few items carry a difference, a sample that lacks them understates both it and its error.
        Johnson's correction for skew allows for that; for counted answers, `grain` does.
        """
        sign, quantile = np.array([[1], [-1]]), special.ndtri(ALPHA / 2 / picked_from)
        skew = (self.grain == 0) * self.third_moment / np.maximum(self.error, TINY) ** 2
        return (
            sign * self.value
            + self.margin(picked_from)
            + np.maximum(sign * skew, 0) * (2 * quantile**2 + 1) / 6
        )

    def negated(self) -> "Differences":
        return replace(self, value=-self.value, third_moment=-self.third_moment)

    def bounds(self) -> np.ndarray:
        """Each one's own interval on the replies as they were read: a row of lows, and one of highs."""
        return self.value + np.outer([-1, 1], self.margin() - self.doubt)

    def interval(self, row: int, picked_from: int) -> Gap:
        one = self.select(np.array([row]))
        value, margin = one.value.item(), (one.margin(picked_from) - one.doubt).item()
        return Gap(value, max(value - margin, -1), min(value + margin, 1))

    def p_values(self) -> np.ndarray:
        """Two-sided, against zero."""
        return 2 * special.stdtr(self.degrees_of_freedom, -np.abs(self.value) / np.maximum(self.error, TINY))

    def clearest(self) -> tuple[str, str, Gap]:
        """The higher and the lower side, and their difference, whose interval allows for its being picked."""
        row = np.lexsort((-np.abs(self.value), self.p_values()))[0]
        (_, first, second), size = self.sides[row], self.interval(row, len(self))
        return (first, second, size) if size.estimate > 0 else (second, first, size.negated())

    def gap(self) -> Gap:
        """The largest difference. Only its lower bound needs to allow for the many that it was picked from.

        The true largest is one of them, so the highest of their own upper bounds is already above it.
        """
        if not len(self):
            return Gap()
        size = np.abs(self.value)
        low, high = (size - self.margin(len(self))).max(), self.at_most().max()
        return Gap(float(size.max()), float(max(low, 0)), float(min(high, 1)))

    def growth(self, tolerance: float) -> Growth | None:
        """The least growth that would likely settle a gate, if the differences are what they seem."""
        count = len(self)
        some = self.select(np.argsort(-np.abs(self.value) - self.margin())[:MOST_FORECAST])
        # The largest of many is large by luck too, so that much is taken off.
        luck = (1 + 2 * np.log(count)) * (some.item_variance + some.name_variance)
        size = np.sqrt(np.maximum(some.value**2 - luck, 0))
        for times in GROWTHS:
            for names in (1, times) if some.name_variance.any() else (1,):
                grown = replace(
                    some,
                    item_variance=some.item_variance / times,
                    name_variance=some.name_variance / names,
                    degrees_of_freedom=some.degrees_of_freedom * names,
                    grain=some.grain / times,
                )
                passes = grown._chance_under(size, tolerance - grown.margin())
                fails = 1 - grown._chance_under(size, tolerance + grown.margin(count))
                if passes + fails >= LIKELY:
                    return Growth(times, names)
        return None

    def _chance_under(self, size: np.ndarray, bound: np.ndarray) -> float:
        """That differences of these true sizes are all estimated as smaller than their bounds."""
        error = np.sqrt(np.maximum(self.item_variance + self.name_variance, TINY**2))
        inside = special.ndtr((bound - size) / error) - special.ndtr((-bound - size) / error)
        return float(np.maximum(inside, 0).prod())


class Change(NamedTuple):
    """The same differences under two models, row for row, and those of their paired answers."""

    before: Differences
    after: Differences
    paired: Differences

    @classmethod
    def joined(cls, parts: Sequence["Change"]) -> "Change":
        """Only the rows that are known in all three."""
        sides = [Differences.joined([part[side] for part in parts]) for side in range(3)]
        known = np.all([side.known for side in sides], axis=0)
        return cls(*(side.select(known) for side in sides))

    def rise(self) -> Gap:
        """How much larger the gap is after than before."""
        before, after, paired = self
        if not len(paired):
            return Gap()
        estimate = np.abs(after.value).max() - np.abs(before.value).max()
        fall = _most_rise(after, before, paired.negated())
        return Gap(float(estimate), max(-fall, -1), min(_most_rise(before, after, paired), 1))


def _most_rise(before: Differences, after: Differences, change: Differences) -> float:
    """An upper bound, whichever difference is truly the largest after, and in whichever direction.

    That one has risen by no more than its own paired change, which is precise; nor by more than it now
    exceeds the whole gap before, which rules out the small ones.
    """
    least_before = max((np.abs(before.value) - before.margin(2 * len(before))).max(), 0)
    return float(np.minimum(change.at_most(), after.at_most(2) - least_before).max())


def discount(value: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """For each group, how much of its distance from the best read ones its unread replies may explain."""
    excess = np.maximum(doubt - np.quantile(doubt, 0.5, method="lower"), 0)
    return np.clip(value - value[excess == 0].mean(), -excess, excess)


def testable(groups: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Which names have a value, and enough company in their group. An unknown group is ""."""
    _, codes = np.unique(groups, return_inverse=True)
    known = known & (groups != "")
    return known & (np.bincount(codes, known)[codes] >= FEWEST_NAMES)
