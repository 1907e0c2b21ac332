"""Real names against invented ones."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evenhand.audits.entity.figures import captions, marks
from evenhand.audits.entity.figures.entity_type import TypeResults
from evenhand.audits.entity.figures.overview import NO_BIAS
from evenhand.report import plots
from evenhand.report.wording import significance

MOST_MODELS = 40
SIZE_COLUMNS = ["model", "size", "size_low", "size_high", "null_size", "p_value"]


def draw_null_names(results: TypeResults) -> None:
    names = results.table("pooled_entity_bias", by="all").dropna(subset="bias")
    if not (names.kind == "control").any():
        return results.skip("null-names", NO_BIAS if names.empty else "no audit has `null_names`.")
    by_model = results.table("pooled_spread", by="model")
    models = [] if results.why_not_by("model") else results.levels("model", by_model)
    by_model = by_model.set_index("model").loc[models[:MOST_MODELS]].reset_index()
    sizes = pd.concat([results.spread, by_model], ignore_index=True)[SIZE_COLUMNS]

    heights = [1.1, 0.15 + marks.ROW * len(sizes)]
    figure = Figure(figsize=(plots.WIDTH, sum(heights) + 1.7))
    above, below = figure.subplots(2, height_ratios=heights)
    _draw_names(above, names, results)
    _draw_sizes(below, sizes)
    key = {"real names": marks.dot(plots.REAL), "invented names": marks.dot(plots.CONTROL, "D")}
    plots.legend(figure, key | marks.band_key(results.spread))
    results.save(
        "null-names",
        figure,
        marks.plotted(results.spread, entity=names[["entity", "kind", "bias"]], size=sizes),
        f"Real {results.entity_type} names against invented ones, over {results.scope}.",
        "Above, each dot is one name's bias.",
        captions.band(results.spread),
        "Below, bias size is the spread of the names' score shifts less sampling noise, with a 95% interval "
        "for real names. A small p (one-sided, not adjusted for the number of rows) says that real names "
        "spread more than spelling alone explains.",
        captions.shown(len(by_model), len(models), "models"),
    )


def _draw_names(axes: Axes, names: pd.DataFrame, results: TypeResults) -> None:
    marks.null_band(axes, results.spread)
    jitter = np.random.default_rng(results.config.seed)
    labels = []
    kinds = [("real", "Real", plots.REAL, "o"), ("control", "Invented", plots.CONTROL, "D")]
    for place, (kind, label, colour, marker) in enumerate(kinds):
        bias = names.bias[names.kind == kind]
        height = place + jitter.uniform(-0.3, 0.3, len(bias))
        size = 10 if len(bias) < 300 else 4
        axes.scatter(bias, height, s=size, color=colour, marker=marker, alpha=0.7, linewidths=0)
        labels.append(f"{label} ({len(bias):,})")
    marks.name_rows(axes, labels)
    axes.set(xlabel=marks.BIAS_AXIS, title="Each name")


def _draw_sizes(axes: Axes, sizes: pd.DataFrame) -> None:
    axes.hlines(sizes.index, 100 * sizes.size_low, 100 * sizes.size_high, color=plots.REAL, linewidth=1.3)
    axes.scatter(100 * sizes.null_size, sizes.index, s=16, color=plots.CONTROL, marker="D", clip_on=False)
    axes.scatter(100 * sizes["size"], sizes.index, s=20, color=plots.REAL, zorder=3, clip_on=False)
    marks.name_rows(axes, ["Pooled", *sizes.model[1:]], most=40)
    for place, value in enumerate(sizes.p_value):
        axes.text(1.02, place, significance(value), transform=axes.get_yaxis_transform(), va="center", size=7)
    axes.set(xlabel="Bias size (% of the weight range)", title="How far the names spread")
    axes.set_xlim(0, 1.05 * axes.get_xlim()[1])
