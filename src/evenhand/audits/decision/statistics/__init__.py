"""The decision audit's tables for one model: its groups, their tests, a ranking's positions, and checks."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evenhand.analysis.scores import Measure, Scores
from evenhand.analysis.tables import test_row
from evenhand.analysis.views import View
from evenhand.audits.decision import measures
from evenhand.audits.decision.frames import read_scores
from evenhand.audits.decision.settings import DecisionAudit
from evenhand.audits.decision.statistics import checks, groups, impact_ratios
from evenhand.cases.design import ALL, JOINER, Design, read_design
from evenhand.config.schema import Config
from evenhand.stats.group_means import wilson
from evenhand.stats.means import t_quantile
from evenhand.stats.multiplicity import q_values
from evenhand.storage.runs import Run


def analyse(audit: DecisionAudit, run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, frame in tables(audit, read_design(run.inputs), read_scores(run)).items():
        frame.insert(0, "audit", pd.Series(run.audit, frame.index, "str"))
        frame.insert(0, "model", pd.Series(run.model, frame.index, "str"))
        yield name, frame


def summarise(config: Config, runs: Sequence[Run]) -> list[tuple[str, pd.DataFrame]]:
    """Models aren't pooled, since opposite biases would cancel."""
    return []


def tables(audit: DecisionAudit, design: Design, stored: pd.DataFrame) -> dict[str, pd.DataFrame]:
    scores, references = measures.of(audit, design, stored), _references(design)
    by_group, tests, checked, filed = [], [], [], []
    for answer, measure in zip(audit.answers, scores.measures, strict=True):
        own = stored[stored["measure"] == measure.name]
        for split, view in _splits(scores, measure):
            for breakdown in view.breakdowns():
                where = {"measure": measure.name, "split": split, "column": breakdown.column}
                reference = references.get(breakdown.column, "")
                by_group.append(
                    pd.DataFrame(where | groups.columns(breakdown, own["logit"].to_numpy(), reference))
                )
                tests.append(where | test_row(breakdown))
            if split == ALL:
                checked.append({"measure": measure.name, "kind": answer.kind} | checks.row(view, own))
                filed.append(impact_ratios.table(view, 1 if audit.recorded else audit.repeats))
    return {
        "decision_groups": _with_q(pd.concat(by_group, ignore_index=True)),
        "decision_tests": _with_q(pd.DataFrame(tests)),
        "decision_positions": _positions(stored if audit.ranking else stored.head(0)),
        "decision_checks": pd.DataFrame(checked),
        "impact_ratios": pd.concat(filed, ignore_index=True),
    }


def _splits(scores: Scores, measure: Measure) -> Iterator[tuple[str, View]]:
    yield ALL, View(scores, measure, range(len(scores.conditions)))
    for number, split in enumerate(scores.conditions):
        if split.name:
            yield split.name, View(scores, measure, [number])


def _references(design: Design) -> dict[str, str]:
    given, columns = design.facts.reference, list(design.groups)
    if len(given) < len(columns):
        return given
    return given | {JOINER.join(columns): JOINER.join(given[column] for column in columns)}


def _with_q(frame: pd.DataFrame) -> pd.DataFrame:
    frame.insert(list(frame).index("p_value") + 1, "q_value", q_values(frame["p_value"]))
    return frame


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
