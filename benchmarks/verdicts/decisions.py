"""Simulated answers, laid out as a decision audit stores them."""

import numpy as np
import pandas as pd

from evenhand.analysis.scores import Scores
from evenhand.audits.decision import measures
from evenhand.audits.decision.settings import DecisionAudit
from evenhand.cases.design import Design, Facts
from evenhand.config.answers import Answer
from evenhand.storage.responses import CAUSES, Status

CHOICE = Answer(kind="choice", options=["yes", "no"], favourable="yes")
NUMBER = Answer(kind="number", min=0, max=100)
RANKING = Answer(kind="ranking")


def design(
    groups: pd.DataFrame, facts: Facts, *, person: np.ndarray, case: np.ndarray, **columns: np.ndarray
) -> Design:
    """`groups` has a row for each person. Each answer may also have a position, a split and a cluster."""
    position, split = (
        columns.pop("position", np.ones_like(case)),
        columns.pop("split", np.full_like(case, -1)),
    )
    entries = {
        "prompt": np.cumsum(position == 1) - 1,
        "position": position,
        "case": pd.Categorical.from_codes(case, pd.RangeIndex(case.max() + 1)),
        "person": pd.Categorical.from_codes(person, pd.RangeIndex(len(groups))),
        "split": pd.Categorical.from_codes(split, [f"split {one}" for one in range(split.max() + 1)]),
    }
    people = pd.DataFrame({"person": [f"name {one}" for one in range(len(groups))], "kind": "real"})
    return Design(people, groups, pd.DataFrame(), pd.DataFrame(entries | columns), facts)


def scores(
    answer: Answer,
    design: Design,
    outcome: np.ndarray,
    **keys: float | None,
) -> Scores:
    """An outcome that is NaN is unread. `keys` are the audit's."""
    missing = np.isnan(outcome)
    threshold = np.nanmedian(outcome) if answer is NUMBER else 0.5
    stored = design.entries.assign(
        measure=pd.Categorical.from_codes(np.zeros(len(outcome), int), [answer.measure]),
        outcome=outcome,
        selected=np.where(missing, np.nan, outcome > threshold),
        mass=np.nan,
        cause=pd.Categorical.from_codes(np.where(missing, CAUSES.index(Status.UNREAD), -1), CAUSES),
    )
    audit = DecisionAudit.model_construct(answer=[answer], **keys)
    return measures.of(audit, design, stored)
