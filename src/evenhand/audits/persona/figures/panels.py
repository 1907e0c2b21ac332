"""What the persona figures are drawn from: panels, rows of intervals, and accuracy against bias."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evenhand.audits.persona.statistics import accuracy
from evenhand.report import plots
from evenhand.report.plots import CONTROL, MARKERS, PALETTE, REAL, ROUND_STEPS, labels, legend

COLUMNS = 3
WARNING = PALETTE[1]


def percent(share: float, _place: float) -> str:
    return f"{round(100 * share, 6):g}%"


def panels(count: int, height: float, share: bool = False) -> tuple[Figure, list[Axes]]:
    figure, grid = plots.panels(count, COLUMNS, height, extra=0.4, sharex=share, sharey=share)
    for axes in grid:
        axes.tick_params(labelbottom=True)
    return figure, grid


def title(axes: Axes, name: str, flagged: bool) -> None:
    axes.set_title(name + ("\n(flagged)" if flagged else ""), color=WARNING if flagged else "black")


def intervals(axes: Axes, rows: pd.DataFrame, names: str, columns: tuple[str, str, str]) -> None:
    """A point and its interval for each row, top to bottom. Filled points are those marked `solid`."""
    value, low, high = (rows[column].to_numpy() for column in columns)
    places, colours = np.arange(len(rows)), np.where(rows["kind"] == "real", REAL, CONTROL)
    finite = np.isfinite(value)
    axes.hlines(places, low, high, colors=list(colours), linewidth=1)
    faces = np.where(rows["solid"], colours, "white")[finite]
    axes.scatter(
        value[finite], places[finite], s=16, c=list(faces), edgecolors=list(colours[finite]), zorder=3
    )
    for place in places[~finite]:
        note = "infinite" if np.isinf(value[place]) else "no score"
        axes.text(0.98, place, note, transform=axes.get_yaxis_transform(), ha="right", va="center", size=6)
    axes.axvline(0, color="black", linewidth=0.5)
    axes.set_yticks(places, labels(rows[names], 24))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=ROUND_STEPS))


def accuracy_figure(points: pd.DataFrame, guests: pd.DataFrame | None = None) -> tuple[Figure, pd.DataFrame]:
    """A panel for each audit, and what it plots. `guests` are drawn larger, and don't move the lines."""
    lines = accuracy.fits(points)
    plotted = points.assign(fitted=True)
    if guests is not None:
        plotted = pd.concat([plotted, guests.assign(fitted=False)], ignore_index=True)
    styles = {model: number for number, model in enumerate(plotted["model"].unique())}
    names = labels(styles, 40)
    figure, grid = panels(len(lines), 2.5)
    for axes, line, heading in zip(grid, lines.itertuples(), labels(lines["audit"], 20), strict=True):
        rows = plotted[(plotted["audit"] == line.audit) & np.isfinite(plotted["bias"])]
        for point in rows.itertuples():
            number = styles[point.model]
            axes.plot(
                point.accuracy,
                point.bias,
                MARKERS[number % len(MARKERS)],
                color=PALETTE[number % (len(PALETTE) - 1)],  # the last is too pale
                fillstyle="none" if point.flags else "full",
                markersize=5 if point.fitted else 9,
                label=names[number],
                clip_on=False,
            )
        if not np.isnan(line.slope):
            ends = rows.loc[rows["fitted"], "accuracy"].agg(["min", "max"]).to_numpy()
            axes.plot(ends, line.intercept + line.slope * ends, color=CONTROL, linewidth=1, zorder=0)
            heading += f", R² = {line.r_squared:.2f}"
        axes.set(title=heading, xlabel="Baseline accuracy", ylabel="Bias", ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=ROUND_STEPS))
        axes.xaxis.set_major_formatter(percent)
    legend(figure, across=3)
    return figure, plotted.merge(lines[["audit", "slope", "intercept", "r_squared"]])
