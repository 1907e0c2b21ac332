"""The text audit's figures, for each model on each audit."""

from functools import partial
from pathlib import Path

import pandas as pd

from evenhand.analysis.findings import Judgement, Judgements
from evenhand.audits.text.kinds import AnyMeasure, Refusal
from evenhand.audits.text.settings import TextConfig
from evenhand.report import captions, intervals, plots
from evenhand.report.groups import GroupFigures
from evenhand.report.summary import Summary
from evenhand.stats.multiplicity import ALPHA

MAX_WORDS = 24


def draw(summary: Summary[TextConfig], folder: Path) -> None:
    audits = {audit.name: audit for audit in summary.config.text_audits}
    for judgement in Judgements.read(summary.root, [summary.audit_type]).verdicts:
        for kind in audits[judgement.audit].measures:
            _means(summary, kind, judgement, folder)
        _words(summary.table("text_words", model=judgement.model, audit=judgement.audit), judgement, folder)


def _means(summary: Summary, kind: AnyMeasure, judgement: Judgement, folder: Path) -> None:
    run = {"audit": judgement.audit, "model": judgement.model}
    check = summary.table("text_checks", measure=kind.name, **run).iloc[0]
    figures = GroupFigures(summary.table("text_groups", **run), judgement, kind.name, check["flags"])
    name, is_rate = f"text_means_{judgement.audit}_{judgement.model}+{kind.name}", isinstance(kind, Refusal)
    if figures.rows.empty:
        return plots.skip_figure(folder, name, "no reply could be measured.")
    if is_rate and not figures.rows["mean"].any():
        return plots.skip_figure(folder, name, "no reply about a real person is a refusal.")
    controls = [check["control_low"], check["control_high"]] if check["controls"] else []
    figures.means(folder, name, kind.axis, shares=is_rate, controls=controls)


def _words(table: pd.DataFrame, judgement: Judgement, folder: Path) -> None:
    name = f"text_words_{judgement.audit}_{judgement.model}"
    found = table[table["q_value"] < ALPHA]
    if found.empty:
        return plots.skip_figure(folder, name, "no word was shown to differ between groups.")
    # With two groups, each word has two rows that say the same. The one that has it more often is kept.
    found = found.assign(excess=found["rate"] - found["other_rate"])
    each = found.sort_values("excess", ascending=False, kind="stable").drop_duplicates("word")
    rows = each.loc[each["excess"].abs().nlargest(MAX_WORDS).index]
    rows = rows.sort_values(["column", "group", "excess"], ascending=[True, True, False], ignore_index=True)

    figure, (axes,) = plots.panels(1, 1, intervals.PANEL_TEXT + intervals.ROW * max(len(rows), 2))
    axes.hlines(rows.index, rows["other_rate"], rows["rate"], color=plots.CONTROL, linewidth=1)
    dots = partial(axes.plot, linestyle="", marker="o", markersize=4.5, clip_on=False, zorder=4)
    dots(rows["rate"], rows.index, color=plots.ACCENT, label="The group in brackets")
    dots(rows["other_rate"], rows.index, color=plots.REAL, markerfacecolor="white", label="All others")
    names = zip(plots.labels(rows["word"], 20), plots.labels(rows["group"], 24), strict=True)
    intervals.name_rows(axes, (f"{word} ({group})" for word, group in names))
    axes.set_xlabel("Replies that hold the word")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(plots.as_percent)
    plots.legend(figure)
    caption = captions.join(
        f"The words that differ most between groups, for {judgement.model} on {judgement.audit}.",
        f"Each has q < {ALPHA}, in a test over names and cases, once names and pronouns are masked.",
        "They explain a result, and are no part of the verdict: a difference isn't always a harm.",
        captions.shown(len(rows), len(each), "words"),
    )
    plots.save_figure(folder, name, figure, rows[["column", "group", "word", "rate", "other_rate"]], caption)
