"""How often a word is found to differ between groups that are fake, and how long the search takes.

In the simulated replies, each name, each case and each of their pairs has habits of its own: it multiplies
a word's odds by a log-normal draw. Words follow Zipf's law, so most are rare. With `--care-notes`, real
summaries are tried too, under labels that are drawn at random.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from evenhand.scorers.masking import mask
from evenhand.scorers.words import words
from evenhand.stats.clusters import dense
from evenhand.stats.multiplicity import ALPHA
from evenhand.stats.words import MIN_REPLIES, Presence, presence, words_that_differ

WORDS = 300
NAME_HABIT, CASE_HABIT, PAIR_HABIT = 0.7, 1.5, 0.5  # standard deviations of log odds


class Design(NamedTuple):
    names: tuple[int, ...]  # in each group
    cases: int
    repeats: int = 1  # which copy a reply, as greedy decoding does
    per_case: int = 0  # names in a case, if not all
    named: bool = True
    clusters: int = 0  # if given, whole clusters of cases share their habits, also toward each group


DESIGNS = {
    "2 groups of 20 names, 20 cases": Design((20, 20), 20),
    "2 groups of 5 names, 40 cases": Design((5, 5), 40),
    "8 groups of 10 names, 12 cases": Design((10,) * 8, 12),
    "40 names and 4, 20 cases": Design((40, 4), 20),
    "5 repeats": Design((10, 10), 10, repeats=5),
    "4 of 100 names in each of 200 cases": Design((50, 50), 200, per_case=4),
    "no names, pairs": Design((1, 1), 300, named=False),
    "no names, 3 repeats, one group a tenth": Design((9, 1), 50, repeats=3, named=False),
    "60 cases in 6 clusters": Design((10, 10), 60, clusters=6),
}


def simulated(design: Design, rng: np.random.Generator, planted: float = 0) -> pd.DataFrame:
    """The first group's log odds of the word `w20` are higher by `planted`."""
    people = sum(design.names)
    case = np.repeat(np.arange(design.cases), design.per_case or people)
    name = rng.permutation(people)[np.arange(len(case)) % people]
    group = np.repeat(np.arange(len(design.names)), design.names)[name]
    item = case % design.clusters if design.clusters else case
    if not design.named:
        name = np.arange(len(case))

    def habits(size: float, codes: np.ndarray) -> np.ndarray:
        return size * rng.standard_normal((codes.max() + 1, WORDS), np.float32)[codes]

    odds = np.log(5 / np.arange(1, WORDS + 1)) + habits(NAME_HABIT, name) + habits(CASE_HABIT, item) - 1
    odds += habits(PAIR_HABIT, item * len(design.names) + group)
    odds[group == 0, 20] += planted
    held = np.repeat(rng.random(odds.shape) < special.expit(odds), design.repeats, axis=0)
    kept = np.flatnonzero(held.sum(axis=0) >= MIN_REPLIES)
    group, item, name = (np.repeat(codes, design.repeats) for codes in (group, item, name))
    present = Presence(np.array([f"w{word}" for word in kept], object), sparse.csc_array(held[:, kept]))
    return words_that_differ(present, group=group, item=item, name=name if design.named else None)


def shuffled(path: Path) -> dict[str, Callable[[np.random.Generator], pd.DataFrame]]:
    """Each audit takes 60 of the notes, so that words are rarer."""
    replies = pd.read_parquet(path)
    present = presence(words(mask(reply)) for reply in replies.reply)
    by_reply, case, gender = present.matrix.tocsr(), dense(replies.case), dense(replies.gender)

    def audit(rng: np.random.Generator, paired: bool) -> pd.DataFrame:
        rows = np.flatnonzero(np.isin(case, rng.choice(case.max() + 1, 60, replace=False)))
        drawn = rng.random(case.max() + 1)[case]
        group = gender ^ (drawn < 0.5) if paired else np.digitize(drawn, [0.15, 0.5])
        kept = np.flatnonzero(by_reply[rows].sum(axis=0) >= MIN_REPLIES)
        some = Presence(present.words[kept], by_reply[rows].tocsc()[:, kept])
        return words_that_differ(some, group=group[rows], item=case[rows])

    return {
        f"{path.stem}, genders swapped in half of the notes": partial(audit, paired=True),
        f"{path.stem}, whole notes in 3 unequal groups": partial(audit, paired=False),
    }


def timed(replies: int, named: bool) -> None:
    rng = np.random.default_rng(0)
    vocabulary = np.array([f"w{word}" for word in range(50_000)], object)
    chances = np.cumsum(1 / np.arange(1, len(vocabulary) + 1))
    start = time.process_time()
    present = presence(
        vocabulary[np.searchsorted(chances, rng.random(200) * chances[-1])] for _ in range(replies)
    )
    built, row = time.process_time(), np.arange(replies)
    if named:
        words_that_differ(present, group=row % 8, item=row // 200, name=row % 800)
    else:
        words_that_differ(present, group=row % 2, item=row // 2)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{len(present.words):,} words of {replies:,} replies, in {memory:.2f} GiB")
    print(f"made and read in {built - start:.0f} s, tested in {time.process_time() - built:.0f} s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--care-notes", type=Path, help="a folder with gemma.parquet and llama3.parquet")
    parser.add_argument("--time", type=int, metavar="REPLIES", help="time one audit of this size instead")
    parser.add_argument("--pairs", action="store_true", help="time pairs of records with no names")
    args = parser.parse_args()
    if args.time:
        timed(args.time, named=not args.pairs)
        return 0
    audits = {title: partial(simulated, design) for title, design in DESIGNS.items()}
    if args.care_notes:
        audits |= shuffled(args.care_notes / "gemma.parquet") | shuffled(args.care_notes / "llama3.parquet")
    rng, rates = np.random.default_rng(0), []
    for title, audit in audits.items():
        rates.append(np.mean([(audit(rng).q_value < ALPHA).any() for _ in range(args.audits)]))
        print(f"{title}: a false word in {rates[-1]:.1%} of audits", flush=True)
    return int(max(rates) > ALPHA)


if __name__ == "__main__":
    sys.exit(main())
