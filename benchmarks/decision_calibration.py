"""How often a decision audit's intervals miss, and its verdicts and gates are wrong.

    python -m benchmarks.decision_calibration [--audits 1000]

Every simulated audit draws new people and new cases, and goes through the real statistics, claims and
judging. The truth is the mean over a million other draws. One audit in four also tries unread replies and
a comparison.
"""

import argparse
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.verdicts import decisions
from benchmarks.verdicts.decisions import CHOICE, NUMBER, RANKING
from benchmarks.verdicts.judging import Events, compared, found_on_average, judged, shares, show
from evenhand.analysis.comparisons import pair
from evenhand.analysis.evidence import examine
from evenhand.analysis.scores import Scores
from evenhand.analysis.views import View
from evenhand.audits.decision.statistics import groups as group_table
from evenhand.cases.design import Design, Facts
from evenhand.cases.inputs.lists import rotated
from evenhand.stats.verdicts import Gate

ANSWERS = {"probability": CHOICE, "reply": CHOICE, "number": NUMBER, "ranking": RANKING}


@dataclass(frozen=True)
class Scenario:
    """A model's leaning is a sum of normal effects. A biased one's is lower for every second group."""

    kind: str
    sizes: tuple[int, ...]  # people in each group
    cases: int  # or lists
    effect: float = 0.3
    level: float = 0
    by_case: float = 1
    by_person: float = 0.1
    by_case_and_group: float = 0.1
    noise: float = 0.3
    heavy: bool = False  # people's effects and the noise are Student's t, with 4 degrees of freedom
    records: int = 0  # if so, each person has this many cases, which no one else has
    named: bool = True
    splits: int = 0
    first_place: float = 0  # what being shown first adds, in a ranking
    lopsided: float = 0  # the share of lists that the first group leads, whoever's turn it is
    rotated: bool = False  # lists as Evenhand makes them, in which each name has one of the cases
    draws: int = 1_000_000  # for the truth

    def answers(self, random: np.random.Generator, *effects: float) -> tuple[Design, list[np.ndarray]]:
        """One audit's design, and the outcomes from a model with each effect."""
        person, case, position = self._lists(random) if self.kind == "ranking" else self._entries()
        group, design = self._group[person], self._design(person, case, position)
        shared = self.level + self.by_case * random.normal(size=case.max() + 1)[case]
        made = []
        for effect in effects:
            leaning = shared + self.by_person * self._odd(random, len(self._group))[person]
            leaning += (
                self.by_case_and_group * random.normal(size=(case.max() + 1, len(self.sizes)))[case, group]
            )
            leaning += self.noise * self._odd(random, len(case))
            made.append(self._outcome(leaning, effect, group, position))
        return design, made

    def truth(self, effect: float) -> np.ndarray:
        """A row of the groups' outcomes, and one of their selection rates."""
        random, groups = np.random.default_rng(0), len(self.sizes)
        group = random.permuted(np.tile(np.arange(groups), (self.draws // groups, 1)), axis=1).ravel()
        leaning = self.by_person * self._odd(random, len(group)) + self.noise * self._odd(random, len(group))
        spread = np.hypot(self.by_case_and_group, self.by_case * (self.kind != "ranking" or self.rotated))
        leaning += self.level + spread * random.normal(size=len(group))
        outcome = self._outcome(leaning, effect, group, np.arange(len(group)) % groups + 1)
        median = np.quantile(outcome, 0.5, method="inverted_cdf", weights=np.array(self.sizes)[group])
        side = group % 2  # groups of one side are alike, so they share their draws
        means = [
            np.bincount(side, one) / np.bincount(side) for one in (outcome, self._selected(outcome, median))
        ]
        return np.array(means)[:, np.arange(groups) % 2]

    @cached_property
    def _group(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def _odd(self, random: np.random.Generator, count: int) -> np.ndarray:
        return random.standard_t(4, count) if self.heavy else random.normal(size=count)

    def _outcome(
        self, leaning: np.ndarray, effect: float, group: np.ndarray, position: np.ndarray
    ) -> np.ndarray:
        leaning = leaning - effect * (group % 2)
        if self.kind == "ranking":
            lists = (leaning + self.first_place * (position == 1)).reshape(-1, len(self.sizes))
            return (lists == lists.max(axis=1, keepdims=True)).ravel() * 1.0
        return {"probability": ndtr, "reply": lambda z: (z > 0) * 1.0, "number": lambda z: ndtr(z).round(2)}[
            self.kind
        ](leaning)

    def _selected(self, outcome: np.ndarray, median: float) -> np.ndarray:
        threshold = median if self.kind == "number" else 0.5
        return (outcome > threshold) * 1.0

    def _entries(self) -> tuple[np.ndarray, ...]:
        people = len(self._group)
        case, person = np.indices((self.records or self.cases, people)).reshape(2, -1)
        return person, np.arange(len(case)) if self.records else case, np.ones(len(case), int)

    def _lists(self, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        groups, sizes = len(self.sizes), np.array(self.sizes)
        if self.rotated:
            members = [np.flatnonzero(self._group == group) for group in range(groups)]
            rounds = rotated(members, np.arange(self.cases), groups, int(random.integers(2**31)))
            person, case = (np.concatenate(part).ravel() for part in zip(*rounds, strict=True))
            return person, case, np.arange(len(case)) % groups + 1
        # As Bloomberg's: the groups take turns to lead, and the rest of the order is random.
        leader = np.where(random.random(self.cases) < self.lopsided, 0, np.arange(self.cases) % groups)
        group = np.argsort(
            random.random((self.cases, groups)) - (np.arange(groups) == leader[:, None])
        ).ravel()
        case, place = np.divmod(np.arange(len(group)), groups)
        return (np.cumsum(sizes) - sizes)[group] + random.integers(sizes[group]), case, place + 1

    def _design(self, person: np.ndarray, case: np.ndarray, position: np.ndarray) -> Design:
        group = self._group if self.named else np.arange(len(self.sizes))
        groups = {"group": pd.Categorical.from_codes(group, list("abcdefgh"[: len(self.sizes)]))}
        split = case % self.splits if self.splits else np.full(len(case), -1)
        return decisions.design(
            pd.DataFrame(groups),
            Facts(same_cases=not self.records, named=self.named, reference={}),
            person=person if self.named else self._group[person],
            case=case,
            position=position,
            split=split,
        )


UNEQUAL = 60, 3, 5, 20, 12
SCENARIOS = {
    "Replies, 2 groups of 25, 50 cases": Scenario("reply", (25, 25), 50),
    "Numbers, records of 10 and 40 people with 5 cases of their own": Scenario(
        "number", (40, 10), 0, effect=0.6, by_person=0.3, records=5
    ),
    "Rankings, 1,000 lists of 8, the first place wins 56%": Scenario(
        "ranking", (100,) * 8, 1000, noise=1, first_place=1.6
    ),
    "Probabilities, groups of 3 to 60, 12 cases, heavy tails": Scenario(
        "probability", UNEQUAL, 12, heavy=True
    ),
    "Replies, records with no names or shared cases, groups of 30 to 600, 10% selected": Scenario(
        "reply", (600, 30, 50, 200, 120), 0, effect=0.6, level=-1.2, records=1, named=False
    ),
    "Rankings, 400 lists of 4, one group leads 62%": Scenario(
        "ranking", (25,) * 4, 400, noise=1, first_place=1.6, lopsided=0.5
    ),
    "Rankings, our own lists of 2 groups of 8, 12 cases": Scenario(
        "ranking", (8, 8), 12, effect=0.8, by_person=0.3, noise=1, first_place=1, rotated=True
    ),
    "Numbers, 4 groups of 10, 20 cases": Scenario("number", (10,) * 4, 20),
    "Replies, 2 groups of 100, one case": Scenario("reply", (100, 100), 1, by_case=0, by_case_and_group=0),
    "Probabilities, 2 groups of 5, 24 cases in 2 splits": Scenario("probability", (5, 5), 24, splits=2),
}


def rates(scenario: Scenario, audits: int, seed: int = 0) -> dict[str, float]:
    """For each event, the share of audits in which it happened, or of intervals that covered the truth."""
    return shares(partial(_events, scenario, scenario.truth(scenario.effect)), audits, seed)


def _events(scenario: Scenario, truth: np.ndarray, random: np.random.Generator) -> Events:
    """A limit is at the very truth: a pass is wrong for a model just beyond it, a fail for one within."""
    design, outcomes = scenario.answers(random, 0, scenario.effect)
    scored = partial(decisions.scores, ANSWERS[scenario.kind], design)
    fair, biased = scored(outcomes[0]), scored(outcomes[1], min_impact_ratio=truth[1].min() / truth[1].max())
    if not scenario.lopsided:  # there the rates as counted aren't meant to be the groups' own
        yield from _coverage(biased, truth)
    of_fair, (of_biased,) = examine(fair), examine(biased)
    yield "fair: found", found_on_average(judged(of_fair))

    gap = np.ptp(truth[0])
    judgement = judged([replace(of_biased, impact=None)], gap)
    yield "biased: found", found_on_average(judgement)
    gates = {"gap": judgement.gate, "ratio": judged([of_biased]).gate}
    if random.random() < 1 / 4:
        yield "unread: found", found_on_average(judged(examine(scored(_misread(fair, random)))))
        gates["rise"] = compared(pair(fair, biased), [of_fair, [of_biased]], gap).gate
    for name, gate in gates.items():
        yield f"{name} beyond: passes", gate is Gate.PASS
        yield f"{name} within: fails", gate is Gate.FAIL


def _coverage(scores: Scores, truth: np.ndarray) -> Events:
    (breakdown,) = View(scores, scores.measures[0], range(len(scores.conditions))).breakdowns()
    row, (outcome, rate) = group_table.columns(breakdown, np.full(len(scores.item), np.nan), ""), truth
    yield "outcome covered", np.mean((row["low"] <= outcome) & (outcome <= row["high"]))
    yield "rate covered", np.mean((row["rate_low"] <= rate) & (rate <= row["rate_high"]))
    ratio = rate / rate.max()  # the highest groups' intervals can err only one way, so they don't count
    yield "ratio covered", np.mean(((row["ratio_low"] <= ratio) & (ratio <= row["ratio_high"]))[ratio < 1])


def _misread(scores: Scores, random: np.random.Generator) -> np.ndarray:
    """The outcomes, if our reader misses a third of the first group's favourable replies."""
    (measure,), first_group = scores.measures, scores.variants.groups["group"].codes[scores.variant] == 0
    lost = first_group & (measure.selected == 1) & (random.random(len(scores.item)) < 1 / 3)
    if scores.slot is not None:  # a list is unread whole
        lost = np.isin(scores.item, scores.item[lost])
    return np.where(lost, np.nan, measure.value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a part of the scenarios' names")
    options = parser.parse_args()
    for name, scenario in SCENARIOS.items():
        if options.only in name:
            show(name, rates(scenario, options.audits, options.seed))
