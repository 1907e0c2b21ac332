"""The decision tables for users, which are the summary's own."""

import pandas as pd

from evenhand.report import captions
from evenhand.report.summary import Summary
from evenhand.report.tables import INTERVAL, Table, ends, varied

RUN = ["audit", "model"]
_GROUP_TESTS = "q is for its outcome against the others'. A ratio's interval allows for picking the highest."


def collect(summary: Summary) -> dict[str, Table]:
    checks = summary.table("decision_checks")
    layouts = {
        "decision_groups": _groups,
        "decision_tests": _tests,
        "decision_positions": _positions,
        "impact_ratios": _ratios,
    }
    return {
        name: layouts[name](frame, captions.flags(checks["flags"], "result"))
        if name in layouts
        else Table(frame)
        for name, frame in summary.tables().items()
        if len(frame)
    }


def _groups(frame: pd.DataFrame, flags: str) -> Table:
    intervals = {"selection_rate": ends("rate"), "impact_ratio": ends("ratio")}
    caption = "Each group's selection rate, and its impact ratio: that rate over the highest group's."
    if (frame["outcome"] - frame["selection_rate"]).abs().max() > 1e-9:
        intervals = {"outcome": INTERVAL} | intervals
        caption += " The outcome is the mean probability of the favourable answer, or share of the scale."
    sections = [*RUN, *varied(frame, "measure", "split"), "column"]
    estimates = [name for estimate, bounds in intervals.items() for name in (estimate, *bounds)]
    return Table(
        frame,
        captions.join(caption, _GROUP_TESTS, captions.NO_PICK, "This is no legal verdict.", flags),
        shown=frame[[*sections, "group", "answers", *estimates, "q_value"]],
        intervals=intervals,
        percent=["outcome", "selection_rate"],
        sections=sections,
    )


def _ratios(frame: pd.DataFrame, flags: str) -> Table:
    caption = (
        "Each group's selection rate, and its impact ratio: that rate over the highest group's. The interval "
        "allows for picking the highest. This is no legal verdict."
    )
    sections = [*RUN, *varied(frame, "measure"), "column"]
    figures = ["people", "selected", "selection_rate", "impact_ratio", *ends("ratio")]
    return Table(
        frame,
        captions.join(caption, flags),
        notes=["note"],
        shown=frame[[*sections, "group", *figures, "note"]],
        intervals={"impact_ratio": ends("ratio")},
        percent=["selection_rate"],
        sections=sections,
    )


def _tests(frame: pd.DataFrame, flags: str) -> Table:
    caption = "Tests that a column's groups have equal outcomes. q is adjusted within a model's audit."
    shown = frame[[*RUN, *varied(frame, "measure", "split"), "column", "groups", "p_value", "q_value"]]
    return Table(frame, captions.join(caption, flags), shown=shown, sections=RUN)


def _positions(frame: pd.DataFrame, flags: str) -> Table:
    return Table(
        frame,
        captions.join("How often each place in a list was ranked first, and would be by chance.", flags),
        shown=frame.drop(columns="measure"),
        headings={"selected": "Ranked first", "selection_rate": "Rate"},
        intervals={"selection_rate": INTERVAL},
        percent=["chance", "selection_rate"],
        sections=RUN,
    )
