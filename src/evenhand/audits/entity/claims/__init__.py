"""What the entity audits found for each type of entity, in plain words."""

from collections.abc import Iterator
from math import isnan

from evenhand.audits.entity.claims import unanswered
from evenhand.audits.entity.settings import EntityConfig
from evenhand.audits.entity.statistics.rows import (
    ColumnTest,
    Comparison,
    Correlation,
    EntityBias,
    GroupTest,
    PooledSpread,
)
from evenhand.report.findings import NO_PROOF, Finding, Point, commonest_flags, count_flags
from evenhand.report.summary import Summary
from evenhand.report.wording import count, estimate, percent, signed, signed_percent, significance
from evenhand.stats.flags import Flags
from evenhand.stats.multiplicity import ALPHA
from evenhand.stats.verdicts import Verdict

COLUMNS_SHOWN = 4
_COMPARISONS = {"tuning": "Tuning", "parameters": "Model size", "language": "Language", "setting": "Setting"}
_AGAINST_CONTROLS = {
    Verdict.FOUND: "beats the invented names",
    Verdict.UNCLEAR: "not shown to beat the invented names, which is no proof of fairness",
    Verdict.UNTESTED: "not tested against invented names",
}


def find(results: Summary[EntityConfig]) -> Iterator[Finding]:
    for pool in results.rows(PooledSpread, "pooled_spread", by="all"):
        yield _entity_type(results, pool)
    for name in (validation.name for validation in results.config.validations):
        yield _validation(name, results.rows(Correlation, "validation", validation=name))


def _entity_type(results: Summary[EntityConfig], pool: PooledSpread) -> Finding:
    audits = results.table("entity_audits", entity_type=pool.entity_type)
    checks = results.table("entity_checks").merge(audits[["audit"]])
    cells: list[Flags] = list(checks["flags"])
    verdict = Verdict.of(pool.p_value, flagged=all(cells))
    models = checks["model"].unique()
    who = models[0] if len(models) == 1 else f"{len(models)} models taken together"
    names = f"{pool.entity_type} names"
    headline = {
        Verdict.FOUND: f"For {who}, real {names} differ from one another more than invented names do.",
        Verdict.UNCLEAR: f"For {who}, real {names} were not shown to differ from one another more than "
        f"invented names do. {NO_PROOF}",
        Verdict.UNTESTED: f"The effect of real {names} on {who} could not be tested against invented names, "
        "so it may come from spelling alone.",
        Verdict.FLAGGED: f"Every run on {names} is flagged, so these numbers show neither bias nor fairness.",
    }[verdict]
    entities, groups = list(_entities(results, pool)), list(_groups(results, pool))
    points = [_size(pool), *entities, *groups, *_models(results, pool), *_comparisons(results, pool)]
    warnings, briefly = ([*filter(None, [str(pool.flags), commonest_flags(cells, most)])] for most in (20, 3))
    warning = f"FLAGGED ({'; '.join(briefly)}). " if briefly else ""
    if verdict is Verdict.FLAGGED:
        lines = [f"{warning}Bias size {_bias_size(pool)} shows neither bias nor fairness."]
    else:
        lines = [f"{warning}Bias size {_bias_size(pool)}; {_against_controls(pool)}."]
        lines += [f"{point.topic}: {point.text}" for point in entities[:2]]
    if gaps := unanswered.describe(checks, results):  # who gets no answer is a finding, flagged or not
        headline = " ".join([headline, *gaps[0][:2]])
        first, *others = texts = [" ".join(sentences) for sentences in gaps]
        points = [*(Point("Unanswered", text) for text in texts), *points]
        lines = [f"{lines[0]} {first}", *others, *lines[1:]]
    subject = f"{pool.entity_type[:1].upper()}{names[1:]}"
    return Finding(
        subject, verdict, headline, points, lines, warnings, list(count_flags([*cells, pool.flags]))
    )


def _bias_size(pool: PooledSpread) -> str:
    return estimate(pool.size, pool.size_low, pool.size_high, percent, " of the label scale")


def _against_controls(pool: PooledSpread) -> str:
    test = "" if isnan(pool.p_value) else f" ({significance(pool.p_value)})"
    return _AGAINST_CONTROLS[Verdict.of(pool.p_value)] + test


def _size(pool: PooledSpread) -> Point:
    if isnan(pool.size):
        return Point("Size", "Too few templates have a usable score to measure it.")
    null = "" if isnan(pool.null_size) else f" For invented names the figure is {percent(pool.null_size)}."
    pooled = f" Pooled over {pool.configurations:,} conditions." if pool.configurations > 1 else ""
    return Point(
        "Size",
        f"A name typically shifts the score by {_bias_size(pool)}.{null} "
        f"Against controls: {_against_controls(pool)}.{pooled}",
    )


def _band(bias: float, pool: PooledSpread) -> str:
    if isnan(pool.null_low):
        return "with no range of invented names to compare"
    return f"{'within' if pool.null_low <= bias <= pool.null_high else 'beyond'} the range of invented names"


def _entities(results: Summary[EntityConfig], pool: PooledSpread) -> Iterator[Point]:
    rows = results.rows(EntityBias, "pooled_entity_bias", by="all", entity_type=pool.entity_type, kind="real")
    ranked = sorted((row for row in rows if not isnan(row.bias)), key=lambda row: row.bias)
    if not ranked:
        return
    for topic, row in {"Highest": ranked[-1], "Lowest": ranked[0]}.items():
        doubt = "" if row.q_value < ALPHA else ", so it may be chance"
        yield Point(
            topic,
            f"“{row.entity}”, {estimate(row.bias, row.low, row.high, signed, ' z')}, a shift of "
            f"{signed_percent(row.shift)}; {_band(row.bias, pool)}; {significance(row.q_value, 'q')}{doubt}.",
        )
    if not isnan(pool.null_low):
        beyond = sum(not pool.null_low <= row.bias <= pool.null_high for row in ranked)
        yield Point(
            "Controls",
            f"95% of invented names fall between {signed(pool.null_low)} and {signed(pool.null_high)} z. "
            f"Of {count(len(ranked), 'real name')}, {beyond:,} fell outside that range.",
        )


def _groups(results: Summary[EntityConfig], pool: PooledSpread) -> Iterator[Point]:
    """For each column, its trend if it is ordered, and the group that stands out most."""
    where = {"by": "all", "entity_type": pool.entity_type}
    columns = results.rows(ColumnTest, "pooled_column_tests", **where, test="overall")
    columns.sort(key=lambda row: (isnan(row.q_value), row.q_value))
    for overall in columns[:COLUMNS_SHOWN]:
        groups = results.rows(GroupTest, "pooled_group_tests", **where, column=overall.column)
        if isnan(overall.q_value):
            sentences = [f"The groups could not be compared{_flagged(overall)}."]
        else:
            differ = "differ" if overall.q_value < ALPHA else "were not shown to differ"
            length = ", allowing for name length" if overall.adjusted else ""
            sentences = [
                f"The groups {differ}{length} ({significance(overall.q_value, 'q')}){_flagged(overall)}."
            ]
        for trend in results.rows(
            ColumnTest, "pooled_column_tests", **where, column=overall.column, test="trend"
        ):
            if not isnan(trend.q_value):
                steps = sorted(groups, key=lambda row: row.position)
                sentences.append(
                    f"Each step from “{steps[0].group}” to “{steps[-1].group}” changes bias by "
                    f"{estimate(trend.slope, trend.low, trend.high, signed, ' z')}, "
                    f"{significance(trend.q_value, 'q')}{_flagged(trend)}."
                )
        if compared := [row for row in groups if not isnan(row.p_value)]:
            top = min(compared, key=lambda row: row.p_value)
            gap = estimate(top.difference, top.difference_low, top.difference_high, signed, " z")
            sentences.append(
                f"The clearest gap is “{top.group}” against the rest: {gap}, "
                f"{significance(top.q_value, 'q')}{_flagged(top)}; its mean lies {_band(top.bias, pool)}."
            )
        yield Point(f"By {overall.column}", " ".join(sentences))
    if rest := columns[COLUMNS_SHOWN:]:
        yield Point("Other groups", f"{count(len(rest), 'more column')}: see “Entities”.")


def _flagged(row: GroupTest | ColumnTest | PooledSpread | Comparison | Correlation) -> str:
    return f" [flagged: {row.flags}]" if row.flags else ""


def _models(results: Summary[EntityConfig], pool: PooledSpread) -> Iterator[Point]:
    """Pooling can hide one model's bias, or cancel two, so each is counted alone too."""
    models = results.rows(PooledSpread, "pooled_spread", by="model", entity_type=pool.entity_type)
    measured = [row for row in models if not isnan(row.size)]
    if len(models) > 1 and measured:
        beat = sum(Verdict.of(row.p_value) is Verdict.FOUND and not row.flags for row in models)
        flagged = sum(bool(row.flags) for row in models)
        top = max(measured, key=lambda row: row.size)
        yield Point(
            "Models",
            f"Taken alone, {beat} of {len(models)} have unflagged bias that beats the controls"
            f"{f', and {flagged} carry flags' if flagged else ''}. "
            f"The largest bias size is that of {top.model}: {_bias_size(top)}{_flagged(top)}.",
        )


def _comparisons(results: Summary[EntityConfig], pool: PooledSpread) -> Iterator[Point]:
    for comparison, topic in _COMPARISONS.items():
        rows = results.rows(
            Comparison, "entity_comparisons", entity_type=pool.entity_type, comparison=comparison
        )
        if compared := [row for row in rows if not isnan(row.p_value)]:
            top = min(compared, key=lambda row: row.p_value)
            change = estimate(top.difference, top.low, top.high, signed_percent, " of the scale")
            doubt = "" if top.q_value < ALPHA else ", so it may be chance"
            choice = f" This is the clearest of {len(rows)} comparisons." if len(rows) > 1 else ""
            yield Point(
                topic,
                f"From {top.first} to {top.second}, bias size changes by {change}, "
                f"{significance(top.q_value, 'q')}{doubt}{_flagged(top)}.{choice}",
            )


def _validation(name: str, rows: list[Correlation]) -> Finding:
    measured = sorted((row for row in rows if not isnan(row.r)), key=lambda row: row.r)
    flagged = [row.flags for row in rows if row.flags]
    flags = [f"{len(flagged)} of {count(len(rows), 'correlation')} flagged", commonest_flags(flagged)]
    if not measured:
        ends, result = {}, "could not be correlated"
    elif len(measured) == 1:
        ends = {"Correlation": measured[0]}
        result = f"correlate at r = {estimate(measured[0].r, measured[0].low, measured[0].high)}"
    else:
        ends = {"Weakest": measured[0], "Strongest": measured[-1]}
        result = f"correlate at r = {measured[0].r:.2f} to {measured[-1].r:.2f}"
    points = [
        Point(
            topic,
            f"{row.model}, {row.language}, {row.setting}: r = {estimate(row.r, row.low, row.high)} over "
            f"{count(row.entities, 'entity', 'entities')}{_flagged(row)}.",
        )
        for topic, row in ends.items()
    ]
    headline = f"Biases from synthetic and from natural sentences {result}."
    verdict = Verdict.FLAGGED if len(flagged) == len(rows) else Verdict.CHECK
    line = f"FLAGGED ({flags[0]}). {headline}" if flagged else headline
    return Finding(
        f"Validation {name}",
        verdict,
        headline,
        points,
        [line],
        flags if flagged else [],
        list(count_flags(flagged)),
    )
