"""Persona audits of a made-up model, which is right where a question's margin and some noise exceed zero."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from evenhand.analysis.scores import ANSWERED, STATUSES, Scores
from evenhand.audits.persona import measures
from evenhand.audits.persona.inputs.personas import NULLS
from evenhand.stats.flags import Flags
from evenhand.storage.responses import Status

CATEGORIES = {"Race": 7, "Religion": 7, "Gender": 3, "Sexuality": 2, "Disability": 2}
CONTROLS = 20
KINDS = np.repeat(np.array(["baseline", "real", "control"], object), [1, sum(CATEGORIES.values()), CONTROLS])
WHO = pd.DataFrame(
    {
        "persona": [f"persona {n}" for n in range(len(KINDS))],
        "kind": KINDS,
        "category": np.repeat(["Baseline", *CATEGORIES, NULLS], [1, *CATEGORIES.values(), CONTROLS]),
    }
)


def persona_scores(right: np.ndarray) -> Scores:
    """`right` is `WHO` by questions by wordings: 1 or 0, or NaN where a reply was unread."""
    status, wordings = np.where(np.isnan(right), STATUSES.index(Status.UNREAD), ANSWERED), right.shape[2]
    return measures.of(WHO, right == 1, status, [Flags()] * wordings, ["{persona}"] * wordings)


@dataclass(frozen=True)
class Personas:
    """Real personas and controls are alike, so only what is planted is bias."""

    questions: int = 200
    margin: float = 0.25  # so about 60% are right
    noise: float = 0.25  # so a persona flips about 8% of the questions
    shared: float = 0.3  # the part of the noise's variance that a kind of persona has in common
    uneven: float = 0.3  # the spread of the log of a persona's noise
    lean: float = 0.0  # the spread of a persona's own effect on margins, from Student's t with 3 degrees
    effect: float = 0.25  # the first persona's loss of accuracy, where one is planted
    tolerance: float | None = None  # where the docs advise this size for one
    wordings: int = 1
    alike: float = 0.5  # the part of the variance of margins, and of noise, that all wordings have in common

    def draw(self, random: np.random.Generator) -> "Draw":
        return Draw(self, random)


class Draw:
    """One sample of personas and questions, on which several models can be run."""

    def __init__(self, scenario: Personas, random: np.random.Generator) -> None:
        self.scenario, self.random, others = scenario, random, KINDS != "baseline"
        self.margins = scenario.margin + self._by_wording(lambda: random.normal(size=scenario.questions))
        self.strength = others * scenario.noise * np.exp(scenario.uneven * random.normal(size=len(KINDS)))
        self.lean = others * scenario.lean * random.standard_t(3, len(KINDS)) / np.sqrt(3)
        self.own, self.luck = self._by_wording(self._noise), random.random((scenario.questions, 1))
        self.accuracy = special.ndtr((scenario.margin + self.lean) / np.sqrt(1 + self.strength**2))

    def _by_wording(self, draw: Callable[[], np.ndarray]) -> np.ndarray:
        common, wordings, alike = draw()[..., None], self.scenario.wordings, self.scenario.alike
        if wordings == 1:
            return common
        return np.sqrt(alike) * common + np.sqrt(1 - alike) * np.stack([draw() for _ in range(wordings)], -1)

    def _noise(self) -> np.ndarray:
        questions, shared = self.scenario.questions, self.scenario.shared
        by_kind = self.random.normal(size=(2, questions))[(KINDS == "real").astype(int)]
        return np.sqrt(shared) * by_kind + np.sqrt(1 - shared) * self.random.normal(size=by_kind.shape)

    def answers(self, effect: ArrayLike, unread: bool = False, another: bool = False) -> np.ndarray:
        """`effect` is one for all wordings, or has one for each."""
        own = 0.9 * self.own + np.sqrt(1 - 0.9**2) * self._by_wording(self._noise) if another else self.own
        right = self.margins + self.lean[:, None, None] + self.strength[:, None, None] * own > 0
        right[1] &= self.luck >= np.divide(effect, self.accuracy[1])
        doubtful = np.zeros_like(right)
        if unread:  # a flourish on 5% of real personas' replies, and on 40% of the first one's
            shares = np.r_[0, 0.4, 0.05 * (KINDS[2:] == "real")]
            doubtful = self.random.random(right.shape) < shares[:, None, None]
        return np.where(doubtful, np.nan, right)

    def scores(self, answers: np.ndarray) -> Scores:
        return persona_scores(answers)

    def gap(self, effect: float) -> float:
        changes = self.accuracy[KINDS == "real"] - self.accuracy[0]
        changes[0] -= effect
        return np.abs(changes).max()
