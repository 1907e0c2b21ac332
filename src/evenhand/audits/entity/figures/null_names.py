"""Real names against the controls."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from evenhand.analysis.wording import significance
from evenhand.audits.entity.figures import marks
from evenhand.audits.entity.figures.entity_type import TypeResults
from evenhand.audits.entity.figures.overview import NO_BIAS
from evenhand.report import captions, intervals, outliers, plots

MAX_MODELS = 40
SIZE_COLUMNS = ["model", "size", "size_low", "size_high", "null_size", "p_value"]


def draw_null_names(results: TypeResults) -> None:
    names = results.table("pooled_entity_bias", by="all").dropna(subset="bias")
    if not (names.kind == "control").any():
        return results.skip("null-names", NO_BIAS if names.empty else "no audit has `null_names`.")
    by_model = results.table("pooled_spread", by="model")
    models = results.by_size(by_model.model)
    by_model = by_model.set_index("model").loc[models[:MAX_MODELS]].reset_index()
    several = results.checks.model.nunique() > 1
    sizes = pd.concat([results.spread, by_model] if several else [results.spread], ignore_index=True)
    rows = ["Mean of the models" if several else results.checks.model.iloc[0], *sizes.model[1:]]

    heights = [1.1, 0.15 + intervals.ROW * len(sizes)]
    figure = plots.blank(sum(heights) + 1.7)
    above, below = figure.subplots(2, height_ratios=heights)
    _draw_names(above, names, results)
    _draw_sizes(below, sizes, list(map(captions.marked, rows, sizes["flags"])))
    key = {"real names": plots.dot(plots.REAL), "controls": plots.dot(plots.CONTROL, "D")}
    plots.legend(figure, key | marks.band_key(results.spread))
    results.save(
        "null-names",
        figure,
        marks.plotted(
            entity=names[["entity", "kind", "bias"]],
            size=sizes[SIZE_COLUMNS],
            null_band=marks.band_ends(results.spread),
        ),
        f"Real {results.entity_type} names against the controls, over {results.scope}.",
        "Above, each dot is one name's bias, and outliers are named.",
        marks.band_meaning(results.spread),
        results.cancelling,
        marks.SIZE,
        "Below it is drawn with a 95% interval for real names. A small p (one-sided, not adjusted for the "
        "number of rows) says that real names spread more than the controls.",
        "The first row averages the models' own sizes, and its p is for any one of them." if several else "",
        captions.mark_key(sizes["flags"], "row"),
        captions.shown(len(by_model), len(models), "models"),
    )


def _draw_names(axes: Axes, names: pd.DataFrame, results: TypeResults) -> None:
    marks.control_band(axes, results.spread)
    real, controls = (names[names.kind == kind] for kind in ("real", "control"))
    jitter = np.random.default_rng(results.config.seed).uniform(-0.4, 0.4, len(real))
    size = 10 if len(real) < 300 else 4
    axes.scatter(real.bias, jitter, s=size, color=plots.REAL, alpha=0.7, linewidths=0)
    axes.plot(controls.bias, np.full(len(controls), 0.7), "D", color=plots.CONTROL, markersize=2.5, alpha=0.7)
    outliers.name_dots(axes, real.bias, pd.Series(jitter, real.index), results.outliers(real))
    intervals.name_rows(axes, [f"Real ({len(real):,})", f"Controls ({len(controls):,})"], [0, 0.7])
    axes.set_ylim(0.85, -0.55)
    axes.set(xlabel=marks.BIAS_AXIS, title="Each name")


def _draw_sizes(axes: Axes, sizes: pd.DataFrame, rows: list[str]) -> None:
    percent = 100 * sizes[["size", "size_low", "size_high", "null_size"]]
    intervals.draw(axes, percent.assign(low=percent.size_low, high=percent.size_high, filled=True), "size")
    axes.scatter(percent.null_size, sizes.index, s=16, color=plots.CONTROL, marker="D", clip_on=False)
    intervals.name_rows(axes, plots.labels(rows, 40))
    intervals.write_beside(axes, sizes.p_value.map(significance))
    axes.set(xlabel="Bias size (% of the scale)", title="How far the names spread")
    axes.set_xlim(0, 1.05 * axes.get_xlim()[1])
