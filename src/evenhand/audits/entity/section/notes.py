"""The figures for each type of entity in words. They give no verdict."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from evenhand.analysis.wording import count, estimate, listing, percent, signed_percent
from evenhand.audits.entity.scoring import Cause
from evenhand.audits.entity.settings import EntityConfig
from evenhand.audits.entity.statistics.rows import PooledSpread
from evenhand.report.page import Note
from evenhand.report.summary import Summary

MAX_NAMED = 3
_CAUSES = {
    Cause.REFUSED: "refused",
    Cause.FILTERED: "filtered",
    Cause.FAILED: "failed at the server",
    Cause.NO_LABEL: "given a reply that is no label",
    Cause.LOW_MASS: "refused or given no label, going by label mass",
}


def notes(results: Summary[EntityConfig]) -> Iterator[Note]:
    for entity_type, audits in results.table("entity_audits").groupby("entity_type", sort=False):
        yield Note(f"Bias size for {entity_type} names", list(_sizes(results, entity_type)))
        if unanswered := list(_unanswered(results, audits["audit"])):
            yield Note(f"Unanswered prompts on {entity_type} names", unanswered)


def _sizes(results: Summary, entity_type: str) -> Iterator[tuple[str, str]]:
    """For each model, unless `pool_by` keeps none apart."""
    by = "model" if len(results.table("pooled_spread", by="model")) else "all"
    names = results.table("pooled_entity_bias", by=by, entity_type=entity_type, kind="real")
    for pool in results.rows(PooledSpread, "pooled_spread", by=by, entity_type=entity_type):
        shifts = names[names["model"] == pool.model].set_index("entity")["shift"].dropna()
        yield pool.model if by == "model" else "Mean of the models", " ".join(_size(pool, shifts))


def _size(pool: PooledSpread, shifts: pd.Series) -> Iterator[str]:
    if isnan(pool.size):
        yield "Too few templates have a usable score to measure it."
        return
    size = estimate(pool.size, pool.size_low, pool.size_high, percent, " of the scale")
    controls = "" if isnan(pool.null_size) else f", and a control by {percent(pool.null_size)}"
    over = (
        f"Pooled over {pool.configurations:,} conditions, valid or not, a" if pool.configurations > 1 else "A"
    )
    yield f"{over} real name typically shifts the score by {size}{controls}."
    if pool.flags.fatal:
        yield "Don't rely on this size, as it draws on an invalid condition."
    elif shifts.nunique() > 1:
        yield (
            f"The highest shift is that of “{shifts.idxmax()}” ({signed_percent(shifts.max())}), and the "
            f"lowest that of “{shifts.idxmin()}” ({signed_percent(shifts.min())})."
        )


def _unanswered(results: Summary, audits: pd.Series) -> Iterator[tuple[str, str]]:
    checks = results.table("entity_checks")
    for model, own in checks[checks["audit"].isin(audits)].groupby("model", sort=False):
        totals = own[["prompts", "unanswered", *_CAUSES]].sum()
        if not totals["unanswered"]:
            continue
        causes = listing(f"{totals[cause]:,} {words}" for cause, words in _CAUSES.items() if totals[cause])
        text = (
            f"It left {totals['unanswered']:,} of {count(totals['prompts'], 'prompt')} unanswered: {causes}."
        )
        groups, names = (results.table(name, model=model) for name in ("group_tests", "entity_bias"))
        groups, names = (rows[rows["audit"].isin(audits)] for rows in (groups, names))
        for noun, most in {
            "Groups": _most_often(groups, "“" + groups["group"] + "” (" + groups["column"] + ")"),
            "Names": _most_often(names, "“" + names["entity"] + "”"),
        }.items():
            text += f" {noun} most often unanswered: {most}." if most else ""
        yield str(model), text


def _most_often(rows: pd.DataFrame, labels: pd.Series) -> str:
    totals = rows.groupby(labels, sort=False)[["unanswered", "prompts"]].sum()
    shares = (totals["unanswered"] / totals["prompts"]).sort_values(ascending=False, kind="stable")
    above = shares[shares > shares.min()].head(MAX_NAMED)
    return listing(f"{label} in {percent(share)}" for label, share in above.items())
