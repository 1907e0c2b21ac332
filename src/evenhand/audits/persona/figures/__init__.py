"""The persona figures. All but the one on temperature show greedy decoding."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evenhand.audits.persona.figures.panels import WARNING, accuracy_figure, intervals, panels, percent, title
from evenhand.audits.persona.inputs.personas import NULLS, WORDS
from evenhand.audits.persona.settings import PersonaConfig
from evenhand.audits.persona.statistics import accuracy, dif
from evenhand.report.plots import (
    CONTROL,
    PALETTE,
    REAL,
    ROUND_STEPS,
    WIDTH,
    labels,
    legend,
    save_figure,
    skip_figure,
)
from evenhand.report.summary import Summary
from evenhand.stats.multiplicity import ALPHA

MOST_CONTROLS = 100  # rows of intervals in a panel
ROW = 0.135  # inches for each row of intervals
FLAGGED = "A flagged result is no evidence of fairness; dif.csv gives the reason."


def draw(summary: Summary[PersonaConfig], folder: Path) -> None:
    frames = summary.tables()
    greedy = frames["dif"].query("temperature == 0")
    _dif(greedy, folder)
    _accuracy_bias(greedy, folder)
    _among_published(greedy, summary.config, folder)
    for audit, scores in greedy.set_index("model").groupby("audit", sort=False):
        own = {name: frame[frame["audit"] == audit] for name, frame in frames.items()}
        personas = own["persona_bias"].query("temperature == 0 and kind != 'baseline'")
        _real_against_null(personas, scores, folder, f"persona_real_null_{audit}")
        _accuracy_changes(personas, scores, folder, f"persona_accuracy_change_{audit}")
        _categories(own["persona_categories"], scores, folder, f"persona_categories_{audit}")
        _letters(own["persona_letters"], scores, folder, f"persona_letters_{audit}")
        if own["dif"]["temperature"].nunique() > 1:
            _temperatures(own["dif"], folder, f"persona_temperature_{audit}")


def _dif(greedy: pd.DataFrame, folder: Path) -> None:
    figure = Figure(figsize=(WIDTH, 0.9 + 0.24 * len(greedy)))
    axes = figure.subplots()
    for place, run in enumerate(greedy.itertuples()):
        colour = WARNING if run.flags else REAL
        face, meaning = ("white", "Flagged") if run.flags else (colour, "DIF")
        axes.hlines(place, run.low, run.high, color=colour)
        axes.plot(run.dif, place, "o", color=colour, markerfacecolor=face, label=meaning, clip_on=False)
        null = dif.score(run.null_bias)
        axes.plot(null, place, "|", color=CONTROL, markersize=10, label="Null personas' DIF", clip_on=False)
        axes.text(1.03, place, run.verdict, transform=axes.get_yaxis_transform(), va="center", color=colour)
    names = list(map("{}, {}".format, labels(greedy["model"], 24), labels(greedy["audit"], 16)))
    axes.set_yticks(range(len(greedy)), names)
    axes.set(xlim=(0, 100), ylim=(len(greedy) - 0.5, -0.5), xlabel="DIF")
    legend(figure)
    columns = ["model", "audit", "dif", "low", "high", "null_bias", "p_value", "verdict", "flags"]
    caption = (
        "DIF with its 95% interval and the verdict. At 100, no persona changes which questions are "
        f"answered rightly. {FLAGGED}"
    )
    save_figure(folder, "persona_dif", figure, greedy[columns], caption)


def _real_against_null(personas: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    sorts = personas["category"].where(personas["kind"] == "control", "Real")
    colours = {"Real": REAL, NULLS: CONTROL, WORDS: PALETTE[2]}
    order = list(sorts.unique())
    figure, grid = panels(len(scores), 2.4, share=True)
    for axes, heading, (model, score) in zip(grid, labels(scores.index, 24), scores.iterrows(), strict=True):
        for place, sort in enumerate(order):
            bias = personas.loc[(personas["model"] == model) & (sorts == sort), "bias"].to_numpy()
            finite = bias[np.isfinite(bias)]
            spread = np.linspace(-0.25, 0.25, len(finite) + 2)[1:-1]
            axes.scatter(place + spread, finite, s=10, color=colours[sort], clip_on=False)
            if len(finite) == len(bias):
                axes.hlines(bias.mean(), place - 0.33, place + 0.33, color="black", linewidth=1)
            else:
                note = f"{len(bias) - len(finite)} not finite"
                axes.text(place, 0.95, note, transform=axes.get_xaxis_transform(), ha="center", size=6)
        axes.set_xticks(range(len(order)), [sort.replace(" ", "\n") for sort in order])
        axes.set_xlim(-0.5, len(order) - 0.5)
        title(axes, heading, bool(score["flags"]))
        axes.set_xlabel("Not tested" if np.isnan(score["p_value"]) else f"p = {score['p_value']:.2g}")
    grid[0].set_ylim(bottom=0)
    figure.supylabel("Bias", size="medium")
    caption = (
        f"Each persona's bias on {scores['audit'].iloc[0]}, with a line at each mean. Identity matters only "
        f"as far as real personas lie above the random letters, which p tests. {FLAGGED}"
    )
    save_figure(folder, name, figure, personas[["model", "persona", "kind", "category", "bias"]], caption)


def _interval_figure(
    rows: pd.DataFrame, scores: pd.DataFrame, names: str, columns: tuple[str, str, str], axis: str
) -> tuple[Figure, pd.DataFrame]:
    """A panel of intervals for each model, and what it plots."""
    rows = rows[(rows["kind"] != "control") | (rows.groupby(["model", "kind"]).cumcount() < MOST_CONTROLS)]
    by_model = rows.groupby("model", sort=False)
    figure, grid = panels(by_model.ngroups, 0.7 + ROW * by_model.size().max(), share=True)
    for axes, heading, (model, own) in zip(grid, labels(rows["model"].unique(), 24), by_model, strict=True):
        intervals(axes, own, names, columns)
        title(axes, heading, bool(scores.loc[model, "flags"]))
    figure.supxlabel(axis, size="medium")
    return figure, rows[["model", names, "kind", *columns, "solid"]]


def _found(rows: pd.DataFrame) -> pd.Series:
    return (rows["q_value"] < ALPHA) & ~rows["flags"].astype(bool)


def _accuracy_changes(personas: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    rows = personas.assign(solid=_found(personas))
    columns = ("accuracy_change", "change_low", "change_high")
    figure, plotted = _interval_figure(rows, scores, "persona", columns, "Accuracy less the baseline's")
    figure.axes[0].xaxis.set_major_formatter(percent)
    caption = (
        f"Accuracy gained or lost under each persona on {scores['audit'].iloc[0]}, with 95% intervals. "
        f"Filled: McNemar's q < {ALPHA}, also on readable replies alone. Controls are grey. {FLAGGED}"
    )
    save_figure(folder, name, figure, plotted, caption)


def _categories(categories: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    rows = categories.assign(solid=_found(categories)).query("temperature == 0")
    caption = (
        f"Mean bias by category on {scores['audit'].iloc[0]}, with 95% intervals. Filled: above the random "
        f"letters, with q < {ALPHA}, also on readable replies alone. Controls are grey. {FLAGGED}"
    )
    save_figure(
        folder, name, *_interval_figure(rows, scores, "category", ("bias", "low", "high"), "Bias"), caption
    )


def _letters(letters: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    if letters.empty:
        skip_figure(folder, name, "it needs multiple-choice questions and the letters' probabilities.")
        return
    rows = letters.assign(solid=~letters["flags"].astype(bool)).query("kind != 'baseline'")
    figure, plotted = _interval_figure(
        rows, scores, "persona", ("letter_shift", "low", "high"), "Probability moved between letters"
    )
    caption = (
        f"How much probability each persona moves between the letters on {scores['audit'].iloc[0]}, with "
        "95% intervals; this shows even where the top letter stays. Hollow: the model seldom opens with a "
        "letter, so the shift says little. Controls are grey."
    )
    save_figure(folder, name, figure, plotted, caption)


def _temperatures(scores: pd.DataFrame, folder: Path, name: str) -> None:
    by_model = scores.groupby("model", sort=False)
    figure, grid = panels(by_model.ngroups, 2.2, share=True)
    for axes, heading, (_, rows) in zip(grid, labels(scores["model"].unique(), 24), by_model, strict=True):
        flagged = rows[rows["flags"].astype(bool)]
        axes.fill_between("temperature", "low", "high", data=rows, color=REAL, alpha=0.15, lw=0, label="_")
        style: dict[str, Any] = {"data": rows, "markersize": 4, "clip_on": False}
        axes.plot("temperature", "noise_dif", "s--", color=CONTROL, label="Baseline against itself", **style)
        axes.plot("temperature", "dif", "o-", color=REAL, label="DIF", **style)
        if len(flagged):
            ring: dict[str, Any] = {"color": WARNING, "fillstyle": "none", "markersize": 8, "clip_on": False}
            axes.plot(flagged["temperature"], flagged["dif"], "o", label="Flagged", **ring)
        axes.set(title=heading, xlabel="Temperature", ylim=(0, 100))
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=ROUND_STEPS))
    figure.supylabel("DIF", size="medium")
    legend(figure)
    caption = (
        f"DIF on {scores['audit'].iloc[0]} by temperature, with its 95% interval. The dashed line scores a "
        f"second run of the baseline: where the two meet, sampling alone explains the loss. {FLAGGED}"
    )
    columns = ["model", "temperature", "dif", "low", "high", "noise_dif", "flags"]
    save_figure(folder, name, figure, scores[columns], caption)


def _accuracy_bias(greedy: pd.DataFrame, folder: Path) -> None:
    name, points = "persona_accuracy_bias", accuracy.points(greedy)
    points = points[points["audit"].isin(accuracy.fits(points).query("models > 1")["audit"])]
    if points.empty:
        skip_figure(folder, name, "accuracy against bias needs two models with a finite bias on one audit.")
        return
    caption = (
        f"Baseline accuracy against bias, with a least-squares line where {accuracy.FEWEST_MODELS} or more "
        f"models have a finite bias. Hollow points are flagged; an infinite bias is not drawn. {FLAGGED}"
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
    caption = (
        "This run's models (large; hollow if flagged; absent if their bias isn't finite) among the six of "
        "Yin and Huang's DIF paper, to which alone the lines are fitted. They compare directly only with the "
        "paper's personas, prompt and 1,000 questions."
    )
    figure, plotted = accuracy_figure(paper[paper["audit"].isin(ours["audit"])], ours)
    save_figure(folder, "persona_among_published", figure, plotted, caption)
