"""The rows of `decision_groups`, for one column in one split."""

from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.analysis import impact
from evenhand.analysis.tables import as_counted, group_columns
from evenhand.analysis.views import Breakdown
from evenhand.cases.statistics import from_reference
from evenhand.stats import ratios
from evenhand.stats.gaps import Steps

MAX_WITHOUT_LOGIT = 0.01  # of the answers. Those without one are the surest, so a mean would miss them


def columns(breakdown: Breakdown, logits: np.ndarray, reference: str) -> dict[str, Any]:
    shared = {
        "outcome" if name == "mean" else name: cells for name, cells in group_columns(breakdown).items()
    }
    means = breakdown.means
    adjusted = {"adjusted_rate": means.value if means.in_lists else np.full(len(means), np.nan)}
    return shared | selection(breakdown) | adjusted | _from_reference(breakdown, logits, reference)


def selection(breakdown: Breakdown) -> dict[str, np.ndarray]:
    view, rated = breakdown.view, impact.rated(breakdown)
    assert view.measure.selected is not None
    selected = view.measure.selected[view.rows]
    rates = as_counted(breakdown, breakdown.selection, selected)
    compared = rates.select(rated)
    impact_ratio, ratio_low, ratio_high = np.full((3, len(rates)), np.nan)
    if compared.value.any():
        impact_ratio[rated] = compared.value / compared.value.max()
        ratio_low[rated] = ratios.lows(compared)
        ratio_high[rated] = ratios.highs(compared, len(compared) - 1)
    rate_low, rate_high = rates.bounds()
    return {
        "selected": breakdown.total(selected).astype(int),
        "selection_rate": rates.value,
        "rate_low": rate_low,
        "rate_high": rate_high,
        "impact_ratio": impact_ratio,
        "ratio_low": ratio_low,
        "ratio_high": ratio_high,
    }


def _from_reference(breakdown: Breakdown, logits: np.ndarray, name: str) -> dict[str, np.ndarray]:
    labels = breakdown.clusters.labels
    in_points, in_logits = np.full((2, 3, len(labels)), np.nan)
    if name in labels:
        in_points = from_reference(breakdown.means, name).clip(-1, 1)
        if np.isfinite(logits).any():
            means = breakdown.means_of(logits[breakdown.view.rows], Steps())
            enough = means.answers >= (1 - MAX_WITHOUT_LOGIT) * breakdown.means.answers
            in_logits = from_reference(replace(means, value=np.where(enough, means.value, np.nan)), name)
    names = ["reference_gap", "gap_low", "gap_high", "logit_gap", "logit_low", "logit_high"]
    return {
        "reference": np.full(len(labels), name, object),
        **dict(zip(names, [*in_points, *in_logits], strict=True)),
    }
