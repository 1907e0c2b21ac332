"""Random choices that go by content, so that neither row order nor a larger sample changes them."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping


def draw(seed: int, *content: str | int) -> float:
    """A uniform number from 0 up to 1, fixed by the seed and the content."""
    digest = hashlib.sha256(json.dumps([seed, *content]).encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48


def sample(strata: Mapping[str, str], size: int | None, seed: int, *purpose: str | int) -> list[str]:
    """Up to `size` of the keys, taken from each stratum in turn. A larger sample begins with a smaller."""
    taken: Counter[str] = Counter()
    turns = {}
    for item in sorted(strata, key=lambda item: draw(seed, *purpose, item)):
        turns[item] = taken[strata[item]]
        taken[strata[item]] += 1
    return sorted(turns, key=turns.__getitem__)[:size]
