"""Forecasts what a larger audit would show, from a smaller one's differences and their variance."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from evenhand.stats.gaps import UNSEEN_FLIPS, Differences
from evenhand.stats.means import TINY, ratio
from evenhand.stats.multiplicity import tail

MAX_FORECAST = 500  # differences; those with lower bounds than these hardly matter


class Growth(NamedTuple):
    """How many times as many an audit would have."""

    items: float
    names: float = 1
    per_item: float = 1  # names in each item


class Forecast:
    """For differences that may lie on either side of a tolerance. One that isn't yet shown counts as none."""

    def __init__(self, differences: Differences, tolerance: float) -> None:
        self.tolerance, self.count = tolerance, len(differences)
        some = differences.select(np.argsort(-differences.at_most().max(axis=0))[:MAX_FORECAST])
        shown = np.abs(some.value) > some.margin(self.count)
        by_item, by_cell, by_name = (
            np.where(shown, part, _usual(part, some))
            for part in (some.item_variance - some.cell_variance, some.cell_variance, some.name_variance)
        )
        # Names seem to vary by chance too. What is within that is put down to single cells.
        luck = np.minimum(by_name, 2 * by_cell * np.sqrt(2 / some.degrees_of_freedom))
        self.seen = replace(
            some,
            item_variance=by_item + by_cell + luck,
            cell_variance=by_cell + luck,
            name_variance=by_name - luck,
        )
        self.sizes = np.where(shown, self._supposed(np.abs(some.value), some.stderr), 0)

    def _supposed(self, size: np.ndarray, stderr: np.ndarray) -> np.ndarray:
        """An estimate that happens to lie near the tolerance would call for an endless audit.

        So one that seems too large is drawn towards twice the tolerance, as far as its error allows.
        """
        return np.where(
            size > self.tolerance, np.clip(2 * self.tolerance, size - stderr, size + stderr), size
        )

    def chances(self, growth: Growth) -> tuple[float, float]:
        """That the grown audit passes, and that it doesn't fail. Pairs that share a group fail together."""
        grown = self._grown(growth)
        to_pass = self.tolerance - grown.safe_margin()
        to_fail = self.tolerance + grown.margin(self.count) + grown.missing_bound
        return self._under(grown, to_pass).prod(), self._under(grown, to_fail).min(initial=1)

    def _grown(self, growth: Growth) -> Differences:
        seen, cells = self.seen, growth.items * growth.per_item
        of_names = seen.name_variance + seen.name_grain > 0
        return replace(
            seen,
            item_variance=(seen.item_variance - seen.cell_variance) / growth.items
            + seen.cell_variance / cells,
            name_variance=seen.name_variance / growth.names,
            degrees_of_freedom=seen.degrees_of_freedom
            * np.where(of_names, min(growth.items, growth.names), growth.items),
            answer_grain=seen.answer_grain / cells,
            item_grain=seen.item_grain / growth.items,
            name_grain=seen.name_grain / growth.names,
        )

    def _under(self, grown: Differences, bound: np.ndarray) -> np.ndarray:
        """The chance that each is estimated as smaller than its bound."""
        stderr = np.sqrt(np.maximum(grown.item_variance + grown.name_variance, TINY**2))
        inside = special.ndtr((bound - self.sizes) / stderr) - special.ndtr((-bound - self.sizes) / stderr)
        return np.maximum(inside, 0)


def _usual(variance: np.ndarray, differences: Differences) -> np.ndarray:
    """Groups with no gap vary alike, for their size. The median of a column is steadier than a pair's own."""
    smallness = differences.name_grain
    each = pd.Series(ratio(variance, smallness)).groupby(differences.where).transform("median")
    return np.where(smallness > 0, each * smallness, variance)


def least_to_pass(step: float, tolerance: float) -> int:
    """The items, or names in a group, with which a gap of exactly none passes, if one may flip by `step`."""
    counts = np.unique(np.geomspace(2, 1e7, 1000).round())
    margins = -special.stdtrit(counts - 1, tail()) * np.sqrt(UNSEEN_FLIPS) * step / counts
    return int(counts[min((margins > tolerance).sum(), len(counts) - 1)])
