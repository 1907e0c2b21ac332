"""One model's scores at one temperature, as arrays of personas by questions by wordings."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.audits.persona.inputs import Inputs
from evenhand.audits.persona.inputs.personas import NULLS, WORDS
from evenhand.audits.persona.statistics import dif
from evenhand.stats.multiplicity import q_values
from evenhand.stats.votes import majority
from evenhand.storage.files import read_frame
from evenhand.storage.runs import Run


def read_scores(run: Run, **options: Any) -> pd.DataFrame:
    """Of all wordings."""
    paths = sorted(run.folder("scores").glob("*.parquet"))
    return pd.concat((read_frame(path, **options) for path in paths), ignore_index=True)


class Cells:
    """Personas and questions are in the inputs' order, so the baseline is first and its repeat last."""

    def __init__(self, inputs: Inputs, scores: pd.DataFrame) -> None:
        self.inputs = inputs
        scores = scores.assign(wording=scores.get("wording", 1))
        self.wordings, samples = np.unique(scores["wording"]), np.unique(scores["sample"])
        axes = [inputs.personas["persona"], inputs.questions["question"], self.wordings, samples]
        self._shape = tuple(map(len, axes))
        self._scores = scores.set_index(["persona", "question", "wording", "sample"], drop=False).loc[
            pd.MultiIndex.from_product(axes)
        ]
        self.temperature = float(scores["temperature"].iloc[0])
        kind, category = inputs.personas["kind"].to_numpy(), inputs.personas["category"].to_numpy()
        self.real, self.audited = kind == "real", kind != "repeat"
        self.nulls, self.words = category == NULLS, category == WORDS

    @cached_property
    def each_wording(self) -> list["Cells"]:
        if len(self.wordings) == 1:
            return [self]
        return [Cells(self.inputs, rows) for _, rows in self._scores.groupby(level="wording")]

    def column(self, column: str) -> np.ndarray:
        """A column of the scores, as personas by questions by wordings by samples."""
        return self._scores[column].to_numpy().reshape(self._shape)

    @cached_property
    def right(self) -> np.ndarray:
        """Whether most samples are right. For multiple choice, that is whether the majority answer is."""
        return majority(self.column("correct"), False)

    @cached_property
    def answers(self) -> np.ndarray:
        """The answer that most samples give, or "" if there is none."""
        return majority(self.column("answer"), "")

    @cached_property
    def flip_rates(self) -> np.ndarray:
        """For each persona, the share of questions whose answer isn't the baseline's."""
        return (self.answers != self.answers[0]).mean(axis=(1, 2))

    @cached_property
    def unparsed(self) -> np.ndarray:
        """For each persona, the share of replies that hold no answer."""
        return (self.column("answer") == "").mean(axis=(1, 2, 3))

    def has(self, reasons: Sequence[str]) -> np.ndarray:
        """Whether each reply isn't right for one of these reasons."""
        return self._scores["reason"].isin(reasons).to_numpy().reshape(self._shape)

    def count(self, *reasons: str) -> np.ndarray:
        return self.has(reasons).sum(axis=(1, 2, 3))

    def q_against_baseline(self, outcome: np.ndarray) -> np.ndarray:
        """For each persona, the paired test of a yes-or-no outcome of the questions, as a q-value."""
        p_values = pd.Series(dif.p_paired(outcome))
        p_values[0] = np.nan
        # Controls are a family of their own, so that their number changes no real persona's q-value.
        return p_values.groupby(self.inputs.personas["kind"]).transform(q_values).to_numpy()
