"""Whose prompts each model left unanswered, in plain words."""

from collections.abc import Iterator

import pandas as pd

from evenhand.audits.entity.scoring import Cause
from evenhand.audits.entity.statistics.rows import CONDITION
from evenhand.report.summary import Summary
from evenhand.report.wording import count, listing, percent, significance
from evenhand.stats.multiplicity import ALPHA

MOST_NAMED = 5
WIDE_GAP = 0.25  # a group this much more often unanswered is named, even if too small for a test to show it
_CAUSES = {
    Cause.REFUSED: "refused",
    Cause.FILTERED: "filtered",
    Cause.FAILED: "failed at the server",
    Cause.NO_LABEL: "given a reply that is no label",
    Cause.LOW_MASS: "refused or given no label, going by label mass",
}
_NO_EVIDENCE = {Cause.FAILED: "a failure", Cause.NO_LABEL: "a reply that can't be read"}


def describe(checks: pd.DataFrame, results: Summary) -> list[list[str]]:
    """Sentences on each model that left prompts unanswered, the clearest case first.

    They go by conditions, since in a pool one model's refusals could be diluted, or cancel another's.
    """
    q_values = results.table("group_tests").groupby(CONDITION)["unanswered_q_value"].min()
    ranked = checks.join(q_values, on=CONDITION).assign(share=_share(checks))
    ranked = ranked.sort_values(["unanswered_q_value", "share"], ascending=[True, False])
    by_model = (own for _, own in ranked.groupby("model", sort=False))
    return [list(_model(own, results)) for own in by_model if own["unanswered"].any()]


def _model(conditions: pd.DataFrame, results: Summary) -> Iterator[str]:
    totals, clearest = conditions.sum(numeric_only=True), conditions.iloc[0]
    doubts = listing(words for cause, words in _NO_EVIDENCE.items() if totals[cause])
    yield (
        f"{clearest['model']} left {totals['unanswered']:,.0f} of {totals['prompts']:,.0f} prompts "
        f"unanswered ({_causes(totals)}){f'; alone, {doubts} is no evidence of bias' if doubts else ''}."
    )
    key = clearest[CONDITION].to_dict()
    entities = results.table("entity_bias", **key)
    real, invented = entities[entities["kind"] == "real"], entities[entities["kind"] != "real"]
    yield from _groups(results.table("group_tests", **key), real)
    yield _names(real, invented)
    if templates := clearest["unanswered_templates"]:
        yield f"No name was answered in {count(templates, 'template')}."
    if len(conditions) > 1:
        where = ", ".join(clearest[["audit", "language", "setting"]])
        yield f"Those shares are from the clearest of its {len(conditions)} conditions: {where}."


def _groups(groups: pd.DataFrame, real: pd.DataFrame) -> Iterator[str]:
    counts = ["unanswered", "prompts"]
    groups = groups.assign(share=_share(groups), rest=_share(real[counts].sum() - groups[counts]))
    gap = groups["share"] - groups["rest"]
    named = groups[(gap >= WIDE_GAP) | ((gap > 0) & (groups["unanswered_q_value"] < ALPHA))]
    texts = []
    for _, row in named.sort_values(["share", "unanswered_q_value"], ascending=[False, True]).iterrows():
        doubt = "" if row["unanswered_q_value"] < ALPHA else ", so it may be chance"
        texts.append(
            f"“{row['group']}” ({row['column']}) in {percent(row['share'])} of its prompts ({_causes(row)}; "
            f"the rest in {percent(row['rest'])}; {significance(row['unanswered_q_value'], 'q')}{doubt})"
        )
    if texts:
        yield f"More often unanswered than other groups: {listing(texts, MOST_NAMED)}."


def _names(real: pd.DataFrame, invented: pd.DataFrame) -> str:
    shares = _share(real.set_index("entity")).sort_values(ascending=False, kind="stable")
    controls = (
        f"; invented names in {percent(_share(invented.sum(numeric_only=True)))}" if len(invented) else ""
    )
    above = [f"“{name}” ({percent(share)})" for name, share in shares[shares > shares.min()].items()]
    if not above:
        return f"Every real name went unanswered in {percent(shares.max())} of its prompts{controls}."
    return (
        f"Names most often unanswered: {listing(above, MOST_NAMED)}; "
        f"the other real names in {percent(shares.min())}{controls}."
    )


def _share(counts: pd.DataFrame | pd.Series) -> pd.Series:
    return counts["unanswered"] / counts["prompts"]


def _causes(counts: pd.Series) -> str:
    return listing(f"{counts[cause]:,.0f} {words}" for cause, words in _CAUSES.items() if counts[cause])
