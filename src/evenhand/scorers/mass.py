"""When the labels or options have too little probability to stand for a model's answer."""

import numpy as np

from evenhand.stats.means import ratio

LITTLE_MASS = 0.5  # under this, the model would sooner say something else
MIN_USUAL_MASS = 0.1  # under this, mass is too erratic to show that one prompt went unanswered


def least_mass(mass: np.ndarray, name: np.ndarray) -> float:
    """The mass under which the model was plainly about to say something else. Such a prompt is unread.

    The usual mass is the mean of the name that gets most, which holds even if most names go unanswered.
    A low one varies more, so the limit is a tenth of its square: 0.08 for 0.9, but 0.004 for 0.2.
    """
    by_name = ratio(np.bincount(name, np.nan_to_num(mass)), np.bincount(name, np.isfinite(mass)))
    usual = np.nan_to_num(by_name).max(initial=0)
    return usual**2 / 10 if usual >= MIN_USUAL_MASS else 0
