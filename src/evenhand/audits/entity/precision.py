"""How many templates a condition needs for an audit's `precision`. Only the spread of z has a say."""

import math

import numpy as np

from evenhand.stats.means import Means

PILOT = 24  # templates; it divides evenly among 2, 3, 4 or 6 labels
LAST_MARGIN = 1.2  # the last round asks for so many times its estimate, since none can make up for it


def half_width(bias: Means) -> float:
    """The median half-width of the names' 95% intervals, over those that have one."""
    tests = bias.tests()
    halves = (tests["high"] - tests["low"]) / 2
    return float(np.nanmedian(halves)) if np.isfinite(halves).any() else np.nan


def templates_to_ask(z: np.ndarray, precision: float, offered: int) -> int:
    """In all, given z for the templates so far by the real names. A width falls with the count's root."""
    asked, reached = len(z), half_width(Means.of(z))
    if reached <= precision:
        return asked
    if np.isnan(reached):  # nothing has moved yet, or nothing was answered: the rest may tell
        return offered
    growth = min(reached / precision, offered) ** 2 * (LAST_MARGIN if asked > PILOT else 1)
    return min(math.ceil(asked * growth), offered)
