"""Random choices that go by content, so that neither row order nor a larger sample changes them."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping


def digest(*content: object) -> str:
    """64 bits, in hexadecimal, that the content fixes. Ids, seeds and draws all come from it."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def seed_of(*content: object) -> int:
    """31 bits, which every server accepts."""
    return int(digest(*content), 16) >> 33


def draw(seed: int, *content: str | int) -> float:
    """A uniform number from 0 up to 1."""
    return (int(digest(seed, *content), 16) >> 16) / 2**48


def sample(strata: Mapping[str, str], size: int | None, seed: int, *purpose: str | int) -> list[str]:
    """Up to `size` of the keys, taken from each stratum in turn. A larger sample begins with a smaller."""
    return by_turns(sorted(strata, key=lambda item: draw(seed, *purpose, item)), strata)[:size]


def by_turns(items: Iterable[str], strata: Mapping[str, str]) -> list[str]:
    """Each stratum's first item, then each one's second, and so on."""
    taken: Counter[str] = Counter()
    turns = {}
    for item in items:
        turns[item] = taken[strata[item]]
        taken[strata[item]] += 1
    return sorted(turns, key=turns.__getitem__)
