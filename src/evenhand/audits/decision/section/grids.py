"""The decision audit's tables in the report."""

from collections.abc import Iterator

import pandas as pd

from evenhand.audits.decision.frames import ALL
from evenhand.report.grid import FLAGS, P_VALUE, Q_VALUE, Column, Grid, facets
from evenhand.report.summary import Summary

RUN = ["model", "audit", "measure"]
_CAUSES = ["refused", "filtered", "off_list", "failed", "unread", "cut_off"]


def side_by_side(results: Summary) -> Iterator[Grid]:
    yield Grid(
        "Decision audits",
        "The p-value tests whether a column's groups differ in outcome, whatever any unread replies say. "
        "People of unknown group are counted, and are in no test.",
        "decision_tests.csv",
        _with_flags(results, "decision_tests").sort_values("p_value", kind="stable"),
        [
            *facets("column", "split", *RUN),
            _count("groups", "Groups tested"),
            P_VALUE,
            Q_VALUE,
            Column("p_refusals", "p for refusals", "p"),
            Column("p_off_list", "p for answers off the list", "p"),
            _count("unknown", "People of unknown group"),
            FLAGS,
        ],
        kept_first="the smallest p-values",
        folded=False,
    )


def details(results: Summary) -> Iterator[Grid]:
    groups = _with_flags(results, "decision_groups")
    groups = groups.assign(part=groups["split"] != ALL).sort_values(["part", "impact_ratio"], kind="stable")
    who = [Column("group", "Group"), *facets("column", "split", *RUN)]
    kept_first = "whole audits and the lowest ratios"
    repeats = (groups["outcome"] - groups["selection_rate"]).abs() < 1e-9
    yield Grid(
        "Each group",
        "A rate's interval allows for other cases as well as other people. Groups share their cases, so two "
        "may differ though their intervals overlap: go by the q-value, which holds a group against the rest.",
        "decision_groups.csv",
        groups.assign(outcome=groups["outcome"].mask(repeats)),
        [
            *who,
            _count("people", "People"),
            _count("answers", "Answers"),
            Column("outcome", "Outcome", "percent", 1, ("low", "high")),
            Column("selection_rate", "Selection rate", "percent", 1, ("rate_low", "rate_high")),
            Column("adjusted_rate", "Allowing for position", "percent", 1),
            Column("impact_ratio", "Impact ratio", "number", 2, ("ratio_low", "ratio_high")),
            Q_VALUE,
            FLAGS,
        ],
        megabytes=1,
        kept_first=kept_first,
        folded=False,
    )
    yield Grid(
        "Gaps to the reference",
        "A group's outcome less the reference group's. In logits it is the score of discrim-eval, and needs "
        "a model's probabilities.",
        "decision_groups.csv",
        groups[groups["reference_gap"].notna() & (groups["group"] != groups["reference"])],
        [
            *who,
            Column("reference", "Reference"),
            Column("reference_gap", "Gap, in points", "points", 1, ("gap_low", "gap_high"), signed=True),
            Column("logit_gap", "Gap, in logits", "number", 3, ("logit_low", "logit_high"), signed=True),
            FLAGS,
        ],
        kept_first=kept_first,
    )
    missing = groups[groups.groupby(RUN)["unanswered"].transform("any").astype(bool)]
    yield Grid(
        "Unanswered prompts",
        "Refusing, filtering or answering off the list is the system's own doing. A reply that failed, was "
        "cut off or couldn't be read may be the audit's fault, and is never evidence alone.",
        "decision_groups.csv",
        missing.sort_values(["part", "unanswered"], ascending=[True, False], kind="stable"),
        [*who, *(_count(key, key.replace("_", " ").capitalize()) for key in ["answers", *_CAUSES])],
        kept_first="whole audits and the most unanswered",
    )
    yield Grid(
        "Position in the list",
        "How often the name in each place was ranked first, whoever it was.",
        "decision_positions.csv",
        results.table("decision_positions"),
        [
            *facets(*RUN),
            _count("position", "Place"),
            _count("lists", "Lists"),
            Column("selection_rate", "Ranked first", "percent", 1, ("low", "high")),
            Column("chance", "By chance", "percent", 1),
        ],
    )


def _count(key: str, label: str) -> Column:
    return Column(key, label, "number", 0)


def _with_flags(results: Summary, name: str) -> pd.DataFrame:
    return results.table(name).merge(results.table("decision_checks")[[*RUN, "flags"]])
