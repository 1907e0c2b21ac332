"""One model's answers, broken down by each column's groups, overall and in each split."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand.audits.decision.frames import CAUSES, JOINER, Design, read_design, read_scores
from evenhand.audits.decision.inputs import read_answer
from evenhand.audits.decision.settings import Answer
from evenhand.audits.decision.statistics import positions
from evenhand.audits.decision.statistics.clusters import Clusters
from evenhand.audits.decision.statistics.rates import Rates
from evenhand.storage.responses import Status
from evenhand.storage.runs import Run

ALL = "(all)"  # in place of a split
REFUSALS = [CAUSES.index(cause) for cause in (Status.REFUSED, Status.FILTERED)]


class Answers:
    """Its arrays have a row for each answer, controls' too."""

    def __init__(self, answer: Answer, design: Design, scores: pd.DataFrame) -> None:
        self.answer, self.design, self.scores = answer, design, scores
        self.ranking = answer.kind == "ranking"
        self.person, self.cause, self.split = (
            scores[name].array.codes for name in ("person", "cause", "split")
        )
        self.outcome, self.selected, self.logit = (
            scores[name].to_numpy(float) for name in ("outcome", "selected", "logit")
        )
        self.split_names = list(scores["split"].dtype.categories)
        self.real = (design.people["kind"].to_numpy() == "real")[self.person]
        self.refused = np.isin(self.cause, REFUSALS)
        self.unread = (self.cause >= 0) & ~self.refused  # or failed, or cut off: it may be our fault
        # What is sampled: a ranking's lists, and in records with no names, each row's own person.
        self.case = scores["prompt"].to_numpy() if self.ranking else scores["case"].array.codes
        self.who = self.person if design.facts.named else np.arange(len(scores))
        self.slot = positions.slots(scores) if self.ranking else None

    @classmethod
    def read(cls, run: Run) -> "Answers":
        return cls(read_answer(run.inputs), read_design(run.inputs), read_scores(run))

    @cached_property
    def known(self) -> np.ndarray:
        """Real people's outcomes."""
        return self.outcome[self.real & (self.cause < 0)]

    @cached_property
    def binary(self) -> bool:
        return self.answer.kind != "number" and bool(((self.known == 0) | (self.known == 1)).all())

    @cached_property
    def step(self) -> float:
        """A number in a reply moves in jumps too, of about its spread."""
        if self.answer.kind == "number":
            return float(self.known.std()) if len(self.known) else 0
        return float(self.binary)

    @cached_property
    def reach(self) -> float:
        """An unread reply might have had any outcome that a read one had."""
        return 1 if self.binary or not len(self.known) else float(np.ptp(self.known))

    @cached_property
    def cases(self) -> int:
        return len(pd.unique(self.case))

    @cached_property
    def people(self) -> int:
        return len(pd.unique(self.who[self.real]))

    @cached_property
    def columns(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each column and their intersection, the groups' labels and each person's group, or -1."""
        columns = {
            str(name): (groups.dtype.categories.to_numpy(object), groups.array.codes)
            for name, groups in self.design.groups.items()
        }
        if len(columns) > 1:
            labels, codes = zip(*columns.values(), strict=True)
            known, together = np.min(codes, axis=0) >= 0, np.full(len(codes[0]), -1)
            sizes = [len(own) for own in labels]
            kinds, together[known] = np.unique(
                np.ravel_multi_index([own[known] for own in codes], sizes), return_inverse=True
            )
            parts = [own[rows] for own, rows in zip(labels, np.unravel_index(kinds, sizes), strict=True)]
            joined = [JOINER.join(groups) for groups in zip(*parts, strict=True)]
            columns[JOINER.join(columns)] = np.array(joined, object), together
        return columns

    @cached_property
    def references(self) -> dict[str, str]:
        given, columns = self.design.facts.reference, list(self.design.groups)
        if len(given) < len(columns):
            return given
        return given | {JOINER.join(columns): JOINER.join(given[column] for column in columns)}

    def splits(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each one's name, and its real people's rows."""
        rows = np.flatnonzero(self.real)
        yield ALL, rows
        for code, name in enumerate(self.split_names):
            yield name, rows[self.split[rows] == code]

    def breakdowns(self) -> Iterator["Breakdown"]:
        """One at a time, as each may be as large as the answers."""
        for split, rows in self.splits():
            for column, (_, groups) in self.columns.items():
                if (groups[self.person[rows]] >= 0).any():
                    yield Breakdown(self, split, column, rows)


class Breakdown:
    """One column's groups in one split."""

    def __init__(self, answers: Answers, split: str, column: str, rows: np.ndarray) -> None:
        self.answers, self.split, self.column = answers, split, column
        labels, groups = answers.columns[column]
        group = groups[answers.person[rows]]
        self.unknown = len(pd.unique(answers.who[rows[group < 0]]))
        self._rows, group = rows[group >= 0], group[group >= 0]
        present = np.bincount(group, minlength=len(labels)) > 0
        slot = None if answers.slot is None else answers.slot[self._rows]
        self.clusters = Clusters(
            labels[present],
            (np.cumsum(present) - 1)[group],
            answers.case[self._rows],
            answers.who[self._rows],
            slot,
        )

    @property
    def where(self) -> str:
        return where(self.column, self.split)

    def total(self, values: np.ndarray) -> np.ndarray:
        return self.clusters.total(values[self._rows])

    def rates(self, values: np.ndarray, step: float = 1) -> Rates:
        return replace(self.clusters.rates(values[self._rows], step), named=self.answers.design.facts.named)

    def doubting(self, rates: Rates, missing: np.ndarray, reach: float = 1) -> Rates:
        return self.clusters.doubting(rates, missing[self._rows], reach)

    @cached_property
    def outcome(self) -> Rates:
        answers = self.answers
        return self.doubting(self.rates(answers.outcome, answers.step), answers.unread, answers.reach)

    @cached_property
    def selection(self) -> Rates:
        if self.answers.binary:
            return self.outcome
        return self.doubting(self.rates(self.answers.selected), self.answers.unread)

    def missing(self, which: np.ndarray) -> Rates | None:
        """How often the tested groups' answers are missing in some way, if any are."""
        return self.rates(which.astype(float)).tested if which[self._rows].any() else None


def where(column: str, split: str) -> str:
    """The subject of a claim."""
    return column if split == ALL else f"{column}, in {split}"
