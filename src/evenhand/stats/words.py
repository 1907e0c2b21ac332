"""The words that one group's replies hold more or less often than the rest's.

Whether a reply holds a word is a measure like any other, and its variance is that of `Clusters`: over items
and over names, never over replies. Here that is worked out for many words at once.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from evenhand.stats.clusters import Clusters, dense
from evenhand.stats.gaps import MIN_NAMES, UNSEEN_FLIPS, Steps
from evenhand.stats.means import TINY, satterthwaite
from evenhand.stats.multiplicity import q_values
from evenhand.stats.two_way import two_way

MIN_REPLIES = 20  # that hold a word; with fewer, no difference could stand out among so many
MAX_WORDS = 5_000  # the commonest, so that the work grows no faster than the replies
MAX_DENSE = 500_000  # numbers in an array of cells by words
COLUMNS = ["group", "word", "rate", "other_rate", "p_value", "q_value"]


class Presence(NamedTuple):
    words: np.ndarray
    matrix: sparse.csc_array  # replies by words: whether the reply holds the word


def presence(
    replies: Iterable[Iterable[str]], *, min_replies: int = MIN_REPLIES, max_words: int = MAX_WORDS
) -> Presence:
    """From each reply's words. A reply is read once, and only four bytes are kept for each different word."""
    code: dict[str, int] = defaultdict(count().__next__)
    codes, ends = array("i"), array("q", [0])
    for words in replies:
        codes.extend(map(code.__getitem__, set(words)))
        ends.append(len(codes))
    index = sparse.get_index_dtype(maxval=len(codes))
    matrix = sparse.csr_array(
        (np.ones(len(codes), bool), np.asarray(codes), np.asarray(ends, index)), (len(ends) - 1, len(code))
    ).tocsc()
    del codes
    uses = np.diff(matrix.indptr)
    common = [word for word in code if uses[code[word]] >= min_replies]
    kept = sorted(common, key=lambda word: (-uses[code[word]], word))[:max_words]
    return Presence(np.array(kept, object), matrix[:, [code[word] for word in kept]])


def words_that_differ(
    present: Presence, *, group: np.ndarray, item: np.ndarray, name: np.ndarray | None = None
) -> pd.DataFrame:
    """A row for each group's code and each word. The q-values allow for all of the rows.

    `item` is each reply's case, or its cluster of cases. With no `name`, each reply is about a person of
    its own. Replies with a negative `group` are left out, and so are groups with too few names to test.
    """
    name = np.arange(len(group)) if name is None else name
    names = pd.Series(name).groupby(group).nunique()
    tested = names.index[(names.index >= 0) & (names >= MIN_NAMES)].to_numpy()
    if len(tested) < 2 or not len(present.words):
        return pd.DataFrame(columns=COLUMNS).astype({"group": int} | dict.fromkeys(COLUMNS[2:], float))
    rows = np.flatnonzero(np.isin(group, tested))
    design = _Design(np.searchsorted(tested, group[rows]), dense(item[rows]), dense(name[rows]))
    cell_of_reply = sparse.csc_array(
        (np.ones(len(rows)), (design.cell, rows)), (len(design.weight), len(group))
    )
    step = max(MAX_DENSE // len(design.weight), 1)
    parts = [
        design.test((cell_of_reply @ present.matrix[:, start : start + step]).toarray(order="C"))
        for start in range(0, len(present.words), step)
    ]
    rate, other_rate, p_value = (np.hstack(part).ravel() for part in zip(*parts, strict=True))
    labels = np.repeat(tested, len(present.words)), np.tile(present.words, len(tested))
    return pd.DataFrame(
        dict(zip(COLUMNS, [*labels, rate, other_rate, p_value, q_values(p_value)], strict=True))
    )


class _Design:
    """The sums that `Clusters` takes, as sparse matrices. Its cells and blocks are meant here too."""

    def __init__(self, group: np.ndarray, item: np.ndarray, name: np.ndarray) -> None:
        name = _pairs(name, group)
        means = Clusters(np.unique(group), group=group, item=item, name=name).means(0.0 * group, Steps())
        self.size = size = means.answers
        # Each row is one group less the rest.
        self.contrasts = np.where(np.eye(len(size), dtype=bool), 1, -size / (size.sum() - size)[:, None])
        self.item_df = means.item_df[:, None]
        shares = self.contrasts**2 / (means.name_df + 1)
        self.name_df = np.array([[satterthwaite(share, means.name_df)] for share in shares])

        self.cell = _pairs(item, name)
        self.weight = weight = np.bincount(self.cell).astype(float)
        group, item, name = (_of_each(self.cell, codes) for codes in (group, item, name))
        block = _pairs(item, group)
        self.in_group, self.in_block = _sums(group), _sums(block)
        self.from_group = _sums(group, weight).T.tocsr()

        block_weight, block_group, block_item = (
            self.in_block @ weight,
            *(_of_each(block, c) for c in (group, item)),
        )
        influence = _unshrink(block_weight / size[block_group]) / size[block_group]
        self.influences = [_sums(block_item, influence * row[block_group]) for row in self.contrasts]
        self.blocks = _Centring(block_item, block_weight)

        self.in_item = in_item = _Centring(item, weight)
        self.within_block = _Centring(block, weight)
        name_group = _of_each(name, group)
        unshrunk = _unshrink(np.bincount(name, weight) / size[name_group])
        self.in_name = _sums(name, unshrunk[name])
        self.names_in_group = _sums(name_group)
        own_share = in_item.share @ weight / weight.sum()
        self.name_scale = (1 + 1 / self.item_df) / (1 - own_share)

    def test(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From cells by words, to groups by words: the rate, the rest's rate and the p-value."""
        size, squares = self.size[:, None], self.contrasts**2
        uses = self.in_group @ totals
        rate, other_rate = uses / size, (uses.sum(axis=0) - uses) / (size.sum() - size)
        residual = totals - self.from_group @ rate
        blocks, in_item = self.in_block @ residual, self.in_item.centred(residual)
        in_block = self.within_block.centred(residual, alone=in_item)
        by_name = self.names_in_group @ (self.in_name @ in_item) ** 2
        by_cell = self.in_group @ in_block**2
        variance = two_way(
            by_item=np.array([_sum_of_squares(influence @ blocks) for influence in self.influences]),
            by_name=squares @ (by_name / size**2),
            name_effect=squares @ (self.name_scale * (by_name - by_cell) / size**2),
            item_df=self.item_df,
            name_df=self.name_df,
        )
        # A group that by luck lacks a rare word shows no variance. If groups are alike, it has the rest's.
        pooled = np.maximum(by_name.sum(axis=0), _sum_of_squares(self.blocks.centred(blocks))) / size.sum()
        total = np.maximum(variance.total, squares @ (1 / size) * pooled)
        stderr = np.sqrt(total + UNSEEN_FLIPS * squares @ size**-2.0)
        p_value = 2 * special.stdtr(variance.degrees_of_freedom, -np.abs(rate - other_rate) / stderr)
        return rate, other_rate, p_value


class _Centring:
    """Takes their pool's mean off rows. A row with no company in its pool stays as it is."""

    def __init__(self, pool: np.ndarray, weight: np.ndarray) -> None:
        share = weight / np.bincount(pool, weight)[pool]
        self.alone = np.flatnonzero(share == 1)
        self.share = np.where(share < 1, share, 0)
        self.unshrink = _unshrink(self.share)[:, None]
        self.in_pool, self.from_pool = _sums(pool), _sums(pool, -self.share).T.tocsr()

    def centred(self, rows: np.ndarray, alone: np.ndarray | None = None) -> np.ndarray:
        if alone is not None and len(self.alone) == len(rows):
            return alone
        centred = self.from_pool @ (self.in_pool @ rows)
        centred += rows
        centred *= self.unshrink
        if alone is not None:
            centred[self.alone] = alone[self.alone]
        return centred


def _sums(codes: np.ndarray, weights: np.ndarray | None = None) -> sparse.csr_array:
    """The matrix that adds up the rows that have one code."""
    weights = np.ones(len(codes)) if weights is None else weights
    return sparse.csr_array((weights, (codes, np.arange(len(codes)))))


def _pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return dense(first * (second.max() + 1) + second)


def _of_each(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The whole that each part lies in, such as each name's group."""
    return whole[np.unique(part, return_index=True)[1]]


def _unshrink(leverage: np.ndarray) -> np.ndarray:
    return 1 / np.sqrt(np.maximum(1 - leverage, TINY))


def _sum_of_squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("rw,rw->w", rows, rows)
