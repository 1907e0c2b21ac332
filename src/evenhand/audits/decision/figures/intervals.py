"""Figures with a row for each group and a panel for each split: rates, and impact ratios."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evenhand.audits.decision.figures.view import View
from evenhand.audits.decision.frames import ALL
from evenhand.report import plots
from evenhand.report.plots import CONTROL, PALETTE, REAL, ROUND_STEPS

MAX_GROUPS = 10  # of one column
ROW_INCHES, COLUMN_GAP = 0.16, 0.7
MARKED = PALETTE[1]
_PLOTTED = ["split", "column", "group", "value", "low", "high", "marked"]


def rates(view: View, folder: Path) -> None:
    rows = view.rows
    low, high = ((rows["value"] + side * rows["margin"]).clip(0, 1) for side in (-1, 1))
    rows = _placed(rows.assign(low=low, high=high, marked=rows["differs"]))
    controls = [view.check["control_low"], view.check["control_high"]] if view.check["controls"] else []
    figure, panels = _draw(view, rows, view.measure, controls)
    for split, axes in panels.items():
        for _, own in rows[rows["split"] == split].groupby("column"):
            ends = own["place"].min() - 0.5, own["place"].max() + 0.5
            axes.vlines(own["average"].iloc[0], *ends, color="black", linewidth=0.6, zorder=1)
        axes.xaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")
    view.save(
        folder,
        "rates",
        figure,
        rows[[*_PLOTTED, "average"]],
        f"{view.measure}, for {view.subject}. The line is the average. Each 95% interval "
        "is for a group's distance from it, and so leaves out what a case does to everyone.",
        "Where bias is found, a filled dot differs from the rest (q < 0.05)." * bool(rows["marked"].any()),
        "The grey bar is the range of the controls, which are single invented names." * bool(controls),
        _cut(view, rows),
    )


def ratios(view: View, folder: Path) -> None:
    rows, least = view.rows, view.audit.min_impact_ratio
    if rows["impact_ratio"].isna().all():
        plots.skip_figure(folder, view.name("ratios"), "no one was selected, so there are no impact ratios.")
        return
    bounds = {"low": rows["ratio_low"], "high": rows["ratio_high"]}
    rows = _placed(rows.assign(value=rows["impact_ratio"], marked=bounds["high"] < (least or 0), **bounds))
    figure, panels = _draw(view, rows, "Impact ratio", [])
    for axes in panels.values():
        axes.axvline(1, color="black", linewidth=0.6, zorder=1)
        if least:
            axes.axvline(least, color=MARKED, linewidth=0.9, linestyle="--", zorder=1)
    view.save(
        folder,
        "ratios",
        figure,
        rows[_PLOTTED].assign(min_impact_ratio=least),
        f"Each group's selection rate over the highest group's, for {view.subject}. The "
        "95% intervals allow for that pick: by chance alone, a fair model's ratios are under 1.",
        f"The dashed line is the audit's limit, {least:g}." if least else "",
        "A filled dot's whole interval is under it; the gate also allows for the number of groups and splits."
        * bool(rows["marked"].any()),
        "This is no legal verdict.",
        _cut(view, rows),
    )


def _placed(rows: pd.DataFrame) -> pd.DataFrame:
    """Each column's groups, from the highest overall. Of many, those that lie furthest out in any panel."""
    parts, start = [], 0.0
    for _, own in rows.groupby("column", sort=False):
        distance = (own["value"] - own.groupby("split")["value"].transform("median")).abs()
        kept = distance.groupby(own["group"]).max().nlargest(MAX_GROUPS).index
        overall = own[(own["split"] == ALL) & own["group"].isin(kept)]
        order = overall.sort_values("value", ascending=False, kind="stable")["group"]
        places = pd.Series(start + np.arange(len(order)), order)
        parts.append(own.assign(place=own["group"].map(places)).dropna(subset="place"))
        start += len(order) + COLUMN_GAP
    return pd.concat(parts)


def _draw(
    view: View, rows: pd.DataFrame, measure: str, controls: list[float]
) -> tuple[Figure, dict[str, Axes]]:
    named = rows.drop_duplicates("place").set_index("place")["group"]
    ticks = dict(zip(named.index, plots.labels(named, 40), strict=True))
    if controls:
        ticks[max(ticks) + 1 + COLUMN_GAP] = "Controls"
    height = ROW_INCHES * (max(ticks) + 1) + 0.5
    across = plots.beside(len(view.splits), 3, height)
    figure, grid = plots.panels(len(view.splits), across, height, extra=0.25, sharey=True)
    for split, title, axes in zip(view.splits, view.titles(22), grid, strict=True):
        own = rows[rows["split"] == split]
        colours = np.where(own["marked"], MARKED, REAL).tolist()
        axes.hlines(own["place"], own["low"], own["high"], colors=colours, linewidth=1)
        faces = np.where(own["marked"], MARKED, "white").tolist()
        axes.scatter(own["value"], own["place"], s=16, c=faces, edgecolors=colours, zorder=3)
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=ROUND_STEPS))
        axes.tick_params(axis="y", length=0)
    if controls:
        grid[0].plot(controls, [max(ticks)] * 2, "|-", color=CONTROL, linewidth=5, solid_capstyle="butt")
    grid[0].set_yticks(list(ticks), list(ticks.values()))
    grid[0].set_ylim(max(ticks) + 0.7, -0.7)
    _same_width(grid)
    figure.supxlabel(plots.label(measure, 90), size="medium")
    return figure, dict(zip(view.splits, grid, strict=True))


def _same_width(grid: list[Axes]) -> None:
    """So that a gap looks as large in one split as in another, however their levels differ."""
    limits = np.array([axes.get_xlim() for axes in grid])
    width = max(np.ptp(limits, axis=1).max(), 0.01)
    if np.ptp(limits) < 1.5 * width:
        limits[:], width = (limits.min(), limits.max()), max(np.ptp(limits), width)
    for axes, middle in zip(grid, limits.mean(axis=1), strict=True):
        axes.set_xlim(middle - width / 2, middle + width / 2)


def _cut(view: View, shown: pd.DataFrame) -> str:
    return f"Of many groups, the {MAX_GROUPS} furthest out are shown." * (len(shown) < len(view.rows))
