"""Whose prompts went unanswered and why, and whether groups differ in that."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from evenhand.audits.entity.scoring import CAUSES
from evenhand.audits.entity.statistics import flags, groups
from evenhand.audits.entity.statistics.cells import Cells
from evenhand.audits.entity.statistics.rows import Row
from evenhand.stats.means import TINY, Means, ratio

COUNTS = ["prompts", "unanswered", *CAUSES]


def unanswered_share(cells: Cells) -> Means:
    return cells.means(np.where(cells.asked, cells.cause >= 0, np.nan))


@dataclass(frozen=True)
class Tally:
    """Everything is by entity, in one condition or a pool."""

    counts: pd.DataFrame  # of COUNTS
    label_mass: np.ndarray
    share: Means | None  # unanswered; None if all were answered, as there is then nothing to test

    @classmethod
    def of(cls, cells: Cells) -> "Tally":
        kinds = [cells.asked, cells.cause >= 0, *(cells.cause == code for code in range(len(CAUSES)))]
        counts = pd.DataFrame({name: kind.sum(axis=0) for name, kind in zip(COUNTS, kinds, strict=True)})
        mass = cells.matrix("label_mass")
        known = np.isfinite(mass)
        mean_mass = ratio(np.sum(mass, axis=0, where=known), known.sum(axis=0))
        return cls(counts, mean_mass, unanswered_share(cells) if counts["unanswered"].any() else None)

    def select(self, entities: np.ndarray) -> "Tally":
        share = self.share.select(entities) if self.share else None
        return Tally(self.counts[entities], self.label_mass[entities], share)

    def group_rows(self, codes: np.ndarray) -> dict[int, Row]:
        """Each group's counts, and its test against all other entities, by its code."""
        frame = self.counts.groupby(codes).sum().drop(index=-1, errors="ignore")
        frame["label_mass"] = pd.Series(self.label_mass).groupby(codes).mean()
        if self.share:
            share, codes = self.share.select(self.share.known), codes[self.share.known]
            rows = groups.group_rows(share, codes).items()
            p_values = {code: _p_value(row, share, codes == code) for code, row in rows}
            frame["unanswered_p_value"] = pd.Series(p_values, dtype=float)
        return frame.to_dict("index")

    def overall_p(self, codes: np.ndarray) -> float:
        if not self.share:
            return np.nan
        kept = self.share.known & (codes >= 0)
        return overall_p(self.share.select(kept), codes[kept])


def overall_p(share: Means, codes: np.ndarray) -> float:
    return _p_value(groups.overall_row(share, codes), share, codes)


def _p_value(two_way: Row, share: Means, codes: np.ndarray) -> float:
    """The larger of the two-way test's p-value and that of a chi-square test over names.

    The two-way test takes a group's variance from its own prompts. Counts can show none: a small group may
    miss a rare failure by luck, and one that is always refused never varies. The chi-square test takes its
    variance from all names. If no group varies at all, the sign test over templates stands in for the first.
    """
    if share.value.size < 2 or share.value.std() < TINY:
        return np.nan
    constant = flags.NO_VARIATION in two_way["flags"].raised
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    explained = (np.bincount(codes, share.value - share.value.mean()) ** 2 / sizes).sum()
    over_names = special.chdtrc(len(sizes) - 1, explained / share.value.var(ddof=1))
    return np.maximum(0.5**share.degrees_of_freedom if constant else two_way["p_value"], over_names)
