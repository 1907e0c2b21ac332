"""What a table of groups says of any measure: its counts, means and tests."""

from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.analysis.claims import p_values_of
from evenhand.analysis.scores import UNANSWERED
from evenhand.analysis.unanswered import OFF_THE_LIST, REFUSALS, rates_by_group
from evenhand.analysis.views import Breakdown
from evenhand.stats.group_means import GroupMeans
from evenhand.stats.means import ratio


def group_columns(breakdown: Breakdown) -> dict[str, Any]:
    """Means are as counted. Tests allow for unread replies, and for a ranking's positions."""
    view, tested = breakdown.view, breakdown.means.comparable
    statuses = {
        status.replace(" ", "_"): breakdown.total(view.measure.has([status])[view.rows]).astype(int)
        for status in UNANSWERED
    }
    means = as_counted(breakdown, breakdown.means, view.value)
    (low, high), from_average = means.bounds(), breakdown.means.tested.discounted().from_average()
    p_value, margin = np.full((2, len(means)), np.nan)
    p_value[tested], margin[tested] = from_average.p_values(), from_average.margin()
    return {
        "group": means.labels,
        "people": breakdown.clusters.headcount(),
        "answers": means.answers.astype(int),
        "unanswered": sum(statuses.values()),
        "mean": means.value,
        "low": low,
        "high": high,
        "p_value": p_value,
        "margin": margin,
        **statuses,
    }


def test_row(breakdown: Breakdown) -> dict[str, Any]:
    """The same tests as the claims have, before those are adjusted for each other."""
    p_values = p_values_of(breakdown.means.tested)
    refusals, off_list = (rates_by_group(breakdown, event) for event in (REFUSALS, OFF_THE_LIST))
    return {
        "groups": len(breakdown.means.tested),
        "p_value": p_values.value,
        "p_all_replies": p_values.all_replies,
        "p_refusals": refusals.p_value if refusals else np.nan,
        "p_off_list": off_list.p_value if off_list else np.nan,
        "unknown": breakdown.unknown,
    }


def as_counted(breakdown: Breakdown, means: GroupMeans, values: np.ndarray) -> GroupMeans:
    """Plain means of the replies that were read."""
    return replace(
        means,
        value=ratio(breakdown.total(values), means.answers),
        names=np.where(np.isfinite(means.value), means.names, 0),
        missing_bound=np.zeros(len(means)),
    )
