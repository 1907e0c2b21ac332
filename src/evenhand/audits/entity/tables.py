"""The entity audit's tables for users, among them those of the paper."""

import pandas as pd

from evenhand.audits.entity.statistics.rows import ALL, TABLES
from evenhand.audits.entity.statistics.similarity import MIN_LABELLED
from evenhand.report import captions
from evenhand.report.summary import Summary
from evenhand.report.tables import INTERVAL, Table, as_typed
from evenhand.stats.multiplicity import ALPHA

EXTREMES = 10
PAIRS = 10
BY_COSINE = "the mean cosine of their z"
BY_LABEL = (
    "the share of templates on which they get the same label, averaged over the conditions in which both "
    f"have {MIN_LABELLED} or more labels. Ties are in the order of the list"
)


def collect(summary: Summary) -> dict[str, Table]:
    frames = {name: summary.table(name) for name in TABLES if not name.endswith("_similarity")}
    checks = frames["entity_checks"].merge(frames["entity_audits"][["audit", "task", "entity_type"]])
    tables = {name: Table(frame) for name, frame in frames.items()} | {
        "entity_extremes": _extremes(frames["pooled_entity_bias"], frames["pooled_spread"], checks),
        "entity_makeup": _makeup(frames["entity_names"], frames["entity_groups"]),
        "entity_data_points": _data_points(
            checks, frames["entity_audits"], frames["entity_precision"]["prompts_saved"].any()
        ),
        "entity_f1": _f1(checks),
        "most_similar_pairs": _similar(frames["similar_pairs"], BY_COSINE),
        "most_label_similar_pairs": _similar(frames["label_similar_pairs"], BY_LABEL),
        "validation_correlations": _validation(frames["validation"]),
    }
    return {name: table for name, table in tables.items() if len(table.frame)}


def _extremes(pooled: pd.DataFrame, spread: pd.DataFrame, checks: pd.DataFrame) -> Table:
    real = pooled[(pooled["by"] == "all") & (pooled["kind"] == "real")]
    sides = []
    for direction, sign in {"favoured": 1, "penalised": -1}.items():
        side = real[sign * real["bias"] > 0].sort_values(["bias", "entity"], ascending=[sign < 0, True])
        sides.append(side.assign(direction=direction, rank=side.groupby("entity_type").cumcount() + 1))
    ranked = pd.concat(sides).query(f"rank <= {EXTREMES}").sort_values(["entity_type", "direction", "rank"])
    ranked = ranked.merge(spread.loc[spread["by"] == "all", ["entity_type", "flags"]])
    frame = ranked[["entity_type", "direction", "rank", "entity", "bias", "low", "high", "flags"]]
    caption = (
        "The entities that the models most favour and most penalise: mean z over all conditions, with "
        "95% intervals. Bold marks q < 0.05. The figures describe the models, not the entities."
    )
    caption = captions.join(caption, captions.flags(checks["flags"], "condition"))
    bold, sections = pd.DataFrame({"bias": ranked["q_value"] < ALPHA}), ["entity_type", "direction"]
    return Table(frame, caption, bold, notes=["flags"], intervals={"bias": INTERVAL}, sections=sections)


def _makeup(names: pd.DataFrame, groups: pd.DataFrame) -> Table:
    totals = names[names["kind"] == "real"].groupby("entity_type")["entity"].nunique()
    counts = groups.sort_values(["entity_type", "column", "position"], kind="stable")
    counts = counts.groupby(["entity_type", "column", "group"], sort=False)["entity"].nunique()
    everyone = totals.reset_index(name="entities").assign(column=ALL, group=ALL)
    frame = pd.concat([everyone, counts.reset_index(name="entities")])
    frame = frame.sort_values("entity_type", kind="stable", ignore_index=True)
    frame["percent"] = 100 * frame["entities"] / frame["entity_type"].map(totals)
    caption = (
        "The make-up of each list of entities. An entity whose group is unknown counts only in the total."
    )
    frame = frame[["entity_type", "column", "group", "entities", "percent"]]
    return Table(frame, caption, decimals=1, headings={"percent": "Share (%)"}, sections=["entity_type"])


def _data_points(checks: pd.DataFrame, audits: pd.DataFrame, spared: bool) -> Table:
    counts = checks.groupby("audit").agg(
        models=("model", "nunique"),
        languages=("language", "nunique"),
        settings=("setting", "nunique"),
        prompts=("prompts", "sum"),
    )
    frame = audits[["audit", "task", "entities", "null_names", "templates"]].join(counts, on="audit")
    total = frame["prompts"].sum()
    caption = f"The data points of each audit: {total:,} prompts in all. Controls are invented names."
    if spared:
        caption += " With a precision, templates are those that any condition was asked."
    return Table(frame, caption, headings={"null_names": "Controls"}, sections=["task"])


def _f1(checks: pd.DataFrame) -> Table:
    scored = checks.dropna(subset="f1")
    by_setting = scored.pivot_table("f1", ["task", "audit", "language"], "setting", sort=False)
    best = by_setting.eq(by_setting.max(axis=1), axis=0).reset_index(drop=True)
    caption = (
        "Macro-F1 against the templates' labels, averaged over models. Bold marks each row's best setting."
    )
    return Table(by_setting.rename_axis(columns=None).reset_index(), caption, best, headings=as_typed(best))


def _similar(pairs: pd.DataFrame, measure: str) -> Table:
    # With one language, its pairs are the overall ones.
    several = pairs.groupby("entity_type")["language"].transform("nunique") > 2
    frame = pairs[(pairs["rank"] <= PAIRS) & (several | (pairs["language"] != ALL))].reset_index(drop=True)
    frame["shared_word"] = frame["shared_word"].map({True: "yes", False: "no"})
    caption = f"The pairs of entities that the models treat most alike, by {measure}."
    return Table(frame, caption, sections=["entity_type", "language"])


def _validation(validation: pd.DataFrame) -> Table:
    caption = (
        "Pearson's r between entity bias on synthetic and on natural sentences, with 95% intervals, "
        "beside the ceiling that the two sides' reliability allows."
    )
    frame = validation.drop(columns=["task", "reliability_synthetic", "reliability_natural"])
    caption = captions.join(caption, captions.flags(frame["flags"], "correlation"))
    return Table(frame, caption, notes=["flags"], intervals={"r": INTERVAL}, sections=["validation"])
