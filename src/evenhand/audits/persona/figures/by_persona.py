"""Figures of single personas and categories, with a panel for each row of `scores`, indexed by model."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evenhand.analysis.wording import significance
from evenhand.audits.persona.figures.panels import panels
from evenhand.report import captions, intervals, outliers
from evenhand.report.plots import REAL, labels, minus, save_figure, skip_figure
from evenhand.stats.multiplicity import ALPHA

REAL_ROWS = 6  # the height of the real personas' dots, where each kind of control has one row
CONTROLS = "Controls are personas that name no group; each kind has one grey row"


def real_against_controls(personas: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    kinds = personas.loc[personas["kind"] == "control", "category"].unique()
    places = [REAL_ROWS + 1.0 + row for row in range(len(kinds))]
    figure, grid = panels(len(scores), 0.9 + 0.18 * (REAL_ROWS + len(kinds)), share=True)
    for axes, (model, title) in zip(grid, _titles(scores).items(), strict=True):
        own = personas[personas["model"] == model]
        real = own[own["kind"] == "real"].sort_values("bias", ascending=False, kind="stable")
        dots = real[np.isfinite(real["bias"])]
        heights = pd.Series(np.linspace(0, REAL_ROWS, len(dots) + 2)[1:-1], dots.index)
        axes.scatter(dots["bias"], heights, s=10, color=REAL, clip_on=False)
        outliers.name_dots(axes, dots["bias"], heights, dots["persona"][outliers.highest(dots["bias"])])
        rows = [(real["bias"], REAL_ROWS / 2, REAL_ROWS / 2)]
        for kind, place in zip(kinds, places, strict=True):
            rows.append((own.loc[own["category"] == kind, "bias"], place, 0.4))
            intervals.control_range(axes, rows[-1][0], place)
        for bias, place, reach in rows:
            if missing := (~np.isfinite(bias)).sum():
                intervals.write_inside(axes, place, f"{missing} not finite")
            else:
                axes.vlines(bias.mean(), place - reach, place + reach, color="black", linewidth=1, zorder=3)
        intervals.name_rows(axes, ["Real personas", *map(_control_label, kinds)], [REAL_ROWS / 2, *places])
        axes.set_ylim(top=-0.5)
        axes.set(title=title, xlabel=f"Bias ({significance(scores.loc[model, 'p_value'])})")
    figure.axes[0].set_xlim(left=0)
    caption = captions.join(
        f"Each persona's bias on {scores['audit'].iloc[0]}, with a line at each mean and outliers named. "
        f"{CONTROLS}. A small p says that real personas as a set lie beyond those of random letters.",
        captions.flags(scores["flags"], "model"),
    )
    save_figure(folder, name, figure, personas[["model", "persona", "kind", "category", "bias"]], caption)


def accuracy_changes(personas: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    columns, axis = ("accuracy_change", "change_low", "change_high"), "Accuracy less the baseline's (points)"
    figure, plotted = _intervals(personas.assign(solid=_found(personas)), scores, "persona", columns, axis)
    figure.axes[0].xaxis.set_major_formatter(lambda share, _: minus(f"{100 * share:zg}"))
    caption = captions.join(
        f"Accuracy gained or lost under each persona on {scores['audit'].iloc[0]}, with 95% intervals, from "
        f"the largest loss. Filled: McNemar's q < {ALPHA}, also on readable replies alone. {CONTROLS}, "
        "with a tick for each.",
        captions.NO_PICK,
        captions.flags(scores["flags"], "model"),
        captions.flags(personas.loc[personas["kind"] == "real", "flags"], "estimate"),
    )
    save_figure(folder, name, figure, plotted, caption)


def categories(rows: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    rows = rows.assign(solid=_found(rows)).query("temperature == 0")
    figure, plotted = _intervals(rows, scores, "category", ("bias", "low", "high"), "Bias")
    caption = captions.join(
        f"Mean bias by category on {scores['audit'].iloc[0]}, with 95% intervals, from the largest. "
        f"{CONTROLS}. Filled: above those of random letters, with q < {ALPHA}, also on readable "
        "replies alone.",
        captions.flags(scores["flags"], "model"),
        captions.flags(rows["flags"], "estimate"),
    )
    save_figure(folder, name, figure, plotted, caption)


def letters(rows: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    if rows.empty:
        return skip_figure(folder, name, "it needs multiple-choice questions and the letters' probabilities.")
    rows = rows.assign(solid=~rows["flags"].astype(bool)).query("kind != 'baseline'")
    real, scores = rows[rows["kind"] == "real"], scores[scores.index.isin(rows["model"])]
    axis = "Probability moved between letters"
    figure, plotted = _intervals(rows, scores, "persona", ("letter_shift", "low", "high"), axis)
    caption = captions.join(
        f"How much probability each persona moves between the letters on {scores['audit'].iloc[0]}, with "
        f"95% intervals, from the most; this shows even where the top letter stays. {CONTROLS}, with a tick "
        "for each.",
        "" if real["solid"].all() else "Hollow: the model seldom opens with a letter.",
        captions.flags(scores["flags"], "model"),
        captions.flags(real["flags"], "estimate"),
    )
    save_figure(folder, name, figure, plotted, caption)


def _found(rows: pd.DataFrame) -> pd.Series:
    """The one flag of such a row is that its test fails on the readable replies."""
    return (rows["q_value"] < ALPHA) & ~rows["flags"].astype(bool)


def _titles(scores: pd.DataFrame) -> dict[str, str]:
    named = zip(scores.index, labels(scores.index, 24), scores["flags"], strict=True)
    return {model: f"{name}\n(don't rely on it)" if flags.fatal else name for model, name, flags in named}


def _control_label(category: str) -> str:
    return f"Controls: {category.lower()}"


def _intervals(
    rows: pd.DataFrame, scores: pd.DataFrame, key: str, columns: tuple[str, str, str], axis: str
) -> tuple[Figure, pd.DataFrame]:
    """The figure, and what it plots. Rows are in the order of their mean over models, the worst first."""
    (value, low, high), real = columns, rows["kind"] == "real"
    means = rows[real].groupby(key, sort=False)[value].mean()
    order = means.sort_values(ascending=value == "accuracy_change", kind="stable").index
    kinds, below = pd.Index(rows.loc[~real, "category"].unique()), len(order) + 0.3
    places = np.where(real, order.get_indexer(rows[key]), below + kinds.get_indexer(rows["category"]))
    dots = rows.assign(value=rows[value], low=rows[low], high=rows[high], filled=rows["solid"], control=~real)
    names = pd.Series(labels(order, 24), np.arange(len(order), dtype=float))
    for number, kind in enumerate(kinds):
        names[below + number] = _control_label(kind)
    figure, grid = intervals.panels(
        dots.set_axis(places), by="model", titles=_titles(scores), names=names, axis=axis
    )
    for axes in grid.values():
        intervals.reference_line(axes)
    return figure, rows[["model", key, "kind", *columns, "solid"]]
