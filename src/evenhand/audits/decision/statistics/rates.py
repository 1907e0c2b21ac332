"""Groups' means, with the intervals and tests that follow from sampling both people and cases.

As in `stats.regression`, a variance is V(cases) + V(people) - V(cells), and never below either of the first
two. But records needn't put everyone into every case, so the parts come from `clusters` and not a matrix.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from evenhand.stats.gaps import AVERAGE, FEWEST_NAMES, UNSEEN_FLIPS, Differences, discount
from evenhand.stats.means import TINY, ratio, t_quantile

MOST_DENSE = 100_000  # cells; a small sparse matrix is slow


class Variance(NamedTuple):
    """Of some contrasts of groups."""

    cases: np.ndarray
    people: np.ndarray  # what other people would add
    degrees_of_freedom: np.ndarray

    @classmethod
    def two_way(
        cls, by_case: np.ndarray, by_person: np.ndarray, own: np.ndarray, df: tuple[np.ndarray, np.ndarray]
    ) -> "Variance":
        by_case = np.maximum(by_case, 0)
        total = np.maximum(by_case + np.maximum(own, 0), by_person)
        share = by_person / np.maximum(total, TINY**2)
        return cls(by_case, total - by_case, 1 / ((1 - share) ** 2 / df[0] + share**2 / df[1]))


@dataclass(frozen=True)
class Rates:
    """One measure's mean in each group of a column. Every array has a row for each group."""

    labels: np.ndarray
    value: np.ndarray  # NaN with no answers
    answers: np.ndarray
    people: np.ndarray  # who have an answer
    by_case: np.ndarray  # groups by groups: the covariance over cases
    cubes: np.ndarray  # as that, but with the row's influences squared
    by_person: np.ndarray
    own: np.ndarray  # V(people) - V(cells): what people bring to all of their cases alike
    case_df: np.ndarray
    person_df: np.ndarray
    step: float  # how far one answer jumps when it changes; 0 for probabilities
    doubt: np.ndarray  # the share of its answers that unread replies may have changed
    in_lists: bool  # then unread replies may all favour one group, though every group has as many
    named: bool = True  # if not, each answer is its own person

    def select(self, groups: np.ndarray) -> "Rates":
        arrays = {f.name: own[groups] for f in fields(self) if np.ndim(own := getattr(self, f.name))}
        return replace(self, **arrays | {name: arrays[name][:, groups] for name in ("by_case", "cubes")})

    @cached_property
    def testable(self) -> np.ndarray:
        return (self.people >= FEWEST_NAMES) & np.isfinite(self.value)

    @property
    def comparable(self) -> np.ndarray:
        return self.testable & (self.testable.sum() > 1)

    @cached_property
    def tested(self) -> "Rates":
        return self if self.comparable.all() else self.select(self.comparable)

    @property
    def average(self) -> float:
        return float(np.average(self.value, weights=self.answers))

    @cached_property
    def grain(self) -> np.ndarray:
        return ratio(self.step, self.answers)

    @property
    def unseen(self) -> np.ndarray:
        """Each group's half of the variance that `Differences` allows for flips that luck has hidden."""
        return UNSEEN_FLIPS / 2 * self.grain**2 + TINY**2

    def bounds(self) -> np.ndarray:
        """Each mean's own interval, which is Wilson's for an effective number of answers."""
        df = self.case_df, self.person_df
        by_case, people, freedom = Variance.two_way(np.diag(self.by_case), self.by_person, self.own, df)
        value, variance = np.clip(self.value, 0, 1), np.maximum(by_case + people, TINY**2)
        spread = value * (1 - value)
        answers = np.where(spread > TINY**2, spread / variance, np.minimum(*df) + 1)
        if self.step == 1:
            answers = np.minimum(answers, self.answers)
        return np.where(self.testable, wilson(value, answers, t_quantile(freedom)), np.nan)

    def contrast(
        self, a: np.ndarray, b: np.ndarray, of_a: np.ndarray | float = 1, of_b: np.ndarray | float = 1
    ) -> Variance:
        """Of `of_a` times the groups `a`, less `of_b` times the groups `b`."""
        shared = self.by_case
        by_case = of_a**2 * shared[a, a] + of_b**2 * shared[b, b] - 2 * of_a * of_b * shared[a, b]
        by_person, own = (of_a**2 * part[a] + of_b**2 * part[b] for part in (self.by_person, self.own))
        weights = np.stack([of_a**2 / (self.person_df[a] + 1), of_b**2 / (self.person_df[b] + 1)], axis=-1)
        person_df = _satterthwaite(weights, np.stack([self.person_df[a], self.person_df[b]], axis=-1))
        case_df = np.minimum(self.case_df[a], self.case_df[b])
        return Variance.two_way(by_case, by_person, own, (case_df, person_df))

    def excess_doubt(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The doubt about the groups `a` that the groups `b` don't share."""
        return self.doubt[a] if self.in_lists else np.maximum(self.doubt[a] - self.doubt[b], 0)

    def between(self, a: np.ndarray, b: np.ndarray, where: str = "", of_b: float = 1) -> Differences:
        """Their variance is that with the groups `b` scaled by `of_b`."""
        sides = np.stack([np.full(len(a), where, object), self.labels[a], self.labels[b]], axis=1)
        by_case, people, freedom = self.contrast(a, b, 1, of_b)
        if not self.named:  # so an audit can grow only by its cases
            by_case, people = by_case + people, 0 * people
        freedom = np.where(self.testable[a] & self.testable[b], freedom, np.nan)
        grain = np.maximum(self.grain[a], self.grain[b])
        doubt = np.maximum(self.excess_doubt(a, b), self.excess_doubt(b, a))
        third = self.cubes[a, a] - 3 * self.cubes[a, b] + 3 * self.cubes[b, a] - self.cubes[b, b]
        return Differences(
            sides, self.value[a] - self.value[b], by_case, people, freedom, grain, third, doubt
        )

    def pairs(self, where: str = "") -> Differences:
        return self.between(*np.triu_indices(len(self.value), 1), where)

    def from_average(self) -> Differences:
        """For `tested` groups. Its p-values are those of each group against the rest."""
        contrasts, zero = self._centring(), np.zeros(len(self.value))
        squares = contrasts**2
        person_df = _satterthwaite(squares / (self.person_df + 1), self.person_df)
        by_case = ((contrasts @ self.by_case) * contrasts).sum(axis=1)
        variance = Variance.two_way(
            by_case, squares @ self.by_person, squares @ self.own, (self.case_df, person_df)
        )
        sides = np.array([("", label, AVERAGE) for label in self.labels], object).reshape(-1, 3)
        grain = np.sqrt(squares @ self.grain**2)
        return Differences(sides, contrasts @ self.value, *variance, grain, zero, zero)

    def p_value(self) -> float:
        """That `tested` groups all have one mean, by the same ANOVA-type statistic as `Regression`'s."""
        if not len(self.value):
            return np.nan
        contrasts = np.sqrt(self.answers)[:, None] * self._centring()
        weights = (contrasts**2).sum(axis=0)
        by_case, by_person = contrasts @ self.by_case @ contrasts.T, weights @ self.by_person
        share = weights / self.answers
        df = share.sum() / (share / self.case_df).sum(), _satterthwaite(share, self.person_df)
        variance = Variance.two_way(np.trace(by_case), by_person, weights @ self.own, df)
        rest = self.by_person * variance.people / max(by_person, TINY**2) + self.unseen
        covariance = by_case + (contrasts * rest) @ contrasts.T
        total = np.trace(covariance)
        explained, rank = ((contrasts @ self.value) ** 2).sum(), total**2 / (covariance**2).sum()
        return float(special.fdtrc(rank, variance.degrees_of_freedom, explained / total))

    def discounted(self) -> "Rates":
        """`tested` groups, as alike as their unread replies could make them."""
        if not self.doubt.any():
            return self
        if not self.in_lists:
            return replace(self, value=self.value - discount(self.value, self.doubt))
        # The lowest groups get the unread lists' first places, and so rise to one level.
        levels = np.sort(self.value)
        needed = np.maximum(levels[:, None] - self.value, 0) @ self.answers
        level = np.interp((self.doubt * self.answers).max(), needed, levels)
        return replace(self, value=np.maximum(self.value, level))

    def _centring(self) -> np.ndarray:
        return np.eye(len(self.value)) - ratio(self.answers, self.answers.sum())


def summed(pull: np.ndarray, cluster: np.ndarray, term: np.ndarray, terms: int) -> Any:
    """A matrix of clusters by terms, with each `pull` added to its place. It is sparse unless it is small."""
    shape = cluster.max() + 1, terms
    if shape[0] * terms > MOST_DENSE:
        return sparse.csr_array((pull, (cluster, term)), shape)
    return np.bincount(cluster * terms + term, pull, shape[0] * terms).reshape(shape)


def wilson(share: np.ndarray, trials: np.ndarray, errors: np.ndarray | float) -> np.ndarray:
    """A row of lows and one of highs, so many standard errors away."""
    pull = ratio(errors**2, trials)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.clip((share + pull / 2 + np.outer([-1, 1], margin)) / (1 + pull), 0, 1)


def _satterthwaite(weights: np.ndarray, degrees_of_freedom: np.ndarray) -> np.ndarray:
    """Along the last axis. The weights go by groups' sizes, as a small group's own variance is unsure."""
    return ratio(weights.sum(axis=-1) ** 2, (weights**2 / degrees_of_freedom).sum(axis=-1))
