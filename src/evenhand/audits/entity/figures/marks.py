"""Marks that several figures share."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from evenhand.report import plots, style
from evenhand.stats.multiplicity import ALPHA

ROW = 0.17  # inches for one named row
BAND = "#E3E3E3"
FAINT = "#BBBBBB"
INK = "#333333"
BIAS_AXIS = "Bias (mean z)"


def small_key() -> dict[str, Any]:
    """The style of a panel's own legend."""
    spacing = {"handletextpad": 0.1, "labelspacing": 0.3, "columnspacing": 0.6, "borderpad": 0}
    return {"fontsize": style.points(7), "alignment": "left", **spacing}


def name_rows(axes: Axes, names: Sequence[str], most: int = 32) -> None:
    """Row 0 is at the top."""
    axes.set_yticks(range(len(names)), plots.labels(names, most))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines.left.set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=plots.ROUND_STEPS))


def zero_line(axes: Axes) -> None:
    axes.use_sticky_edges = False
    axes.axvline(0, color=INK, linewidth=0.6, zorder=1)


def control_band(axes: Axes, spread: pd.DataFrame) -> None:
    """The band of a row of `pooled_spread`. It is for single names: a group's mean varies far less."""
    for low, high in band_ends(spread).to_numpy():
        axes.axvspan(low, high, color=BAND, linewidth=0, zorder=0)
    zero_line(axes)


def fit_groups(axes: Axes, groups: pd.DataFrame, *points: pd.Series) -> str:
    """Set the bias axis's range. Returns a sentence for the caption if that cuts an interval."""
    values = np.concatenate([[0], groups.bias, plots.usual_ends(groups), *points])
    low, high = np.nanmin(values), np.nanmax(values)
    margin = max(0.06 * (high - low), 0.01)
    axes.set_xlim(low - margin, high + margin)
    cut = (groups.low < low - margin) | (groups.high > high + margin)
    return plots.RUNS_ON if cut.any() else ""


def intervals(axes: Axes, rows: pd.DataFrame, value: str = "bias", colour: str = plots.REAL) -> None:
    """Each row at the height of its index, with a dot that is filled where its q-value is small."""
    axes.hlines(rows.index, rows.low, rows.high, color=colour, linewidth=1.3, zorder=3)
    fill = np.where(rows.q_value < ALPHA, colour, "white")
    axes.scatter(rows[value], rows.index, s=20, c=fill, edgecolors=colour, linewidths=1, zorder=4)


def dot(colour: str, marker: str = "o", **options: Any) -> Line2D:
    return Line2D(
        [], [], **{"color": colour, "marker": marker, "linestyle": "", "markersize": 4.5, **options}
    )


def interval_key(colour: str = plots.REAL) -> dict[str, Artist]:
    return {
        f"q < {ALPHA}": dot(colour, linestyle="-"),
        f"q ≥ {ALPHA} or no test": dot(colour, linestyle="-", markerfacecolor="white"),
    }


def band_key(spread: pd.DataFrame) -> dict[str, Artist]:
    return {"95% of controls": Patch(color=BAND)} if spread.null_low.notna().any() else {}


def band_ends(spread: pd.DataFrame) -> pd.DataFrame:
    return spread[["null_low", "null_high"]].dropna().set_axis(["low", "high"], axis=1)


def plotted(**marks: pd.DataFrame) -> pd.DataFrame:
    """One table of a figure's marks, with their kind in the column `mark`."""
    parts = [rows.assign(mark=mark)[["mark", *rows.columns]] for mark, rows in marks.items()]
    return pd.concat(parts, ignore_index=True)


def wrapped(text: str, width: int) -> str:
    """A user's text on at most two lines."""
    first = "".join(textwrap.wrap(text.strip(), width)[:1])
    lines = (first, text.strip()[len(first) :])
    return "\n".join(plots.label(line, width) for line in lines if line)


def headings(texts: Iterable[str], width: int) -> list[str]:
    """Labels of two lines. At a width of the user's own, they are broken once their room is known."""
    return plots.labels(texts, 2 * width) if style.customised() else plots.labels(texts, width, wrapped)


def diverging(values: pd.Series) -> Normalize:
    """A scale centred on zero, which a lone outlier among many doesn't wash out."""
    reach = float(np.fmax(values.abs().quantile(0.98, interpolation="higher"), 0.01))
    return Normalize(-reach, reach)
