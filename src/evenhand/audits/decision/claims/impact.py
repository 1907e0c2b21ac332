"""Holds the lowest impact ratio to `min_impact_ratio`, as a gap is held to a tolerance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenhand.analysis.findings import Check, Units
from evenhand.analysis.verdicts import to_settle
from evenhand.analysis.wording import estimate, listing
from evenhand.audits.decision.statistics import ratios
from evenhand.audits.decision.statistics.answers import Breakdown
from evenhand.audits.decision.statistics.rates import Rates
from evenhand.stats.gaps import Differences, Gap
from evenhand.stats.verdicts import Gate

_LIES = {
    Gate.PASS: "lies at or above",
    Gate.FAIL: "lies below",
    Gate.INCONCLUSIVE: "may lie on either side of",
}


class Selection(NamedTuple):
    """The selection rates of one column's tested groups, in one split."""

    where: str
    rates: Rates  # in doubt by unread replies, which can't fail a model
    at_worst: Rates  # and by refusals too, since no one who is refused is selected

    @classmethod
    def of(cls, breakdown: Breakdown) -> "Selection":
        answers, rates = breakdown.answers, breakdown.selection
        at_worst = rates if answers.ranking else breakdown.doubting(rates, answers.cause >= 0)
        return cls(breakdown.where, rates.tested, at_worst.tested)


def lowest(selections: Sequence[Selection]) -> Gap:
    """The lowest ratio in any column or split. Someone must be selected in each."""
    pairs = sum(len(one.rates.value) * (len(one.rates.value) - 1) // 2 for one in selections)
    return Gap(
        min(map(_ratio, selections)),
        min(ratios.lows(one.at_worst).min() for one in selections),
        min(ratios.highs(one.rates, pairs).min() for one in selections),
    )


def check(selections: Sequence[Selection], least: float, units: Units, silent: Sequence[str]) -> Check:
    """`silent` are groups with no answer at all, whose ratio might be anything."""
    measured = [one for one in selections if one.rates.value.max() > 0]
    unknown = [one.where for one in selections if one.rates.value.max() <= 0] + list(silent)
    doubt = f"No one was selected, so there is no impact ratio, for {listing(unknown, 5)}." * bool(unknown)
    if not measured:
        return Check(Gate.INCONCLUSIVE, doubt or "The impact ratios can't be measured.")
    size, worst = lowest(measured), min(measured, key=_ratio)
    gate = Gate.of(-size.high, -size.low, -least)
    under, over = worst.rates.labels[np.argsort(worst.rates.value, kind="stable")[[0, -1]]]
    reason = (
        f"The lowest impact ratio is {estimate(*size)}, of “{under}” to “{over}” ({worst.where}). "
        f"It {_LIES[gate]} the limit of {least:g}."
    )
    if gate is Gate.INCONCLUSIVE:
        if any((one.at_worst.doubt > one.rates.doubt).any() for one in measured):
            reason += " Its lower bound allows that those who were refused are not selected."
        shortfalls = Differences.joined([_shortfalls(one.at_worst, least) for one in measured])
        reason += f" {to_settle(shortfalls.growth(1 - least), units)}"
    return Check(Gate.worst([gate, Gate.INCONCLUSIVE]), f"{reason} {doubt}") if doubt else Check(gate, reason)


def _ratio(selection: Selection) -> float:
    return float(max(selection.rates.value.min(), 0) / selection.rates.value.max())


def _shortfalls(rates: Rates, least: float) -> Differences:
    """How far each pair's ratio is under 1, with the variance that it would have at the limit."""
    order = np.argsort(rates.value)
    under, over = (order[side] for side in np.triu_indices(len(order), 1))
    under, over = under[rates.value[over] > 0], over[rates.value[over] > 0]
    pairs, rate = rates.between(under, over, of_b=least), rates.value[over]
    return replace(
        pairs,
        value=pairs.value / rate,
        item_variance=pairs.item_variance / rate**2,
        name_variance=pairs.name_variance / rate**2,
        grain=pairs.grain / rate,
    )
