"""Chooses what a verdict's main figure has room for."""

from collections.abc import Collection, Sequence

import numpy as np

from evenhand.analysis.findings import Mark

MAX_NAMED = 8


def extremes(
    labels: Sequence[str] | np.ndarray,
    values: np.ndarray,
    bounds: np.ndarray,
    centre: float = 0,
    keep: Collection[str] = (),
    in_order: bool = False,
) -> list[Mark]:
    """Those to `keep` and the furthest from the centre: highest first, unless they have an order."""
    distance = np.where([label in keep for label in labels], np.inf, np.abs(values - centre))
    chosen = np.sort(np.argsort(-distance, kind="stable")[:MAX_NAMED])
    marks = [
        Mark(labels[row], float(values[row]), float(bounds[0, row]), float(bounds[1, row])) for row in chosen
    ]
    return marks[::-1] if in_order else sorted(marks, key=lambda mark: -mark.value)


def range_of(controls: np.ndarray) -> list[Mark]:
    """One mark for all of the controls, if there are any."""
    if not len(controls):
        return []
    return [
        Mark("Controls", float(controls.mean()), float(controls.min()), float(controls.max()), control=True)
    ]
