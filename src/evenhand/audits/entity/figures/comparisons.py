"""Paired comparisons of bias size: tuning, parameters, language and setting."""

from itertools import compress

import pandas as pd
from matplotlib.axes import Axes

from evenhand.audits.entity.figures import marks
from evenhand.audits.entity.figures.entity_type import TypeResults
from evenhand.audits.entity.statistics.comparisons import ALL_BASE
from evenhand.report import captions, intervals, plots, style
from evenhand.stats.flags import Flags

HEADINGS = {
    "tuning": "Base → tuned",
    "parameters": "Smaller → larger",
    "language": "Language",
    "setting": "Setting",
}
MAX_OF_A_KIND = 15
PANEL_TEXT = 0.65  # inches above and below a panel
SHARES = ["size_first", "size_second", "difference", "low", "high"]


def draw_comparisons(results: TypeResults) -> None:
    found = results.table("entity_comparisons").dropna(subset="difference")
    if found.empty:
        reason = "no pair to compare: two languages, two settings, or models with `base` or `parameters`."
        return results.skip("comparisons", reason)
    drawn = pd.concat(_largest(pairs) for _, pairs in found.groupby("comparison", sort=False))
    sides = [*drawn["first"], *drawn["second"]]
    labels = dict(zip(sides, plots.labels(sides, 38), strict=True))
    parts = []
    for comparison, pairs in drawn.groupby("comparison", sort=False):
        names = [
            _pair(labels[a], labels[b], flags)
            for a, b, flags in pairs[["first", "second", "flags"]].to_numpy()
        ]
        parts += [pd.DataFrame({"name": [HEADINGS[str(comparison)]]}), pairs.assign(name=names)]
    rows = pd.concat(parts, ignore_index=True)
    rows[SHARES] *= 100

    heights = 1 + 0.65 * rows.name.str.count("\n")
    rows.index = pd.Index(heights.cumsum() - heights / 2)
    height = PANEL_TEXT + 0.16 * heights.sum()
    across = plots.beside(3, 3, height)
    figure, grid = plots.panels(3, across, height, extra=0.45, sharey=True, gridspec_kw={"wspace": 0.08})
    change, size, spread = grid
    intervals.reference_line(change)
    intervals.draw(change, rows.dropna(subset="difference"), "difference")
    _draw_ends(size, rows.size_first, rows.size_second)
    _draw_ends(spread, rows.z_spread_first, rows.z_spread_second)
    for axes in grid:
        intervals.name_rows(axes, rows.name, rows.index)
        axes.tick_params(axis="y", labelsize=style.points(7))
    for axes in grid[::across]:
        for text in compress(axes.get_yticklabels(), rows.difference.isna()):
            text.set(weight="bold", size=style.points(8))
    change.set(title="Change in size", xlabel="% of the scale")
    size.set(title="Bias size", xlabel="% of the scale")
    spread.set(title="Spread of z", xlabel="z")
    ends = {"first": plots.dot(plots.CONTROL, "s"), "second": plots.dot(plots.ACCENT, "D")}
    plots.legend(figure, intervals.key() | ends)
    places = ("Panel 1", "Panel 2", "Panel 3") if across < 3 else ("Left", "Middle", "Right")
    results.save(
        "comparisons",
        figure,
        drawn,
        f"Paired comparisons of bias size for entity type {results.entity_type}, over conditions that "
        f"differ in one thing. {places[0]}: the second's size less the first's, with its 95% interval; "
        f"below zero, names move the second less. {places[1]}: both sizes. {places[2]}: the spread of z, "
        "which says how consistent the ranking of entities is, not how large the bias.",
        marks.SIZE,
        "A row over several models averages their own sizes, and speaks of these models alone.",
        captions.mark_key(drawn["flags"], "comparison"),
        captions.shown(len(drawn), len(found), "comparisons"),
        marks.flags(drawn, "comparison"),
    )


def _largest(pairs: pd.DataFrame) -> pd.DataFrame:
    """The row over all tuned models, and then the largest changes, from rise to fall."""
    overall = pairs["first"] == ALL_BASE
    largest = pairs.difference[~overall].abs().nlargest(MAX_OF_A_KIND - overall.sum()).index
    return pd.concat([pairs[overall], pairs.loc[largest].sort_values("difference", ascending=False)])


def _pair(first: str, second: str, flags: Flags) -> str:
    gap = " " if len(first + second) <= (20 if style.narrow() else 38) else "\n"
    return captions.marked(f"{first}{gap}→ {second}", flags)


def _draw_ends(axes: Axes, first: pd.Series, second: pd.Series) -> None:
    axes.hlines(first.index, first, second, color=plots.CONTROL, linewidth=0.8)
    axes.scatter(first, first.index, s=14, color=plots.CONTROL, marker="s", zorder=2, clip_on=False)
    axes.scatter(second, second.index, s=12, color=plots.ACCENT, marker="D", zorder=3, clip_on=False)
    axes.set_xlim(0, 1.05 * axes.get_xlim()[1])
