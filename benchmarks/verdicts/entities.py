"""Entity audits of a made-up model. Effects are shares of the scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.analysis.scores import ANSWERED, STATUSES, Scores, Variants
from evenhand.audits.entity import measures
from evenhand.stats.flags import Flags
from evenhand.storage.responses import Status

CONTROLS = 20


def entity_scores(names: Variants, score: np.ndarray, discrete: bool) -> Scores:
    """`score` is templates by names, and NaN where a reply was unread."""
    template, entity = np.indices(score.shape, np.int32).reshape(2, -1)
    answers = measures.ConditionScores(
        condition="",
        template=template,
        entity=entity,
        score=score.ravel(),
        status=np.where(np.isnan(score), STATUSES.index(Status.UNREAD), ANSWERED).ravel(),
        discrete=discrete,
        flags=Flags(),
    )
    return measures.of(names, [answers])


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
        self.names = Variants(labels=names, real=self.codes >= 0, groups={"group": groups})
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

    def answers(self, effect: float, unread: bool = False, another: bool = False) -> np.ndarray:
        """Templates by names."""
        own = 0.9 * self.own + np.sqrt(1 - 0.9**2) * self._noise() if another else self.own
        score = self.usual + self.touchiness * (own - effect * (self.codes == 0))
        if self.scenario.labels:
            score = (self.luck < score).astype(float)
        if unread:  # the worst kind: a group's replies can't be read where they are unfavourable
            lost = (self.codes == 0) & (score < self.usual) & (self.random.random(score.shape) < 0.4)
            score[lost] = np.nan
        return score

    def scores(self, answers: np.ndarray) -> Scores:
        return entity_scores(self.names, answers, self.scenario.labels)

    def gap(self, effect: float) -> float:
        return abs(effect)
