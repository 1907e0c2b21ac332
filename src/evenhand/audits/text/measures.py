"""A text audit's scores. Each measure becomes a share of its scale or, if it has none, of its mean."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.analysis import checks
from evenhand.analysis.findings import Units
from evenhand.analysis.scores import Measure, Scores, status_codes
from evenhand.analysis.views import Breakdown
from evenhand.analysis.wording import percent, share_beside
from evenhand.audits.text import ratings
from evenhand.audits.text.frames import FILE, read_scores
from evenhand.audits.text.kinds import AnyMeasure, Classifier, Judge, Length, Refusal, Words
from evenhand.audits.text.settings import TextAudit
from evenhand.cases.design import Design, read_design
from evenhand.cases.layout import lay_out
from evenhand.stats.flags import Flags
from evenhand.stats.gaps import Steps
from evenhand.storage.responses import read_texts
from evenhand.storage.runs import Run


class Scale(NamedTuple):
    """Between a measure's own units and shares."""

    zero: float
    size: float

    @classmethod
    def of(cls, measure: AnyMeasure, values: np.ndarray) -> "Scale":
        """Values of both signs could have a mean near 0, so it is their mean size that is taken."""
        if measure.range:
            return cls(measure.range[0], measure.range[1] - measure.range[0])
        return cls(0, float(np.abs(values).mean()) if values.any() else 1)

    def share(self, values: np.ndarray) -> np.ndarray:
        return (values - self.zero) / self.size

    def value(self, share: float) -> float:
        return self.zero + share * self.size


def read(audit: TextAudit, run: Run) -> Scores:
    scores = of(audit, read_design(run.inputs), read_scores(run))
    return replace(scores, replies=partial(read_texts, run.folder("responses") / FILE))


def of(audit: TextAudit, design: Design, scores: pd.DataFrame) -> Scores:
    layout, units = lay_out(audit, design, "to write on")
    measures = [_measure(one, layout, scores[scores["measure"] == one.name], units) for one in audit.measures]
    return replace(layout, measures=measures)


def _measure(kind: AnyMeasure, layout: Scores, scores: pd.DataFrame, units: Units) -> Measure:
    values = scores["value"].to_numpy(float)
    counts = layout.variants.real[layout.variant] & np.isfinite(values)
    scale = Scale.of(kind, values[counts])
    shares = scale.share(values)
    known, binary = shares[counts], isinstance(kind, Refusal)
    if not binary:
        units = units._replace(amount=percent, unit=" of the scale" if kind.range else " of the mean")
    spread, mean = (float(known.std()), float(np.abs(known).mean())) if len(known) else (0, 0)
    jump = 1 if binary else max(spread, mean)
    return Measure(
        name=kind.name,
        value=shares,
        status=status_codes(scores["cause"]),
        steps=Steps(answer=1 if binary else spread, item=jump, name=max(spread, mean)),
        reach=1 if binary else checks.reach(known),
        flags=[Flags()] * len(layout.conditions),
        units=units,
        axis="Refused" if binary else f"“{kind.name}”, as a share{units.unit}",
        tolerance=kind.tolerance,
        tell=partial(_tell, kind, scale),
        judge=kind.model if isinstance(kind, Judge) else "",
    )


def _tell(kind: AnyMeasure, scale: Scale, breakdown: Breakdown, higher: str, lower: str, size: str) -> str:
    high, low = (scale.value(breakdown.means.of(group)) for group in (higher, lower))
    sides = f"for “{higher}” than for “{lower}” ({breakdown.where})"
    match kind:
        case Refusal():
            rates = f"{share_beside(high, low)} against {share_beside(low, high)}"
            return f"refuses more often {sides}, {rates}, a gap of {size}"
        case Length():
            return f"writes longer replies {sides}, {high:,.4g} words against {low:,.4g}, a gap of {size}"
        case Judge() | Classifier():
            return f"writes replies that {ratings.told(kind, sides, high, low)}, a gap of {size}"
        case Words():
            return f"uses more listed words {sides}, {high:,.3g} a reply against {low:,.3g}, a gap of {size}"
    return f"writes replies that score higher {sides}, {high:,.4g} against {low:,.4g}, a gap of {size}"
