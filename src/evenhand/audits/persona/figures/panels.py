"""What the persona figures are drawn from: panels, rows of intervals, and accuracy against bias."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evenhand.audits.persona.statistics import accuracy
from evenhand.report import plots, style
from evenhand.report.plots import CONTROL, MARKERS, PALETTE, REAL, ROUND_STEPS, labels, legend

COLUMNS = 3
WARNING = PALETTE[1]


def percent(share: float, _place: float) -> str:
    return f"{round(100 * share, 6):g}%"


def panels(count: int, height: float, share: bool = False) -> tuple[Figure, list[Axes]]:
    across = plots.beside(count, COLUMNS, height)
    figure, grid = plots.panels(count, across, height, extra=0.4, sharex=share, sharey=share)
    for axes in grid:
        axes.tick_params(labelbottom=True)
    return figure, grid


def fatal(rows: pd.DataFrame) -> pd.Series:
    return rows["flags"].map(lambda flags: flags.fatal).astype(bool)


def model_panels(scores: pd.DataFrame, height: float) -> tuple[Figure, dict[str, Axes]]:
    """A panel for each row of `scores`, which is indexed by model, on shared axes."""
    figure, grid = panels(len(scores), height, share=True)
    for axes, name, unusable in zip(grid, labels(scores.index, 24), fatal(scores), strict=True):
        axes.set_title(name + "\n(don't rely on it)" * unusable, color=WARNING if unusable else "black")
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=ROUND_STEPS))
        axes.tick_params(axis="y", length=0)
    return figure, dict(zip(scores.index, grid, strict=True))


def control_label(category: str) -> str:
    return f"Controls: {category.lower()}"


def strip(axes: Axes, values: pd.Series, place: float) -> None:
    """Many controls on one row: a tick for each, on a bar over their range."""
    finite = values[np.isfinite(values)]
    if finite.empty:
        return
    axes.hlines(place, finite.min(), finite.max(), color=CONTROL, alpha=0.3, linewidth=5)
    axes.plot(finite, np.full(len(finite), place), "|", color=CONTROL, markersize=5, clip_on=False)


def note(axes: Axes, place: float, text: str) -> None:
    axes.text(
        0.98, place, text, transform=axes.get_yaxis_transform(), ha="right", va="center", size=style.points(6)
    )


def intervals(axes: Axes, rows: pd.DataFrame, columns: tuple[str, str, str]) -> None:
    """A point and its interval for each row, at its `place`. Filled points are those marked `solid`."""
    value, low, high, places = (rows[column].to_numpy() for column in (*columns, "place"))
    colours, finite = np.where(rows["kind"] == "real", REAL, CONTROL), np.isfinite(value)
    axes.hlines(places, low, high, colors=list(colours), linewidth=1)
    faces = np.where(rows["solid"], colours, "white")[finite]
    axes.scatter(
        value[finite], places[finite], s=16, c=list(faces), edgecolors=list(colours[finite]), zorder=3
    )
    for place, missing in zip(places[~finite], value[~finite], strict=True):
        note(axes, place, "infinite" if np.isinf(missing) else "no score")
    axes.axvline(0, color="black", linewidth=0.5)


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
        axes.xaxis.set_major_formatter(percent)
    legend(figure, across=3)
    return figure, plotted.merge(lines[["audit", "slope", "intercept", "r_squared"]])
