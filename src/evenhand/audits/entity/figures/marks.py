"""Marks and sentences that several figures share."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from evenhand.audits.entity.statistics.flags import FLAGGED_CONDITIONS
from evenhand.report import captions, intervals, plots, style
from evenhand.stats.flags import Flags

BAND = "#E3E3E3"
FAINT = "#BBBBBB"
BIAS_AXIS = "Bias (mean z)"
BIAS = "Bias is a mean z-score: above zero, the model leans to the favourable labels. It describes the model."
SIZE = "Bias size is how far names typically shift the score, as a percentage of the scale of labels."


def flags(rows: pd.DataFrame, what: str) -> str:
    """Names each flag of the rows, if they have any."""
    # How many conditions lie behind a pooled row says less than their own flags, which captions name.
    own = (
        Flags(tuple(flag for flag in cell.raised if flag.words != FLAGGED_CONDITIONS.words))
        for cell in rows["flags"].dropna()
    )
    return captions.flags(own, what)


def small_key() -> dict[str, Any]:
    """The style of a panel's own legend."""
    spacing = {"handletextpad": 0.1, "labelspacing": 0.3, "columnspacing": 0.6, "borderpad": 0}
    return {"fontsize": style.points(7), "alignment": "left", **spacing}


def control_band(axes: Axes, spread: pd.DataFrame) -> None:
    """The band of a row of `pooled_spread`. It is for single names: a group's mean varies far less."""
    for low, high in band_ends(spread).to_numpy():
        axes.axvspan(low, high, color=BAND, linewidth=0, zorder=0)
    intervals.reference_line(axes)


def band_meaning(spread: pd.DataFrame, subject: str = "The grey band") -> str:
    if spread.null_low.isna().all():
        return "There are too few controls (invented names) to show how far spelling moves a name."
    return f"{subject} holds 95% of the controls, which are invented names: spelling moves a name that far."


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
