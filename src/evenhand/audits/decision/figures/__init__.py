"""The decision audit's figures, for each model on each audit."""

from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.analysis.findings import Judgement, Judgements
from evenhand.audits.decision.figures import intersections
from evenhand.audits.decision.settings import DecisionAudit, DecisionConfig
from evenhand.config.answers import Answer
from evenhand.report.groups import GroupFigures
from evenhand.report.plots import skip_figure
from evenhand.report.summary import Summary
from evenhand.storage.files import read_frame


def draw(summary: Summary[DecisionConfig], folder: Path) -> None:
    audits = {audit.name: audit for audit in summary.config.decision_audits}
    for judgement in Judgements.read(summary.root, [summary.audit_type]).verdicts:
        for answer in audits[judgement.audit].answers:
            _draw(summary, audits[judgement.audit], answer, judgement, folder)


def _draw(summary: Summary, audit: DecisionAudit, answer: Answer, judgement: Judgement, folder: Path) -> None:
    run = {"audit": audit.name, "model": judgement.model}
    check = summary.table("decision_checks", measure=answer.measure, **run).iloc[0]
    table = summary.table("decision_groups", **run)
    table = table.assign(mean=table["adjusted_rate"].fillna(table["outcome"]))
    figures = GroupFigures(table, judgement, answer.measure, check["flags"])
    name = f"{audit.name}_{judgement.model}"
    if len(audit.answers) > 1:  # a field may be any text, so it names no file
        name += f"+{answer.name or audit.answers.index(answer) + 1}"
    if figures.rows.empty:
        return skip_figure(folder, f"decision_rates_{name}", "no answer could be read.")
    axis = _axis(answer, figures.rows)
    controls = [check["control_low"], check["control_high"]] if check["controls"] else []
    figures.means(folder, f"decision_rates_{name}", axis, shares=True, controls=controls)
    figures.ratios(folder, f"decision_ratios_{name}", audit.min_impact_ratio)
    if len(audit.group_by) > 1:
        groups = read_frame(summary.root / "inputs" / audit.name / "groups.parquet")
        intersections.grid(figures, groups, axis, folder, f"decision_intersections_{name}")


def _axis(answer: Answer, rows: pd.DataFrame) -> str:
    if answer.kind == "ranking":
        return "Share ranked first, allowing for position"
    if answer.kind == "number":
        worst, best = answer.range
        return f"Answer, as a share of the scale from {worst:g} to {best:g}"
    if np.allclose(rows["outcome"], rows["selection_rate"], rtol=0, atol=1e-9):
        return "Share selected"
    return f"Probability of “{answer.favourable}”"
