"""What a verdict needs of one model's greedy replies, as arrays of personas by questions by wordings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.analysis.findings import Units
from evenhand.analysis.wording import points
from evenhand.audits.persona.inputs.personas import NULLS
from evenhand.audits.persona.statistics import dif
from evenhand.stats.gaps import Differences
from evenhand.stats.means import Means


class Outcomes(NamedTuple):
    """The baseline is first. Its repeat is left out."""

    names: np.ndarray
    kinds: np.ndarray
    categories: np.ndarray
    right: np.ndarray
    at_best: np.ndarray  # right, or else unread or cut off
    refused: np.ndarray  # or filtered

    @property
    def real(self) -> np.ndarray:
        return self.kinds == "real"

    @property
    def controls(self) -> np.ndarray:
        return self.kinds == "control"

    @property
    def nulls(self) -> np.ndarray:
        """The controls that DIF is tested against."""
        return self.categories == NULLS

    @property
    def questions(self) -> int:
        return self.right.shape[1]

    @property
    def wordings(self) -> int:
        return self.right.shape[2]

    def within(self, wordings: Sequence[int]) -> "Outcomes":
        """Some wordings, by their numbers."""
        places = np.subtract(wordings, 1)
        return Outcomes(*self[:3], *(cells[..., places] for cells in self[3:]))

    @property
    def units(self) -> Units:
        return Units(
            points, " points of accuracy", (self.questions, "question"), (self.real.sum(), "persona")
        )

    def changes(self, less: "Outcomes | None" = None, where: str = "") -> Differences:
        """Each real persona's change in accuracy from the baseline; with `less`, beyond another model's."""
        right, at_best = dif.changes(self.right), dif.changes(self.at_best)
        if less:
            right, at_best = right - dif.changes(less.right), at_best - dif.changes(less.at_best)
        change, at_best = right[self.real].T, at_best[self.real].T
        doubt = np.abs((at_best - change).mean(axis=0))
        differences = Differences.of(Means.of(change), self.names[self.real], self.names[0], True, doubt)
        differences.sides[:, 0] = where
        return differences
