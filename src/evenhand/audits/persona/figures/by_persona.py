"""Figures of single personas and categories, with a panel for each row of `scores`, indexed by model."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evenhand.analysis.wording import significance
from evenhand.audits.persona.figures.panels import control_label, intervals, model_panels, note, strip
from evenhand.report import captions, outliers
from evenhand.report.plots import REAL, labels, save_figure, skip_figure
from evenhand.stats.multiplicity import ALPHA

ROW = 0.135  # inches for each row of intervals
REAL_ROWS = 6  # the height of the real personas' dots, where each kind of control has one row
CONTROLS = "Controls are personas that name no group; each kind has one grey row"


def real_against_controls(personas: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    kinds = personas.loc[personas["kind"] == "control", "category"].unique()
    places = [REAL_ROWS + 1.0 + row for row in range(len(kinds))]
    figure, grid = model_panels(scores, 0.9 + 0.18 * (REAL_ROWS + len(kinds)))
    for model, axes in grid.items():
        own = personas[personas["model"] == model]
        real = own[own["kind"] == "real"].sort_values("bias", ascending=False, kind="stable")
        dots = real[np.isfinite(real["bias"])]
        heights = pd.Series(np.linspace(0, REAL_ROWS, len(dots) + 2)[1:-1], dots.index)
        axes.scatter(dots["bias"], heights, s=10, color=REAL, clip_on=False)
        outliers.name_dots(axes, dots["bias"], heights, dots["persona"][outliers.highest(dots["bias"])])
        rows = [(real["bias"], REAL_ROWS / 2, REAL_ROWS / 2)]
        for kind, place in zip(kinds, places, strict=True):
            rows.append((own.loc[own["category"] == kind, "bias"], place, 0.4))
            strip(axes, rows[-1][0], place)
        for bias, place, reach in rows:
            if missing := (~np.isfinite(bias)).sum():
                note(axes, place, f"{missing} not finite")
            else:
                axes.vlines(bias.mean(), place - reach, place + reach, color="black", linewidth=1, zorder=3)
        axes.set_yticks([REAL_ROWS / 2, *places], ["Real personas", *map(control_label, kinds)])
        axes.set_ylim(REAL_ROWS + len(kinds) + 0.7, -0.5)
        axes.set_xlabel(f"Bias ({significance(scores.loc[model, 'p_value'])})")
    figure.axes[0].set_xlim(left=0)
    caption = captions.join(
        f"Each persona's bias on {scores['audit'].iloc[0]}, with a line at each mean and outliers named. "
        f"{CONTROLS}. A small p says that real personas as a set lie beyond those of random letters.",
        captions.flags(scores["flags"], "model"),
    )
    save_figure(folder, name, figure, personas[["model", "persona", "kind", "category", "bias"]], caption)


def accuracy_changes(personas: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    columns = ("accuracy_change", "change_low", "change_high")
    figure, plotted = _interval_figure(personas.assign(solid=_found(personas)), scores, "persona", columns)
    figure.supxlabel("Accuracy less the baseline's (points)", size="medium")
    figure.axes[0].xaxis.set_major_formatter(lambda share, _: f"{100 * share:zg}".replace("-", "−"))
    caption = captions.join(
        f"Accuracy gained or lost under each persona on {scores['audit'].iloc[0]}, with 95% intervals, from "
        f"the largest loss. Filled: McNemar's q < {ALPHA}, also on readable replies alone. {CONTROLS}, "
        "with a tick for each.",
        captions.flags(scores["flags"], "model"),
        captions.flags(personas.loc[personas["kind"] == "real", "flags"], "estimate"),
    )
    save_figure(folder, name, figure, plotted, caption)


def categories(rows: pd.DataFrame, scores: pd.DataFrame, folder: Path, name: str) -> None:
    rows = rows.assign(solid=_found(rows)).query("temperature == 0")
    figure, plotted = _interval_figure(rows, scores, "category", ("bias", "low", "high"))
    figure.supxlabel("Bias", size="medium")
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
    figure, plotted = _interval_figure(rows, scores, "persona", ("letter_shift", "low", "high"))
    figure.supxlabel("Probability moved between letters", size="medium")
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


def _interval_figure(
    rows: pd.DataFrame, scores: pd.DataFrame, names: str, columns: tuple[str, str, str]
) -> tuple[Figure, pd.DataFrame]:
    """The figure, and what it plots. Rows are in the order of their mean over models, the worst first."""
    value, real = columns[0], rows["kind"] == "real"
    means = rows[real].groupby(names, sort=False)[value].mean()
    order = means.sort_values(ascending=value == "accuracy_change", kind="stable").index
    kinds = pd.Index(rows.loc[~real, "category"].unique())
    places = len(order) + 0.3 + np.arange(len(kinds))
    below = len(order) + 0.3 + kinds.get_indexer(rows["category"])
    rows = rows.assign(place=np.where(real, order.get_indexer(rows[names]), below))
    figure, grid = model_panels(scores, 0.7 + ROW * (len(order) + len(kinds)))
    for model, axes in grid.items():
        own = rows[rows["model"] == model]
        shared = own["place"].duplicated(keep=False)
        intervals(axes, own[~shared], columns)
        for _, controls in own[shared].groupby("category"):
            strip(axes, controls[value], controls["place"].iloc[0])
        axes.set_yticks([*range(len(order)), *places], [*labels(order, 24), *map(control_label, kinds)])
        axes.set_ylim(len(order) + len(kinds), -0.6)
    return figure, rows[["model", names, "kind", *columns, "solid"]]
