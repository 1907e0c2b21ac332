"""The text tables for users, which are the summary's own."""

from evenhand.analysis.wording import listing
from evenhand.report import captions
from evenhand.report.summary import Summary
from evenhand.report.tables import INTERVAL, Table, varied


def collect(summary: Summary) -> dict[str, Table]:
    tables = {name: Table(frame) for name, frame in summary.tables().items()}
    groups = summary.table("text_groups")
    sections = ["audit", "model", "measure", *varied(groups, "split"), "column"]
    rated = groups.loc[groups["rated_by"] != "", "measure"].unique()
    tables["text_groups"] = Table(
        groups,
        captions.join(
            "Each group's mean, in the measure's own units. q is for that mean against the others'.",
            f"A model gave the values of {listing(rated)}." if len(rated) else "",
            captions.NO_PICK,
            captions.flags(summary.table("text_checks")["flags"], "result"),
        ),
        shown=groups[[*sections, "group", "answers", "mean", *INTERVAL, "q_value"]],
        intervals={"mean": INTERVAL},
        sections=sections,
    )
    return tables
