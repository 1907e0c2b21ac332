"""How large a design is, and how it could grow."""

import pandas as pd

from evenhand.analysis.capacity import Capacity
from evenhand.analysis.findings import Room, Size
from evenhand.cases.design import Design
from evenhand.cases.inputs.groups import smallest
from evenhand.cases.settings import CasesAudit
from evenhand.stats.gaps import Steps


def room(audit: CasesAudit, design: Design) -> Room:
    entries = design.entries
    calls = 0 if audit.recorded else int(entries["prompt"].iloc[-1]) + 1
    if audit.records or audit.ranking:
        return Room(calls)
    names = smallest(design.groups)
    strata = design.groups.assign(**{" kind": design.people["kind"]}).drop_duplicates()
    return Room(
        calls,
        names=names,
        names_on_offer=max(design.facts.names_on_offer, names),
        per_item=min(audit.people_per_case or names, names),
        crossed=not audit.people_per_case,
        calls_if_rotating=entries["case"].nunique() * len(strata) * audit.repeats,
    )


def capacity(
    audit: CasesAudit, design: Design, tolerance: float | None, steps: Steps, supposing: str
) -> Capacity:
    entries = design.entries
    unit, noun = ("cluster", f"“{audit.cluster_by}” value") if audit.cluster_by else ("case", "case")
    if audit.ranking and not audit.cluster_by:
        unit, noun = "prompt", "list"
    items = entries.groupby(entries["split"].cat.codes)[unit].nunique().min()
    if unit == "prompt":
        items //= audit.repeats
    asked = entries["person"].cat.codes
    names = smallest(design.groups.iloc[pd.unique(asked) if design.facts.named else asked])
    where = f" in each {audit.split_by}" if audit.split_by else ""
    return Capacity(tolerance, steps, Size(int(items), noun), names, where, supposing)
