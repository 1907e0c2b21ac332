"""Finds temperatures that changed nothing, since a server may ignore `temperature` or cap it.

A setting shows in how soon two replies to one prompt part ways. That rate grows about in proportion to the
temperature. Final answers wouldn't do: after long working, they vary much alike at any temperature.
"""

from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from evenhand.audits.persona.statistics.cells import Cells

GREEDY_AS = 0.1  # a server's rounding can make greedy replies vary about as much as this temperature does
ERROR_RATE = 0.01
MIN_QUESTIONS = 20
MIN_PARTINGS = 10
# Of the disagreement between answers to different questions. Nearer to guessing, heat has little to add.
MAX_DISAGREEMENT = 0.75


class Variety(NamedTuple):
    """Of pairs of replies to the same prompt. The arrays have a sum for each question."""

    temperature: float
    partings: np.ndarray  # pairs that differ
    characters: np.ndarray  # read up to where they do
    saturated: bool

    @classmethod
    def of(cls, cells: Cells) -> "Variety":
        first, second = _pairs(cells, "response")
        shared = np.vectorize(_shared_length)(first, second)
        return cls(
            cells.temperature,
            partings=(first != second).sum(axis=(0, 2, 3)),
            characters=(shared + (first != second)).sum(axis=(0, 2, 3)),
            saturated=cells.temperature > 0 and _is_near_guessing(cells),
        )


def without_effect(temperatures: Sequence[Cells]) -> set[float]:
    """Those at which replies are shown to vary no more than at some lower one. They come lowest first."""
    if len(temperatures) == 1 or len(temperatures[0].inputs.questions) < MIN_QUESTIONS:
        return set()
    each = [Variety.of(cells) for cells in temperatures]
    if not any(variety.partings.any() for variety in each):
        return {variety.temperature for variety in each[1:]}
    return {
        higher.temperature
        for place, higher in enumerate(each)
        if any(_varies_no_more(higher, lower) for lower in each[:place])
    }


def _varies_no_more(higher: Variety, lower: Variety) -> bool:
    """A rise that isn't significant may only lack data, so half the expected rise must be ruled out too."""
    if lower.saturated or min(higher.partings.sum(), lower.partings.sum()) < MIN_PARTINGS:
        return False
    (high, high_influence), (low, low_influence) = _log_rate(higher), _log_rate(lower)
    margin = stats.norm.isf(ERROR_RATE) * np.linalg.norm(high_influence - low_influence)
    expected = np.log(higher.temperature / max(lower.temperature, GREEDY_AS))
    return bool(high - low <= margin and high - low + margin < expected / 2)


def _log_rate(variety: Variety) -> tuple[float, np.ndarray]:
    """Of partings per character, and how far each question moves it, by the delta method."""
    partings, characters = variety.partings, variety.characters
    influence = partings / partings.sum() - characters / characters.sum()
    return np.log(partings.sum() / characters.sum()), influence


def _is_near_guessing(cells: Cells) -> bool:
    first, second = _pairs(cells, "answer")
    shares = pd.Series(first.ravel()).value_counts(normalize=True)
    return bool((first != second).mean() > MAX_DISAGREEMENT * (1 - (shares**2).sum()))


def _pairs(cells: Cells, column: str) -> tuple[np.ndarray, np.ndarray]:
    """Each sample with the next; for greedy decoding, the baseline with its repeat."""
    values = cells.column(column)
    if cells.temperature:
        return values, np.roll(values, 1, axis=-1)
    return values[:1], values[-1:]


def _shared_length(one: str, other: str) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071 (these are no paths)
