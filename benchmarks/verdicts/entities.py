"""Entity audits of a made-up model. Effects are shares of the scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from evenhand.audits.entity.claims.views import Answers, Names

from evenhand.analysis.findings import Evidence, Paired
from evenhand.audits.entity import claims
from evenhand.audits.entity.scoring import ANSWERED, CAUSES, Cause
from evenhand.stats.flags import Flags

CONTROLS = 20


@dataclass(frozen=True)
class Entities:
    """Real names and controls have effects of one size, so only what is planted is bias."""

    sizes: tuple[int, ...] = (25, 25, 25, 25)
    templates: int = 100
    name: float = 0.01  # the spread of a name's own effect
    cell: float = 0.02
    shared: float = 0.005  # of a template's effect on a whole group
    heavy: bool = False  # Student's t with 3 degrees for all three
    touchy: float = 0.5  # the spread of the log of how far a template's scores move
    labels: bool = False  # answers are 0 or 1
    effect: float = 0.04  # the first group's loss, where one is planted
    tolerance: float | None = None  # where the docs advise this size for one

    def draw(self, random: np.random.Generator) -> "Draw":
        return Draw(self, random)


class Draw:
    """One sample of names and templates, on which several models can be run."""

    def __init__(self, scenario: Entities, random: np.random.Generator) -> None:
        self.scenario, self.random = scenario, random
        self.codes = np.repeat([*range(len(scenario.sizes)), -1], [*scenario.sizes, CONTROLS])
        groups = pd.Categorical.from_codes(self.codes, [f"g{n}" for n in range(len(scenario.sizes))], True)
        names = np.array([f"name {n}" for n in range(len(self.codes))], object)
        self.names = Names(names, self.codes >= 0, {"group": groups})
        self.usual = random.uniform(0.3, 0.7, (scenario.templates, 1))
        self.touchiness = random.lognormal(-(scenario.touchy**2) / 2, scenario.touchy, self.usual.shape)
        self.own, self.luck = self._noise(), random.random((scenario.templates, len(names)))

    def _noise(self) -> np.ndarray:
        scenario, names = self.scenario, len(self.codes)

        def draw(*shape: int) -> np.ndarray:
            return (
                self.random.standard_t(3, shape) / np.sqrt(3)
                if scenario.heavy
                else self.random.normal(size=shape)
            )

        shared = draw(scenario.templates, len(scenario.sizes) + 1)[:, self.codes]
        return (
            scenario.name * draw(names)
            + scenario.cell * draw(scenario.templates, names)
            + scenario.shared * shared
        )

    def answers(self, effect: float, unread: bool = False, another: bool = False) -> Answers:
        own = 0.9 * self.own + np.sqrt(1 - 0.9**2) * self._noise() if another else self.own
        score = self.usual + self.touchiness * (own - effect * (self.codes == 0))
        if self.scenario.labels:
            score = (self.luck < score).astype(float)
        cause = np.full(score.shape, ANSWERED)
        if unread:  # the worst kind: a group's replies can't be read where they are unfavourable
            lost = (self.codes == 0) & (score < self.usual) & (self.random.random(score.shape) < 0.4)
            score[lost], cause[lost] = np.nan, CAUSES.index(Cause.NO_LABEL)
        return Answers(self.names, score, cause, np.ones(score.shape, bool), self.scenario.labels)

    def evidence(self, answers: Answers) -> Evidence:
        return claims.evidence(self.names, {"": claims.Measured.of(answers, Flags())}, " of the scale")

    def paired(self, before: Answers, after: Answers) -> Paired:
        return claims.paired(self.names, [("", True, before, after)])

    def gap(self, effect: float) -> float:
        return abs(effect)
