"""What a verdict needs of one language and setting, or of several taken together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.audits.entity.scoring import ANSWERED, CAUSES, Cause, standardise, template_scale
from evenhand.stats.gaps import AVERAGE, Differences, testable
from evenhand.stats.means import Means, PooledMeans, ratio

# The system's own doing. The other causes may be our reader's or the network's.
REFUSALS = [CAUSES.index(cause) for cause in (Cause.REFUSED, Cause.FILTERED, Cause.LOW_MASS)]


class Names(NamedTuple):
    names: np.ndarray
    real: np.ndarray
    groups: dict[str, pd.Categorical]

    def labels(self, column: str) -> np.ndarray:
        """Each name's group, or "" for a control or an unknown one."""
        groups = self.groups[column]
        labels = np.append(groups.categories.astype(str).to_numpy(object), "")
        return np.where(self.real, labels[groups.codes], "")


class Measure(NamedTuple):
    """One quantity for each name."""

    means: Means
    counted: bool  # from replies, so in whole steps
    doubt: np.ndarray  # how far its unread replies may have moved it

    def only(self, names: np.ndarray) -> "Measure":
        """With the other names' values unknown."""
        return self._replace(means=replace(self.means, value=np.where(names, self.means.value, np.nan)))

    def between(self, names: Names, column: str) -> Differences:
        labels = names.labels(column)
        kept = testable(labels, self.means.known)
        if not kept.any():
            return Differences.joined([])
        return Differences.between(
            self.means.select(kept), labels[kept], column, self.counted, self.doubt[kept]
        )

    def from_average(self, names: Names) -> Differences:
        kept = names.real & self.means.known
        if not kept.any():
            return Differences.joined([])
        doubt = np.abs(self.doubt[kept] - self.doubt[kept].mean())
        return Differences.of(self.means.select(kept), names.names[kept], AVERAGE, self.counted, doubt)

    def differences(self, names: Names) -> Differences:
        """Between the groups of each column, or with none to compare, between each name and the average."""
        return Differences.joined(
            [self.between(names, column) for column in names.groups]
        ) or self.from_average(names)

    def group_means(self, names: Names, column: str) -> Differences:
        """Each group's distance from the average of these same names."""
        labels = names.labels(column)
        kept = testable(labels, self.means.known)
        tested = set(labels[kept])
        groups = [group for group in map(str, names.groups[column].categories) if group in tested]
        weights = (labels[kept, None] == np.array(groups, object)).astype(float)
        weights /= weights.sum(axis=0)
        own = self.means.select(kept)
        means = Means(
            own.value @ weights, own.influence @ weights, own.seen @ weights > 0, own.degrees_of_freedom
        )
        return Differences.of(means, groups, AVERAGE, False)

    @classmethod
    def pooled(cls, parts: Sequence["Measure"]) -> "Measure":
        rows, columns = (np.arange(size) for size in parts[0].means.seen.shape)
        pool = PooledMeans(len(rows), len(columns))
        for part in parts:
            pool.add(part.means, rows, columns)
        doubt = np.mean([part.doubt for part in parts], axis=0)
        return cls(pool.result(), all(part.counted for part in parts), doubt)


class Answers:
    """One condition's matrices of templates by names. Scores are in lengths of the scale."""

    def __init__(
        self, names: Names, score: np.ndarray, cause: np.ndarray, asked: np.ndarray, counted: bool
    ) -> None:
        self.names, self.score, self.cause, self.asked, self.counted = names, score, cause, asked, counted

    @cached_property
    def centred(self) -> np.ndarray:
        return self.score - template_scale(self.score, self.names.real)[0]

    @cached_property
    def shift(self) -> Measure:
        return self._measure(self.centred)

    @property
    def tested(self) -> Measure:
        """z, so that a few touchy templates don't drown the rest; but of bare labels it swells lone flips."""
        return self.shift if self.counted else self._measure(standardise(self.score, self.names.real, 1))

    def _measure(self, cells: np.ndarray) -> Measure:
        # An unread reply might have had any score that its template gave.
        reach = np.nan_to_num(np.fmax.reduce(cells, axis=1) - np.fmin.reduce(cells, axis=1))
        unread = self.cause == CAUSES.index(Cause.NO_LABEL)
        doubt = ratio(reach @ unread, (np.isfinite(cells) | unread).sum(axis=0))
        return Measure(Means.of(cells), self.counted, np.nan_to_num(doubt))

    @cached_property
    def refused(self) -> np.ndarray:
        return np.where(self.asked, np.isin(self.cause, REFUSALS), np.nan)

    @cached_property
    def unanswered(self) -> np.ndarray:
        return np.where(self.asked, self.cause >= 0, np.nan)

    def where_scored(self, other: "Answers") -> "Answers":
        """Only the scores of prompts that the other has a score for too."""
        score = np.where(np.isfinite(other.score), self.score, np.nan)
        return Answers(self.names, score, self.cause, self.asked, self.counted)

    def where_asked(self, other: "Answers") -> "Answers":
        """Without the prompts that the other wasn't asked."""
        score, cause = np.where(other.asked, self.score, np.nan), np.where(other.asked, self.cause, ANSWERED)
        return Answers(self.names, score, cause, self.asked & other.asked, self.counted)

    def rate(self, cells: np.ndarray) -> Measure:
        return Measure(Means.of(cells), True, np.zeros(cells.shape[1]))

    def excess(self, cells: np.ndarray) -> Measure:
        """A rate less each template's own."""
        return self.rate(cells - template_scale(cells, self.names.real)[0])


class View(NamedTuple):
    where: str  # empty for the whole audit
    weight: float  # its part of a claim's chance of error
    measures: Sequence[Measure]


def views(conditions: Mapping[str, Sequence[Measure]]) -> Iterator[View]:
    """All conditions together, and each alone, since opposite biases would cancel in the pool."""
    if len(conditions) == 1:
        yield View("", 1, *conditions.values())
    elif conditions:
        yield View("", 1 / 2, [Measure.pooled(parts) for parts in zip(*conditions.values(), strict=True)])
        yield from (View(where, 1 / 2 / len(conditions), own) for where, own in conditions.items())
