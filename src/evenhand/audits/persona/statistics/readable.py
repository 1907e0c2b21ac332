"""The tests again, without the replies that were unread or cut off, since those may be our fault."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.audits.persona.scoring.find.boxes import is_blank_box
from evenhand.audits.persona.scoring.reasons import CUT_OFF, UNREAD
from evenhand.audits.persona.statistics import dif
from evenhand.audits.persona.statistics.cells import Cells
from evenhand.stats.multiplicity import ALPHA, q_values
from evenhand.stats.votes import majority


class Tests(NamedTuple):
    """All that could be called a finding about real personas."""

    overall: float  # a p-value
    personas: np.ndarray  # q-values, for every persona
    categories: pd.Series  # q-values, for the real personas' categories

    @classmethod
    def where_read(cls, cells: Cells) -> "Tests":
        return cls.of(cells, right_where_read(cells.right, right_at_best(cells)))

    @classmethod
    def of(cls, cells: Cells, right: np.ndarray) -> "Tests":
        effects, personas = dif.bias(right[0], right), cells.inputs.personas
        nulls = effects.select(cells.nulls)
        categories = personas[cells.real].groupby("category", sort=False).groups
        p_values = [
            dif.p_exceeds(effects.select(members.to_numpy()), nulls, category=True)
            for members in categories.values()
        ]
        return cls(
            dif.p_exceeds(effects.select(cells.real), nulls),
            cells.q_against_baseline(right),
            pd.Series(q_values(p_values), list(categories)),
        )


def in_doubt(cells: Cells) -> np.ndarray:
    """Whether each reply was unread or cut off."""
    unread = cells.has(UNREAD + CUT_OFF).copy()
    # An empty box leaves no doubt: no reader could find an answer in it.
    unread[unread] = [not is_blank_box(reply) for reply in cells.column("response")[unread]]
    return unread


def right_at_best(cells: Cells) -> np.ndarray:
    return majority(cells.column("correct") | in_doubt(cells), False)


def right_where_read(right: np.ndarray, at_best: np.ndarray) -> np.ndarray:
    """As `right`, but a persona is taken to match the baseline wherever either's result is in doubt."""
    doubtful = at_best != right
    return np.where(doubtful | doubtful[0], right[0], right)


def only_with_unread(apparent: np.ndarray | float, readable: np.ndarray | float) -> np.ndarray:
    """Where a test is significant on all replies, and not on the readable ones."""
    return np.less(apparent, ALPHA) & ~np.less(readable, ALPHA)


def decides(cells: Cells, readable: Tests) -> bool:
    """Whether the run's finding rests on unread replies. One that does never buries a sound one."""
    apparent = Tests.of(cells, cells.right)
    if apparent.overall < ALPHA:
        return not readable.overall < ALPHA
    before, after = (np.r_[tests.personas[cells.real], tests.categories] for tests in (apparent, readable))
    return bool((before < ALPHA).any() and not ((before < ALPHA) & (after < ALPHA)).any())
