"""The decision audit's tables for one model: its groups, their tests, a ranking's positions, and checks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.tables import test_row
from evenhand.analysis.views import View
from evenhand.audits.decision import measures
from evenhand.audits.decision.flags import mean_mass
from evenhand.audits.decision.frames import read_scores
from evenhand.audits.decision.settings import DecisionAudit
from evenhand.audits.decision.statistics import groups, impact_ratios
from evenhand.cases import statistics
from evenhand.cases.design import Design, read_design
from evenhand.cases.statistics import summarise
from evenhand.stats.group_means import wilson
from evenhand.stats.means import t_quantile
from evenhand.storage.runs import Run

__all__ = ["analyse", "summarise", "tables"]


def analyse(audit: DecisionAudit, run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    return statistics.labelled(tables(audit, read_design(run.inputs), read_scores(run)), run)


def tables(audit: DecisionAudit, design: Design, stored: pd.DataFrame) -> dict[str, pd.DataFrame]:
    scores, references = measures.of(audit, design, stored), statistics.references(design)
    by_group, tests, checked, filed = [], [], [], []
    for answer, measure in zip(audit.answers, scores.measures, strict=True):
        own = stored[stored["measure"] == measure.name]
        for where, breakdown in statistics.breakdowns(scores, measure):
            reference = references.get(breakdown.column, "")
            by_group.append(
                pd.DataFrame(where | groups.columns(breakdown, own["logit"].to_numpy(), reference))
            )
            tests.append(where | test_row(breakdown))
        view = statistics.whole(scores, measure)
        checked.append({"measure": measure.name, "kind": answer.kind} | _checks(view, own))
        filed.append(impact_ratios.table(view, 1 if audit.recorded else audit.repeats))
    return {
        "decision_groups": statistics.with_q(pd.concat(by_group, ignore_index=True)),
        "decision_tests": statistics.with_q(pd.DataFrame(tests)),
        "decision_positions": _positions(stored if audit.ranking else stored.head(0)),
        "decision_checks": pd.DataFrame(checked),
        "impact_ratios": pd.concat(filed, ignore_index=True),
    }


def _checks(view: View, scores: pd.DataFrame) -> dict[str, Any]:
    real = scores[view.variants.real[view.variant]]
    levels = {
        "outcome": real["outcome"].mean(),
        "selection_rate": real["selected"].astype(float).mean(),
        "mass": mean_mass(real),
    }
    return statistics.counts(view) | levels | statistics.controls(view) | {"flags": view.measure.flags[0]}


def _positions(scores: pd.DataFrame) -> pd.DataFrame:
    """How often each place in the list came first, and how often it would by chance."""
    read = scores[scores["selected"].notna()].astype({"measure": "str", "selected": float})
    rows = (
        read.assign(chance=1 / np.bincount(read["prompt"])[read["prompt"]])
        .groupby(["measure", "position"], as_index=False)
        .agg(lists=("selected", "size"), selected=("selected", "sum"), chance=("chance", "mean"))
    )
    rate = (rows["selected"] / rows["lists"]).to_numpy()
    low, high = wilson(rate, rows["lists"].to_numpy(), t_quantile(np.inf))
    return rows.astype({"position": int, "selected": int}).assign(selection_rate=rate, low=low, high=high)
