"""From a list of answers to groups' rates, in time and memory that grow only with the answers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.audits.decision.statistics import positions
from evenhand.audits.decision.statistics.rates import Rates, summed
from evenhand.stats.means import TINY, ratio


class Clusters:
    """Which case, person and group each answer belongs to. A *cell* is one person's answers to one case.

    In a ranking the cases are the lists, and each answer has a `slot`, whose own effect is allowed for.
    """

    def __init__(
        self,
        labels: np.ndarray,
        group: np.ndarray,
        case: np.ndarray,
        person: np.ndarray,
        slot: np.ndarray | None = None,
    ) -> None:
        self.labels = labels
        self._cell, (self._case, self._person) = _crossed(dense(case), dense(person))
        self._group_of_person = np.zeros(self._person.max(initial=0) + 1, int)
        self._group_of_person[self._person[self._cell]] = group
        self._group = self._group_of_person[self._person]
        # A block is one group's answers to one case.
        self._block, (self._case_of_block, self._group_of_block) = _crossed(self._case, self._group)
        self._slot = None if slot is None else dense(slot)  # a list has a name once, so cells are answers

    def total(self, values: np.ndarray) -> np.ndarray:
        return self._by_group(np.bincount(self._cell, np.where(np.isnan(values), 0, values)))

    def headcount(self) -> np.ndarray:
        return np.bincount(self._group_of_person, minlength=len(self.labels))

    def rates(self, values: np.ndarray, step: float) -> Rates:
        """A value that is NaN is left out."""
        seen = np.isfinite(values)
        count, total = (np.bincount(self._cell, part) for part in (seen, np.where(seen, values, 0)))
        answers = self._by_group(count)
        value = ratio(self._by_group(total), answers)
        if self._slot is None:
            residual = total - count * np.where(answers, value, 0)[self._group]
            by_case, cubes = self._by_case(residual, count, answers)
        else:
            value, residual, by_case = positions.adjust(
                total, count, self._group, self._slot, self._case, len(self.labels)
            )
            cubes = np.zeros_like(by_case)  # the skew of counted answers isn't used
        by_person, own = self._by_person(residual, count, answers)
        of_block, of_person = np.bincount(self._block, count), np.bincount(self._person, count)
        cases = _effective(of_block, self._group_of_block, answers)
        person_df = np.fmax(_effective(of_person, self._group_of_person, answers) - 1, 1)
        # With one case there is nothing to say of others, and the result is about that one.
        case_df = np.where(cases > 1, np.maximum(cases - 1, 1), person_df)
        own *= 1 + 1 / case_df  # V(cells) holds one case's worth of people's own effects
        people = np.bincount(self._group_of_person, of_person > 0, len(answers))
        variances, doubt = (by_case, cubes, by_person, own, case_df, person_df), np.zeros(len(answers))
        return Rates(self.labels, value, answers, people, *variances, step, doubt, self._slot is not None)

    def doubting(self, rates: Rates, missing: np.ndarray, reach: float = 1) -> Rates:
        """With the doubt that comes of some missing answers, each of which may lie `reach` from the mean."""
        if not missing.any():
            return rates
        lost = self.total(missing)
        if rates.in_lists:
            lists = np.count_nonzero(np.bincount(self._case, missing))
            return replace(rates, doubt=np.minimum(lost, lists) / np.maximum(rates.answers, 1))
        return replace(rates, doubt=reach * lost / np.maximum(rates.answers + lost, 1))

    def _by_group(self, by_cell: np.ndarray) -> np.ndarray:
        return np.bincount(self._group, by_cell, len(self.labels))

    def _by_case(self, residual: np.ndarray, count: np.ndarray, answers: np.ndarray) -> list[np.ndarray]:
        """The products of groups' influences, summed over cases: as they are, and with the first squared."""
        group, size = self._group_of_block, np.maximum(answers, 1)[self._group_of_block]
        pull = _unshrunk(np.bincount(self._block, residual), np.bincount(self._block, count) / size) / size
        influence, identity = summed(pull, self._case_of_block, group, len(answers)), np.eye(len(answers))
        return [(influence**power).T @ influence @ identity for power in (1, 2)]

    def _by_person(
        self, residual: np.ndarray, count: np.ndarray, answers: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """V(people), and that less V(cells). What a case does to everyone is taken off first."""
        in_case, share = _within(self._case, residual, count, residual)
        in_block, _ = _within(self._block, residual, count, in_case)
        group, size = self._group_of_person, np.maximum(answers, 1)
        sums = _unshrunk(np.bincount(self._person, in_case), np.bincount(self._person, count) / size[group])
        by_person = np.bincount(group, sums**2, len(size)) / size**2
        by_cell = self._by_group(in_block**2) / size**2
        # Among few people, part of each one's own effect has gone into the case's mean.
        return by_person, (by_person - by_cell) / (1 - share @ count / max(count.sum(), 1))


def dense(keys: np.ndarray) -> np.ndarray:
    """Codes from 0, in the order of first appearance."""
    return pd.factorize(keys)[0]


def _crossed(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """A code for each pair of codes that occurs, and each pair's two parts."""
    width = second.max() + 1
    codes, pairs = pd.factorize(first * width + second)
    return codes, np.divmod(pairs, width)


def _within(
    pool: np.ndarray, residual: np.ndarray, count: np.ndarray, alone: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cells' residuals from their pool's mean, or `alone` for one with no company; and their shares of it."""
    share = count / np.maximum(np.bincount(pool, count), 1)[pool]
    centred = _unshrunk(residual - share * np.bincount(pool, residual)[pool], share)
    return np.where(share < 1, centred, alone), np.where(share < 1, share, 0)


def _unshrunk(residual: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """HC2: a residual from a mean is too small by its own share of that mean."""
    return residual / np.sqrt(np.maximum(1 - leverage, TINY))


def _effective(count: np.ndarray, group: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Kish's number of clusters in each group, which is lower if a few have most of the answers."""
    return ratio(answers**2, np.bincount(group, count**2, len(answers)))
