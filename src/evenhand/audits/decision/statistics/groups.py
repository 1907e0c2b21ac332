"""The rows of `decision_groups` and `decision_tests`, for one column in one split."""

from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.audits.decision.frames import CAUSES
from evenhand.audits.decision.statistics import ratios
from evenhand.audits.decision.statistics.answers import Breakdown
from evenhand.audits.decision.statistics.rates import Rates
from evenhand.stats.means import ratio

MOST_WITHOUT_LOGIT = 0.01  # of the answers. Those without one are the surest, so a mean would miss them


def group_columns(breakdown: Breakdown) -> dict[str, Any]:
    """Rates and ratios are as counted. Tests and gaps allow for a ranking's positions."""
    answers, tested, read = breakdown.answers, breakdown.outcome.comparable, breakdown.outcome.answers
    causes = {
        cause.replace(" ", "_"): breakdown.total(answers.cause == code).astype(int)
        for code, cause in enumerate(CAUSES)
    }
    selected = breakdown.total(answers.selected)
    outcome = _as_counted(breakdown.outcome, ratio(breakdown.total(answers.outcome), read))
    selection = _as_counted(breakdown.selection, ratio(selected, read))
    # A group that is too small to test sets no standard for the others.
    highest = np.fmax.reduce(selection.value[tested] if tested.any() else selection.value)
    (low, high), (rate_low, rate_high) = outcome.bounds(), selection.bounds()
    ratio_low, ratio_high, p_value, margin = np.full((4, len(read)), np.nan)
    if highest > 0:
        ratio_low[tested] = ratios.lows(selection.tested)
        ratio_high[tested] = ratios.highs(selection.tested, tested.sum() - 1)
    from_average = breakdown.outcome.tested.discounted().from_average()
    p_value[tested], margin[tested] = from_average.p_values(), from_average.margin()
    return {
        "group": outcome.labels,
        "people": breakdown.clusters.headcount(),
        "answers": read.astype(int),
        "unanswered": sum(causes.values()),
        "outcome": outcome.value,
        "low": low,
        "high": high,
        "selected": selected.astype(int),
        "selection_rate": selection.value,
        "impact_ratio": ratio(selection.value, highest),
        "ratio_low": ratio_low,
        "ratio_high": ratio_high,
        "p_value": p_value,
        "margin": margin,
        "rate_low": rate_low,
        "rate_high": rate_high,
        "adjusted_rate": breakdown.outcome.value if answers.ranking else np.full(len(read), np.nan),
        **_from_reference(breakdown),
        **causes,
    }


def test_row(breakdown: Breakdown) -> dict[str, Any]:
    tested, refused = breakdown.outcome.tested, breakdown.missing(breakdown.answers.refused)
    return {
        "groups": len(tested.value),
        "p_value": tested.discounted().p_value(),
        "p_all_replies": tested.p_value(),
        "p_refusals": refused.p_value() if refused else np.nan,
        "unknown": breakdown.unknown,
    }


def _as_counted(rates: Rates, value: np.ndarray) -> Rates:
    """Of the replies that were read."""
    adjusted = np.isfinite(rates.value)
    return replace(rates, value=value, people=rates.people * adjusted, doubt=np.zeros(len(value)))


def _from_reference(breakdown: Breakdown) -> dict[str, np.ndarray]:
    answers, labels = breakdown.answers, breakdown.clusters.labels
    name = answers.references.get(breakdown.column, "")
    gaps, logits = np.full((2, 3, len(labels)), np.nan)
    if name in labels:
        groups, reference = np.arange(len(labels)), np.full(len(labels), list(labels).index(name))

        def gap(rates: Rates) -> np.ndarray:
            differences = rates.between(groups, reference)
            return np.vstack([differences.value, np.where(groups == reference, np.nan, differences.bounds())])

        gaps = gap(breakdown.outcome).clip(-1, 1)
        if np.isfinite(answers.logit).any():
            logit = breakdown.rates(answers.logit, step=0)
            enough = logit.answers >= (1 - MOST_WITHOUT_LOGIT) * breakdown.outcome.answers
            logits = gap(replace(logit, value=np.where(enough, logit.value, np.nan)))
    columns = ["reference_gap", "gap_low", "gap_high", "logit_gap", "logit_low", "logit_high"]
    return {
        "reference": np.full(len(labels), name, object),
        **dict(zip(columns, [*gaps, *logits], strict=True)),
    }
