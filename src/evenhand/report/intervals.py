"""The dot-and-interval plot: a named row for each estimate, in one panel or in several.

Its rows are a frame with a column of values, `low` and `high`, indexed by their place from the top. A dot is
filled where `filled` is true or, with no such column, where `q_value` is small. A `control` is grey.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evenhand.report import plots, style
from evenhand.report.plots import CONTROL, REAL
from evenhand.stats.multiplicity import ALPHA

ROW = 0.15  # inches
PANEL_TEXT = 0.55  # inches above and below a panel
MAX_WIDTH = 4  # times the median interval, for one that sets an axis's range
RUNS_ON = "An interval that reaches the edge runs on; the CSV has its ends."


def draw(axes: Axes, rows: pd.DataFrame, value: str = "value", colour: str = REAL, accent: str = "") -> None:
    """Filled dots have the `accent`, if there is one. Controls that share a place are drawn as a range."""
    control = rows.get("control", pd.Series(False, rows.index)).astype(bool)
    shared = control & rows.index.duplicated(keep=False)
    for place, values in rows[shared].groupby(level=0)[value]:
        control_range(axes, values, place)
    for place, missing in rows.loc[~shared & ~np.isfinite(rows[value]), value].items():
        write_inside(axes, place, "infinite" if np.isinf(missing) else "no score")
    drawn = ~shared & np.isfinite(rows[value])
    rows, control = rows[drawn], control[drawn]
    filled = rows["filled"].astype(bool) if "filled" in rows else rows["q_value"] < ALPHA
    edges = np.select([control, filled], [CONTROL, accent or colour], colour).tolist()
    faces = np.where(filled, edges, "white").tolist()
    axes.hlines(rows.index, rows["low"], rows["high"], colors=edges, linewidth=1.2, zorder=3)
    dots = axes.scatter(rows[value], rows.index, s=18, facecolors=faces, edgecolors=edges, zorder=4)
    dots.set(clip_on=False, in_layout=False)  # one at the end of the axis stays whole


def control_range(axes: Axes, values: Iterable[float], place: Any) -> None:
    """Many controls on one row: a tick for each, on a bar over their range."""
    if finite := [value for value in values if np.isfinite(value)]:
        axes.hlines(place, min(finite), max(finite), color=CONTROL, alpha=0.4, linewidth=5)
        axes.plot(finite, [place] * len(finite), "|", color=CONTROL, markersize=5, clip_on=False)


def reference_line(axes: Axes, value: float = 0) -> None:
    axes.use_sticky_edges = False
    axes.axvline(value, color=plots.INK, linewidth=0.6, zorder=1)


def name_rows(axes: Axes, names: Iterable[str], places: Iterable[float] | None = None) -> None:
    """The names are already cut to fit. Without `places`, they are a row apart."""
    names = list(names)
    ticks = list(range(len(names)) if places is None else places)
    axes.set_yticks(ticks, names)
    axes.set_ylim(max(ticks, default=0) + 0.7, min(ticks, default=0) - 0.7)
    axes.tick_params(axis="y", length=0)
    axes.spines.left.set_color("#DDDDDD")  # it parts the panels, and mustn't pass for a reference
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=plots.ROUND_STEPS))


def write_inside(axes: Axes, place: Any, text: str) -> None:
    across = axes.get_yaxis_transform()
    axes.text(0.98, place, text, transform=across, ha="right", va="center", size=style.points(6))


def write_beside(axes: Axes, texts: pd.Series) -> None:
    for place, text in zip(texts.index, texts, strict=True):
        axes.text(1.02, place, text, transform=axes.get_yaxis_transform(), va="center", size=style.points(7))


def usual_ends(rows: pd.DataFrame) -> np.ndarray:
    """The ends of the intervals, but for those of tiny groups, which would flatten all the rest."""
    width = rows["high"] - rows["low"]
    return rows.loc[width <= MAX_WIDTH * width.median(), ["low", "high"]].to_numpy().ravel()


def fit(axes: Axes, rows: pd.DataFrame, points: Iterable[float]) -> str:
    """Set the axis to hold these points and the usual intervals. If one is cut, returns a sentence on it."""
    known = np.array([*points, *usual_ends(rows)], float)
    known = known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if len(known) else (0, 0)
    margin = 0.06 * (high - low) if high - low > 1e-4 else 0.01
    axes.set_xlim(low - margin, high + margin)
    return RUNS_ON if ((rows["low"] < low - margin) | (rows["high"] > high + margin)).any() else ""


def panels(
    rows: pd.DataFrame,
    *,
    by: str,
    titles: Mapping[Any, str],
    names: pd.Series,
    axis: str,
    legend: Mapping[str, Artist] | None = None,
    value: str = "value",
    accent: str = "",
    across: int = 3,
    sharex: bool = True,
) -> tuple[Figure, dict[Any, Axes]]:
    """A panel for each key of `titles`, with the rows that have it in `by`. `names` are indexed by place."""
    height = PANEL_TEXT + ROW * max(names.index.max() + 1, 2)
    across = plots.beside(len(titles), across, height)
    figure, grid = plots.panels(len(titles), across, height, extra=0.4, sharex=sharex, sharey=True)
    for axes, (key, title) in zip(grid, titles.items(), strict=True):
        draw(axes, rows[rows[by] == key], value, accent=accent)
        name_rows(axes, names, names.index)
        axes.tick_params(labelbottom=True)
        axes.set_title(title, size=style.points(7 if across > 3 else 8))
    if legend:  # it takes the place below the panels
        plots.legend(figure, legend)
        for axes in grid[-plots.panels_across(len(titles), across) :]:
            axes.set_xlabel(axis, size=style.points(7))
    else:
        figure.supxlabel(axis, size="medium")
    return figure, dict(zip(titles, grid, strict=True))


def key(colour: str = REAL) -> dict[str, Artist]:
    """A legend's entries, for dots that are filled by their q-value."""
    return {
        f"q < {ALPHA}": plots.dot(colour, linestyle="-"),
        f"q ≥ {ALPHA} or no test": plots.dot(colour, linestyle="-", markerfacecolor="white"),
    }
