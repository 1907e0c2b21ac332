"""A ranking's lists, rotated so that no group gains from its places or its cases."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil

import numpy as np

from evenhand.stats.sampling import seed_of


def count(members: Sequence[np.ndarray], cases: int, size: int) -> int:
    return ceil(max(map(len, members)) / size) * cases * len(members)


def rotated(
    members: Sequence[np.ndarray], cases: np.ndarray, size: int, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rounds of lists, each as its people and its cases, by list and place. `members` is by group.

    In a round the cases keep their places, and the groups move through them: a Latin square, whose order of
    groups is drawn afresh. From round to round the cases move on by one. After a whole turn of the cases,
    each group has had each case in each place once, with `size` people who each met every case. Then the
    next people come in, and a smaller group starts again.
    """
    places, groups = np.arange(size), len(members)
    square = (np.arange(groups)[:, None] + places) % groups
    for turn, shift in product(range(ceil(max(map(len, members)) / size)), range(len(cases))):
        case = (places + shift) % len(cases)
        who = turn * size + (places + case + turn) % size
        by_group = np.array([people[who % len(people)] for people in members])
        order = np.random.default_rng(seed_of(seed, "lists", turn, shift)).permutation(groups)
        yield by_group[order[square], places], np.broadcast_to(cases[case], square.shape)
