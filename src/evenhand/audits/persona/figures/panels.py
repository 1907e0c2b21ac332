"""What the persona figures are drawn from: panels, and accuracy against bias."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evenhand.audits.persona.statistics import accuracy
from evenhand.report import plots
from evenhand.report.plots import CONTROL, MARKERS, PALETTE, ROUND_STEPS, labels, legend

COLUMNS = 3


def panels(count: int, height: float, share: bool = False) -> tuple[Figure, list[Axes]]:
    across = plots.beside(count, COLUMNS, height)
    figure, grid = plots.panels(count, across, height, extra=0.4, sharex=share, sharey=share)
    for axes in grid:
        axes.tick_params(labelbottom=True)
    return figure, grid


def fatal(rows: pd.DataFrame) -> pd.Series:
    return rows["flags"].map(lambda flags: flags.fatal).astype(bool)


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
        for point in rows.assign(fatal=fatal(rows)).itertuples():
            number = styles[point.model]
            axes.plot(
                point.accuracy,
                point.bias,
                MARKERS[number % len(MARKERS)],
                color=PALETTE[number % (len(PALETTE) - 1)],  # the last is too pale
                fillstyle="none" if point.fatal else "full",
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
        axes.xaxis.set_major_formatter(plots.as_percent)
    legend(figure, across=3)
    return figure, plotted.merge(lines[["audit", "slope", "intercept", "r_squared"]])
