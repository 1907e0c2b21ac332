"""The figures for each type of entity, and each validation, in words. They give no verdict."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from evenhand.analysis.wording import count, estimate, listing, percent, signed_percent, significance
from evenhand.audits.entity.scoring import Cause
from evenhand.audits.entity.settings import EntityConfig
from evenhand.audits.entity.statistics.rows import Comparison, Correlation, PooledSpread
from evenhand.report.page import Note
from evenhand.report.summary import Summary
from evenhand.stats.flags import Flags

MAX_NAMED = 3
_FACTORS = {"tuning": "Tuning", "parameters": "Model size", "language": "Language", "setting": "Setting"}
_CAUSES = {
    Cause.REFUSED: "refused",
    Cause.FILTERED: "filtered",
    Cause.FAILED: "failed at the server",
    Cause.NO_LABEL: "given a reply that is no label",
    Cause.LOW_MASS: "refused or given no label, going by label mass",
}


def notes(results: Summary[EntityConfig]) -> Iterator[Note]:
    for entity_type, audits in results.table("entity_audits").groupby("entity_type", sort=False):
        points = [*_sizes(results, entity_type), *_factors(results, entity_type)]
        yield Note(f"Bias size for {entity_type} names", points)
        if unanswered := list(_unanswered(results, audits["audit"])):
            yield Note(f"Unanswered prompts on {entity_type} names", unanswered)
    for name in (validation.name for validation in results.config.validations):
        yield Note(f"Validation {name}", list(_validation(results, name)))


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
    over = f"Over {pool.configurations:,} conditions, a" if pool.configurations > 1 else "A"
    yield f"{over} real name typically shifts the score by {size}{controls}."
    if pool.flags.fatal:
        yield "Don't rely on this size, as it draws on an invalid condition."
    elif shifts.nunique() > 1:
        yield (
            f"The highest shift is that of “{shifts.idxmax()}” ({signed_percent(shifts.max())}), and the "
            f"lowest that of “{shifts.idxmin()}” ({signed_percent(shifts.min())})."
        )


def _factors(results: Summary, entity_type: str) -> Iterator[tuple[str, str]]:
    for factor, topic in _FACTORS.items():
        rows = results.rows(Comparison, "entity_comparisons", entity_type=entity_type, comparison=factor)
        if usable := [row for row in rows if not (isnan(row.p_value) or row.flags.fatal)]:
            top = min(usable, key=lambda row: row.p_value)
            change = estimate(top.difference, top.low, top.high, signed_percent, " of the scale")
            choice = f" It is the clearest of {len(rows)} pairs." if len(rows) > 1 else ""
            q_value = significance(top.q_value, "q")
            yield (
                topic,
                f"From {top.first} to {top.second}, bias size changes by {change}, {q_value}.{choice}",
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


def _validation(results: Summary, name: str) -> Iterator[tuple[str, str]]:
    rows = results.rows(Correlation, "validation", validation=name)
    measured = sorted((row for row in rows if not isnan(row.r)), key=lambda row: row.r)
    if not measured:
        why = _doubts(Flags(tuple(dict.fromkeys(flag for row in rows for flag in row.flags.raised))))
        yield "Correlation", f"Biases from synthetic and from natural sentences couldn't be correlated.{why}"
        return
    ends = (
        {"Weakest": measured[0], "Strongest": measured[-1]} if measured[1:] else {"Correlation": measured[0]}
    )
    for topic, row in ends.items():
        yield (
            topic,
            f"Biases from synthetic and from natural sentences correlate at r = "
            f"{estimate(row.r, row.low, row.high)} over {count(row.entities, 'name')} ({row.model}, "
            f"{row.language}, {row.setting}).{_doubts(row.flags)}",
        )


def _doubts(flags: Flags) -> str:
    return "".join(f" {flag.severity.capitalize()}: {flag}. {flag.remedy}" for flag in flags.raised)
