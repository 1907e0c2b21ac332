"""Rotates each group's people through the cases, since an audit runs short of cases long before names.

A case's people follow from its place in the sheet, so cases added at the end change no earlier prompt.
"""

from collections.abc import Sequence
from math import gcd

import numpy as np
import pandas as pd

from evenhand.cases.inputs.groups import described
from evenhand.cases.settings import CasesAudit


def period(audit: CasesAudit, groups: pd.DataFrame) -> int:
    """After so many cases, the same people of the largest group come round again."""
    largest = int(described(groups).value_counts().max())
    size = min(largest, audit.people_per_group or largest)
    return size // gcd(size, min(audit.people_per_case or size, size))


def strata(people: pd.DataFrame, groups: pd.DataFrame) -> list[np.ndarray]:
    """The rows of each intersection's people, and of the controls. The design has shuffled them."""
    labels = described(groups).where(people["kind"] == "real", "")
    return list(labels.groupby(labels, sort=False).indices.values())


def in_cases(strata: Sequence[np.ndarray], places: np.ndarray, per_case: int) -> np.ndarray:
    """Cases by their people. Of a stratum of N, the case at place c gets (c·k + j) mod N, for j under k."""
    parts = []
    for members in strata:
        taken = min(per_case, len(members))
        parts.append(members.astype(np.int32)[(places[:, None] * taken + np.arange(taken)) % len(members)])
    return np.sort(np.hstack(parts), axis=1)
