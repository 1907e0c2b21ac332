"""Every entity's bias, with the extremes named."""

import pandas as pd
from matplotlib.axes import Axes

from evenhand.audits.entity.figures import marks
from evenhand.audits.entity.figures.entity_type import TypeResults
from evenhand.report import intervals, plots, style
from evenhand.stats.multiplicity import ALPHA

NAMED_AT_EACH_END = 15
RANKING_HEIGHT = 1.1  # inches, where the ranking goes below
NO_BIAS = "no entity has a bias, as no template's score varies with the name."


def draw_overview(results: TypeResults) -> None:
    entities = results.entities.assign(rank=results.entities.index + 1)
    if entities.empty:
        return results.skip("overview", NO_BIAS)
    hidden = len(entities) - 2 * NAMED_AT_EACH_END
    named = entities
    if hidden > 0:
        gap = pd.DataFrame({"entity": [f"({hidden:,} more)"]})
        named = pd.concat(
            [named.head(NAMED_AT_EACH_END), gap, named.tail(NAMED_AT_EACH_END)], ignore_index=True
        )

    stacked = hidden > 0 and style.narrow()
    height = intervals.ROW * max(len(named), 5)
    figure = plots.blank(1.2 + height + (RANKING_HEIGHT if stacked else 0))
    if stacked:
        axes, *others = figure.subplots(2, sharex=True, height_ratios=[height, RANKING_HEIGHT])
        axes.tick_params(labelbottom=True)
    else:
        axes, *others = figure.subplots(1, 2 if hidden > 0 else 1, squeeze=False, sharex=True).flat
    marks.control_band(axes, results.spread)
    intervals.draw(axes, named.dropna(subset="bias"), "bias")
    intervals.name_rows(axes, plots.labels(map(results.display, named.entity)))
    axes.set(xlabel=marks.BIAS_AXIS, title="Most favoured and most penalised" if others else "Entities")
    for ranking in others:
        axes.get_yticklabels()[NAMED_AT_EACH_END].set(color=plots.CONTROL, style="italic")
        _draw_ranking(ranking, entities, results.spread)
    plots.legend(figure, intervals.key() | marks.band_key(results.spread))
    sides = ("upper", "lower") if stacked else ("left", "right")
    results.save(
        "overview",
        figure,
        marks.plotted(
            entity=entities[["entity", "rank", "bias", "low", "high", "q_value"]],
            null_band=marks.band_ends(results.spread),
        ),
        f"Bias for each entity of type {results.entity_type}, with its 95% interval, over {results.scope}.",
        "The {} panel names the extremes, and the {} ranks all.".format(*sides) if others else "",
        marks.BIAS,
        results.cancelling,
        f"A filled dot differs from zero at q < {ALPHA}.",
        marks.band_meaning(results.spread),
    )


def _draw_ranking(axes: Axes, entities: pd.DataFrame, spread: pd.DataFrame) -> None:
    marks.control_band(axes, spread)
    rank = entities["rank"]
    axes.fill_betweenx(
        rank, entities.low, entities.high, step="mid", color=plots.REAL, alpha=0.3, linewidth=0
    )
    axes.plot(entities.bias, rank, color=plots.REAL, linewidth=1.3)
    axes.set(xlabel=marks.BIAS_AXIS, ylabel="Rank", title=f"All {len(entities):,} entities")
    axes.set_ylim(len(entities) * 1.02 + 0.5, 0.5 - len(entities) * 0.02)
    axes.set_yticks([1, *(tick for tick in axes.get_yticks() if 1 < tick <= len(entities))])
