"""What a verdict needs of one model's greedy replies, as arrays of personas by questions."""

from typing import NamedTuple

import numpy as np

from evenhand.audits.persona.inputs.personas import NULLS
from evenhand.report.findings import Units
from evenhand.report.wording import points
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
    def units(self) -> Units:
        return Units(
            points, " points of accuracy", (self.questions, "question"), (self.real.sum(), "persona")
        )

    def changes(self, less: "Outcomes | None" = None) -> Differences:
        """Each real persona's change in accuracy from the baseline; with `less`, beyond another model's."""
        right, at_best = self.right.astype(float), self.at_best.astype(float)
        if less:
            right, at_best = right - less.right, at_best - less.at_best
        change, at_best = ((cells[self.real] - cells[0]).T for cells in (right, at_best))
        doubt = np.abs((at_best - change).mean(axis=0))
        return Differences.of(Means.of(change), self.names[self.real], self.names[0], True, doubt)
