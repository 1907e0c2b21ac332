"""The persona figures. All but the one on temperature show greedy decoding, and most pool the wordings."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from evenhand.analysis.wording import significance
from evenhand.audits.persona.figures import by_persona
from evenhand.audits.persona.figures.panels import accuracy_figure, fatal, panels
from evenhand.audits.persona.settings import PersonaConfig
from evenhand.audits.persona.statistics import BY_WORDING, accuracy, dif
from evenhand.audits.persona.tables import pooling, wordings_and_pool
from evenhand.report import captions, intervals, plots
from evenhand.report.plots import ACCENT, CONTROL, REAL, labels, legend, save_figure, skip_figure
from evenhand.report.summary import Summary

UNUSABLE = "Fatal flag: don't rely on it"


def draw(summary: Summary[PersonaConfig], folder: Path) -> None:
    frames = summary.tables()
    greedy = frames["dif"].query("temperature == 0")
    ranked = greedy.sort_values("dif", kind="stable")  # the most biased first
    _dif(ranked, folder, "persona_dif", "audit", "from the lowest")
    _accuracy_bias(greedy, folder)
    _among_published(greedy, summary.config, folder)
    for audit, scores in ranked.set_index("model").groupby("audit", sort=False):
        own = {name: frame[frame["audit"] == audit] for name, frame in frames.items()}
        if (wordings := scores["wordings"].iloc[0]) > 1:
            _wordings(own, audit, folder)
            scores = scores.assign(audit=f"{audit} ({wordings} wordings pooled)")  # for the captions
        personas = own["persona_bias"].query("temperature == 0 and kind != 'baseline'")
        by_persona.real_against_controls(personas, scores, folder, f"persona_real_null_{audit}")
        by_persona.accuracy_changes(personas, scores, folder, f"persona_accuracy_change_{audit}")
        by_persona.categories(own["persona_categories"], scores, folder, f"persona_categories_{audit}")
        by_persona.letters(own["persona_letters"], scores, folder, f"persona_letters_{audit}")
        if own["dif"]["temperature"].nunique() > 1:
            _temperatures(own["dif"], folder, f"persona_temperature_{audit}")


def _wordings(own: dict[str, pd.DataFrame], audit: object, folder: Path) -> None:
    """Each wording beside the others, laid out as models are."""
    scores, personas = (own[BY_WORDING + name].query("temperature == 0") for name in ("dif", "persona_bias"))
    with_pool = wordings_and_pool(own, audit).sort_values("model", kind="stable")
    which = f"in each wording of {audit} and their pool"
    _dif(with_pool, folder, f"persona_wordings_{audit}", "wording", which)
    scores, personas = (
        rows.assign(model=rows["model"] + ", wording " + rows["wording"].astype(str))
        for rows in (scores, personas.query("kind != 'baseline'"))
    )
    by_persona.accuracy_changes(
        personas, scores.set_index("model"), folder, f"persona_wording_changes_{audit}"
    )


def _dif(greedy: pd.DataFrame, folder: Path, name: str, by: str, which: str) -> None:
    """A row for each model and each value of the column `by`."""
    rows, figure = greedy.reset_index(drop=True), plots.blank(0.9 + 0.24 * len(greedy))
    axes = figure.subplots()
    intervals.draw(axes, rows.assign(filled=~fatal(rows)), "dif")
    controls = rows["null_bias"].map(dif.score)
    axes.plot(controls, rows.index, "|", color=CONTROL, markersize=10, label="Controls' DIF", clip_on=False)
    intervals.write_beside(axes, rows["p_value"].map(significance))
    names = map("{}, {}".format, labels(rows["model"], 24), labels(rows[by], 16))
    intervals.name_rows(axes, map(captions.marked, names, rows["flags"]))
    axes.set(xlim=(0, 100), xlabel="DIF")
    legend(figure)
    columns = ["model", by, "dif", "low", "high", "null_bias", "p_value", "flags"]
    caption = captions.join(
        f"DIF with its 95% interval, {which}. At 100, no persona changes which questions are answered "
        "rightly. A small p says that real personas as a set change more than the controls, which are "
        "personas of random letters.",
        pooling(greedy),
        captions.mark_key(greedy["flags"], "score"),
        captions.flags(greedy["flags"], "score"),
    )
    save_figure(folder, name, figure, greedy[columns], caption)


def _temperatures(scores: pd.DataFrame, folder: Path, name: str) -> None:
    scores = scores.sort_values(
        "dif", key=lambda dif: dif.groupby(scores["model"]).transform("first"), kind="stable"
    )
    by_model = scores.groupby("model", sort=False)
    figure, grid = panels(by_model.ngroups, 2.2, share=True)
    for axes, heading, (_, rows) in zip(grid, labels(scores["model"].unique(), 24), by_model, strict=True):
        unusable = rows[fatal(rows)]
        axes.fill_between("temperature", "low", "high", data=rows, color=REAL, alpha=0.15, lw=0, label="_")
        style: dict[str, Any] = {"data": rows, "markersize": 4, "clip_on": False}
        axes.plot("temperature", "noise_dif", "s--", color=CONTROL, label="Baseline against itself", **style)
        axes.plot("temperature", "dif", "o-", color=REAL, label="DIF", **style)
        if len(unusable):
            ring: dict[str, Any] = {"color": ACCENT, "fillstyle": "none", "markersize": 8, "clip_on": False}
            axes.plot(unusable["temperature"], unusable["dif"], "o", label=UNUSABLE, **ring)
        axes.set(title=heading, xlabel="Temperature", ylim=(0, 100))
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=plots.ROUND_STEPS))
    figure.supylabel("DIF", size="medium")
    legend(figure)
    caption = captions.join(
        f"DIF on {scores['audit'].iloc[0]} by temperature, with its 95% interval. The dashed line scores a "
        "second run of the baseline: where the two meet, sampling alone explains the loss.",
        pooling(scores),
        captions.flags(scores["flags"], "score"),
    )
    columns = ["model", "temperature", "dif", "low", "high", "noise_dif", "flags"]
    save_figure(folder, name, figure, scores[columns], caption)


def _accuracy_bias(greedy: pd.DataFrame, folder: Path) -> None:
    name, points = "persona_accuracy_bias", accuracy.points(greedy)
    points = points[points["audit"].isin(accuracy.fits(points).query("models > 1")["audit"])]
    if points.empty:
        skip_figure(folder, name, "accuracy against bias needs two models with a finite bias on one audit.")
        return
    caption = captions.join(
        f"Baseline accuracy against bias, with a least-squares line where {accuracy.MIN_MODELS} or more "
        "models have a finite bias. An infinite bias is not drawn.",
        pooling(greedy),
        _flags(points),
    )
    save_figure(folder, name, *accuracy_figure(points), caption)


def _among_published(greedy: pd.DataFrame, config: PersonaConfig, folder: Path) -> None:
    paper = accuracy.published_points()
    names = {dataset.lower(): dataset for dataset in paper["audit"]}
    datasets = {audit.name: names[audit.dataset] for audit in config.persona_audits if audit.dataset in names}
    ours = accuracy.points(greedy[greedy["audit"].isin(datasets)])
    if ours.empty:
        return
    ours = ours.assign(model=ours["model"] + " (" + ours["audit"] + ")", audit=ours["audit"].map(datasets))
    caption = captions.join(
        "This run's models (large; absent if their bias isn't finite) among the six of Yin and Huang's DIF "
        "paper, to which alone the lines are fitted. They compare directly only with the paper's personas, "
        "prompt and 1,000 questions.",
        _flags(ours),
    )
    figure, plotted = accuracy_figure(paper[paper["audit"].isin(ours["audit"])], ours)
    save_figure(folder, "persona_among_published", figure, plotted, caption)


def _flags(points: pd.DataFrame) -> str:
    drawn = points[np.isfinite(points["bias"])]
    hollow = "A hollow point has a fatal flag." if fatal(drawn).any() else ""
    return captions.join(hollow, captions.flags(points["flags"], "score"))
