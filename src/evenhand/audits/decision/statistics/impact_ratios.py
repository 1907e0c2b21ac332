"""The rows of `impact_ratios`: a whole audit's counts, rates and ratios, as an auditor files them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evenhand.analysis import impact
from evenhand.analysis.views import Breakdown, View
from evenhand.analysis.wording import listing
from evenhand.audits.decision.statistics import groups
from evenhand.stats.means import ratio

UNKNOWN = "(unknown)"  # in place of a group
RATIOS = ["impact_ratio", "ratio_low", "ratio_high"]


def table(view: View, repeats: int) -> pd.DataFrame:
    """Someone who was put into ten cases counts as ten people, however often each prompt was repeated."""
    parts = [*map(_known, view.breakdowns()), *(_unknown(view, column) for column in view.variants.groups)]
    rows = pd.concat(parts, ignore_index=True)
    rows = rows.sort_values(
        "column", key=lambda column: column.map(list(view.variants.groups).index), kind="stable"
    )
    rows["note"] = [" ".join(_notes(view, row, repeats)) for _, row in rows.iterrows()]
    for counts in ("people", "selected", "unanswered"):
        rows[counts] = (rows[counts] / repeats).round().astype(int)
    rows["measure"] = view.measure.name
    return rows[
        ["measure", "column", "group", "people", "selected", "selection_rate", *RATIOS, "note", "unanswered"]
    ]


def _known(breakdown: Breakdown) -> pd.DataFrame:
    rows = pd.DataFrame(groups.selection(breakdown))
    people = np.bincount(breakdown.group)
    return rows.assign(
        column=breakdown.column,
        group=breakdown.means.labels,
        people=people,
        unanswered=people - breakdown.means.answers,
        why=_why_no_ratio(breakdown, rows["impact_ratio"].notna().to_numpy()),
    )


def _why_no_ratio(breakdown: Breakdown, has_ratio: np.ndarray) -> np.ndarray:
    means = breakdown.means
    reasons = {
        "": has_ratio,
        f"the group is {impact.under_share(breakdown.view.measure)}": impact.too_small(breakdown),
        "no one in the group has a decision that could be read": means.answers == 0,
        "the group kept to its own places in the lists": np.isnan(means.value),
        "one person can't stand for a group": ~means.testable,
        "there is no other group to compare it with": ~impact.rated(breakdown),
    }
    return np.select(
        list(reasons.values()), list(reasons), "no one was selected in the groups that are compared"
    )


def _unknown(view: View, column: str) -> pd.DataFrame:
    assert view.measure.selected is not None
    in_no_group = view.variants.real & view.variants.groups[column].isna()
    selected = view.measure.selected[view.rows][in_no_group[view.variant]].astype(float)
    row = {
        "column": column,
        "group": UNKNOWN,
        "people": len(selected),
        "selected": np.nansum(selected),
        "selection_rate": float(ratio(np.nansum(selected), np.isfinite(selected).sum())),
        "unanswered": np.isnan(selected).sum(),
        "why": "people of unknown group are only counted",
    }
    return pd.DataFrame([row])


def _notes(view: View, row: pd.Series, repeats: int) -> Iterator[str]:
    if row["why"]:
        yield f"No ratio: {row['why']}."
    if 0 < row["unanswered"] < row["people"]:
        yield "The rate leaves out those who are unanswered."
    if row["selected"] % repeats or row["unanswered"] % repeats:
        yield f"Counts are rounded means of {repeats} repeats."
    if fatal := view.measure.flags[0].fatal_flags:
        yield f"The run is invalid: {listing(fatal)}."
