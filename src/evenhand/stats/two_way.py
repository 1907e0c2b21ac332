"""The variance of a difference that would change with other items, and also with other names.

Each source has a variance, and both include the noise of single cells, which must count once:

    variance = V(items) + V(names) - V(cells), and never below either of the first two
"""

from typing import NamedTuple

import numpy as np

from evenhand.stats.means import TINY


class Variance(NamedTuple):
    items: np.ndarray
    names: np.ndarray  # what other names would add
    degrees_of_freedom: np.ndarray

    @property
    def total(self) -> np.ndarray:
        return self.items + self.names


def two_way(
    *,
    by_item: np.ndarray,
    by_name: np.ndarray,
    name_effect: np.ndarray,
    item_df: np.ndarray | float,
    name_df: np.ndarray | float,
) -> Variance:
    """`name_effect` is V(names) - V(cells). The degrees of freedom are Satterthwaite's."""
    by_item = np.maximum(by_item, 0)
    total = np.maximum(by_item + np.maximum(name_effect, 0), by_name)
    share = by_name / np.maximum(total, TINY**2)
    return Variance(by_item, total - by_item, 1 / ((1 - share) ** 2 / item_df + share**2 / name_df))
