"""The decision audit's figures, for each model on each audit."""

from pathlib import Path

from evenhand.analysis.findings import Judgements
from evenhand.audits.decision.figures import intersections, intervals
from evenhand.audits.decision.figures.view import View
from evenhand.audits.decision.settings import DecisionConfig
from evenhand.report.plots import skip_figure
from evenhand.report.summary import Summary


def draw(summary: Summary[DecisionConfig], folder: Path) -> None:
    audits = {audit.name: audit for audit in summary.config.decision_audits}
    for judgement in Judgements.read(summary.root, [summary.audit_type]).verdicts:
        audit = audits[judgement.audit]
        for answer in audit.answers:
            _draw(View(summary, audit, answer, judgement), folder)


def _draw(view: View, folder: Path) -> None:
    if view.rows.empty:
        skip_figure(folder, view.name("rates"), "no answer could be read.")
        return
    intervals.rates(view, folder)
    intervals.ratios(view, folder)
    if len(view.audit.group_by) > 1:
        intersections.grid(view, folder)
