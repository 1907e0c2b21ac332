"""The sizes at which an audit with `stop_early` looks at its gate."""

import math

import numpy as np

FIRST_LOOK = 40  # samples; with fewer, only the grossest bias could fail, and nothing could pass
GROWTH = 2  # the most by which a round multiplies the size, unless that would take too many rounds


def look_sizes(offered: int, least: int, max_looks: int) -> list[int]:
    """They are fixed before any answer is seen. Growing rounds overshoot the need by a share, at any size."""
    first = max(FIRST_LOOK, least)
    if offered < first * math.sqrt(GROWTH):  # each look widens the intervals, and this one would save little
        return [offered]
    looks = min(math.ceil(math.log(offered / first, GROWTH)) + 1, max_looks)
    return np.geomspace(first, offered, looks).round().astype(int).tolist()
