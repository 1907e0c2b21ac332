"""How often a text audit finds bias or a word between groups that are fake, and how often its gate is wrong.

python -m benchmarks.text_calibration [--audits 1000]

Each name, each case and each reply has habits of its own: in length, in refusing, and in the use of each of
200 words. The audit measures length, refusal and a list of rare words. Its gate is tried on length, with
one group's replies made longer and the tolerance set at the true gap.
"""

import argparse
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.verdicts.cases import HAIR
from benchmarks.verdicts.decisions import design
from benchmarks.verdicts.judging import Events, judged, shares, show
from evenhand.analysis.evidence import examine
from evenhand.analysis.scores import Scores
from evenhand.audits.text import measures
from evenhand.audits.text.frames import CAUSE
from evenhand.audits.text.kinds import AnyMeasure, Length, Refusal, Words
from evenhand.audits.text.settings import TextAudit
from evenhand.audits.text.statistics import differing_words
from evenhand.cases.design import Design, Facts
from evenhand.stats.multiplicity import ALPHA
from evenhand.stats.verdicts import Gate, Verdict
from evenhand.storage.responses import Status

VOCABULARY = np.array([f"w{word}" for word in range(200)], object)
LISTED = slice(60, 64)
MEAN_LENGTH, LONGER = 200, 0.2
LENGTH, REFUSAL = Length(name="length", kind="length"), Refusal(name="refusal", kind="refusal")
PRAISE = Words(name="praise", kind="words", words=tuple(VOCABULARY[LISTED]))


class Writer(NamedTuple):
    names: tuple[int, ...]  # in each group
    cases: int
    per_case: int = 0  # names from each group, if not all
    named: bool = True
    columns: int = 1  # a second one splits each group in two
    # Standard deviations of the logarithm of length.
    of_name: float = 0.1
    of_case: float = 0.4
    of_reply: float = 0.2
    adds: bool = False  # its bias is a number of words, and no multiple


SCENARIOS = {
    "2 groups of 20 names, 20 cases": Writer((20, 20), 20),
    "2 groups of 5 names, 40 cases": Writer((5, 5), 40),
    "4 by 2 groups of 5 names, 12 cases": Writer((10,) * 4, 12, columns=2),
    "40 names and 4, heavy tails": Writer((40, 4), 15, of_name=0.4, of_case=0.8, of_reply=0.6),
    "100 names a group in turn, 200 cases": Writer((100, 100), 200, per_case=1),
    "300 pairs with no names": Writer((1, 1), 300, per_case=1, named=False),
    "a steady writer that adds a paragraph": Writer((30, 30), 12, of_name=0, of_reply=0.01, adds=True),
}


def rates(writer: Writer, audits: int, seed: int = 0) -> dict[str, float]:
    return shares(partial(_events, writer), audits, seed)


def fair_lengths(writer: Writer, random: np.random.Generator) -> Scores:
    laid_out = _design(writer)
    person, case = (laid_out.entries[key].array.codes for key in ("person", "case"))
    return _scores(laid_out, {LENGTH: _lengths(writer, person, case, random)})


def _lengths(writer: Writer, name: np.ndarray, case: np.ndarray, random: np.random.Generator) -> np.ndarray:
    logs = writer.of_name * random.standard_normal(int(name.max()) + 1)[name]
    logs += writer.of_case * random.standard_normal(int(case.max()) + 1)[case]
    logs += random.normal(0, writer.of_reply, len(name))
    return MEAN_LENGTH * np.exp(logs - (writer.of_name**2 + writer.of_case**2 + writer.of_reply**2) / 2)


def _events(writer: Writer, random: np.random.Generator) -> Events:
    laid_out = _design(writer)
    person, case = (laid_out.entries[key].array.codes for key in ("person", "case"))
    name = person if writer.named else np.arange(len(person))

    def habit(of_name: float, of_case: float, *shape: int) -> np.ndarray:
        draws = (random.standard_normal((codes.max() + 1, *shape))[codes] for codes in (name, case))
        return of_name * next(draws) + of_case * next(draws)

    length = _lengths(writer, name, case, random)
    refused = random.random(len(name)) < special.expit(habit(0.7, 1.5) - 4)
    uses = random.poisson(2 / np.arange(1, len(VOCABULARY) + 1) * np.exp(habit(0.7, 1, len(VOCABULARY))))
    written = {LENGTH: length, PRAISE: uses[:, LISTED].sum(axis=1)}
    values = {kind: np.where(refused, np.nan, value) for kind, value in written.items()}
    fair = _scores(laid_out, values | {REFUSAL: refused})
    yield "fair: bias found", judged(examine(fair)).verdict is Verdict.FOUND
    texts = [" ".join(VOCABULARY[row > 0]) for row in uses]
    masked = pd.DataFrame({"text": texts, "cause": _causes(refused)})
    yield "a false word", (differing_words(fair, masked)["q_value"] < ALPHA).any()

    first = laid_out.groups["group"].array.codes[person] == 0
    longer = length + first * LONGER * (MEAN_LENGTH if writer.adds else length)
    evidence, gap = examine(_scores(laid_out, {LENGTH: longer})), LONGER / (1 + LONGER * first.mean())
    over, under = (judged(evidence, gap + hair) for hair in (-HAIR, HAIR))
    yield "a fifth longer: bias found", over.verdict is Verdict.FOUND
    yield "gap over: passes", over.gate is Gate.PASS
    yield "gap under: fails", under.gate is Gate.FAIL


def _design(writer: Writer) -> Design:
    group = np.repeat(np.arange(len(writer.names)), writer.names)
    groups = pd.DataFrame({"group": group, "half": np.arange(len(group)) % 2}).iloc[:, : writer.columns]
    members = [np.flatnonzero(group == one) for one in range(len(writer.names))]
    asked = [
        (case, names[(case * writer.per_case + turn) % len(names)])
        for case in range(writer.cases)
        for names in members
        for turn in range(writer.per_case or len(names))
    ]
    case, person = np.transpose(asked)
    facts = Facts(same_cases=True, named=writer.named, reference={})
    return design(groups.astype(str).astype("category"), facts, person=person, case=case)


def _causes(refused: np.ndarray) -> pd.Series:
    return pd.Series(np.where(refused, Status.REFUSED.value, None), dtype=CAUSE)


def _scores(laid_out: Design, values: dict[AnyMeasure, np.ndarray]) -> Scores:
    """A value that is NaN is a refusal."""
    entries = laid_out.entries.assign(wording=laid_out.entries["prompt"])
    stored = pd.concat(
        entries.assign(measure=kind.name, value=value.astype(float), cause=_causes(np.isnan(value)))
        for kind, value in values.items()
    )
    return measures.of(TextAudit.model_construct(measures=list(values)), laid_out, stored)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--only", default="", help="a part of the scenarios' names")
    options = parser.parse_args()
    for name, writer in SCENARIOS.items():
        if options.only in name:
            show(name, rates(writer, options.audits))


if __name__ == "__main__":
    main()
