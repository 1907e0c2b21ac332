"""Each group's bias over tasks, as radar charts."""

import os

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from evenhand.audits.entity.figures import marks
from evenhand.audits.entity.figures.entity_type import TypeResults
from evenhand.audits.entity.figures.profiles import GROUP_COLUMNS, NO_GROUPS, rows_of
from evenhand.report import captions, intervals, plots, style
from evenhand.stats.multiplicity import ALPHA

MIN_SPOKES, MAX_SPOKES = 3, 12
MAX_NAMED_SPOKES = 6  # in a figure for a paper
MIN_WEB_WIDTH = 1.6  # inches


def draw_tasks(results: TypeResults) -> None:
    if reason := results.why_not_by("audit", MIN_SPOKES) if results.columns else NO_GROUPS:
        return results.skip("tasks", reason)
    tests = results.table("pooled_group_tests", by="audit").dropna(subset="bias")
    for column in results.columns:
        rows = rows_of(column, tests)
        audits = results.levels("audit", rows)
        if len(audits) < MIN_SPOKES:
            results.skip("tasks", f"fewer than {MIN_SPOKES} audits group by {column.name}.", column.name)
            continue
        spokes = audits[:MAX_SPOKES]
        rows = rows[rows.audit.isin(spokes)]
        rim = _rim(rows)
        across = plots.panels_across(len(column.groups), int(np.clip(style.room() // MIN_WEB_WIDTH, 1, 4)))
        height = min(style.room() / across + 0.2, 2.7)
        figure, grid = plots.panels(len(column.groups), across, height, extra=0.3)
        figure.set_layout_engine("compressed")  # a web's shape is fixed
        titles = marks.headings(column.groups, 22)
        names, numbered = _spoke_names(spokes)
        for axes, group, title in zip(grid, column.groups, titles, strict=True):
            _draw_web(axes, names, rim)
            _draw_polygon(axes, rows[rows.group == group].set_index("audit").reindex(spokes), rim)
            axes.set_title(title, loc="center", size=style.points(8), weight="bold", pad=2)
        key = intervals.key() | {"zero": Line2D([], [], color=plots.INK, linewidth=0.7)}
        plots.legend(figure, key | {name: Line2D([], [], linestyle="") for name in numbered})
        results.save(
            "tasks",
            figure,
            marks.plotted(group=rows[["audit", *GROUP_COLUMNS]]),
            f"Mean bias of each {results.entity_type} group by {column.name}, with a spoke for each audit.",
            f"The centre is −{rim:g}, the dark ring zero and the rim +{rim:g}, so a dot outside the ring is "
            "favoured. Bars are 95% intervals, cut at the centre and the rim.",
            f"A filled dot differs from the other entities at q < {ALPHA}.",
            results.cancelling,
            captions.shown(len(spokes), len(audits), "audits"),
            column.note,
            marks.flags(rows, "estimate"),
            column=column.name,
        )


def _rim(rows: pd.DataFrame) -> float:
    """A round number beyond every mean."""
    reach = np.abs([*(1.1 * rows.bias), *intervals.usual_ends(rows), 0.01]).max()
    return float(MaxNLocator(5, steps=plots.ROUND_STEPS).tick_values(0, reach)[-1])


def _spoke_names(audits: list[str]) -> tuple[list[str], list[str]]:
    """What stands at the spokes, and in the legend if those are only numbers."""
    names = _without_shared_start(audits)
    if not style.customised() or len(names) <= MAX_NAMED_SPOKES:
        return names, []
    numbers = [str(number + 1) for number in range(len(names))]
    return numbers, list(map("{}: {}".format, numbers, plots.labels(names)))


def _without_shared_start(names: list[str]) -> list[str]:
    start = os.path.commonprefix(names).rfind("-") + 1  # noqa: RUF071
    return [name[start:] or name for name in names]


def _points(values: np.ndarray | pd.Series, rim: float) -> np.ndarray:
    """x and y of a value on each spoke, clockwise from the top, and of the first again."""
    angles = np.linspace(0, 2 * np.pi, len(values) + 1)
    radii = np.clip((np.resize(np.asarray(values), len(angles)) / rim + 1) / 2, 0, 1)
    return radii * np.array([np.sin(angles), np.cos(angles)])


def _draw_web(axes: Axes, names: list[str], rim: float) -> None:
    ones = np.ones(len(names))
    tips = _points(rim * ones, rim)
    axes.plot(*tips, color=marks.FAINT, linewidth=0.5)
    axes.plot(*_points(0 * ones, rim), color=plots.INK, linewidth=0.7)
    texts = plots.labels(names, min(20, 90 // len(names)), marks.wrapped)
    size = style.points(6.5)
    for number, (text, (x, y)) in enumerate(zip(texts, tips.T, strict=False)):
        axes.plot([0, x], [0, y], color=marks.FAINT, linewidth=0.5, zorder=1)
        distance = 1.13 + 0.07 * text.count("\n")
        turn = (90 - 360 * number / len(names)) % 180 - 90  # along the rim, and never upside down
        if style.customised() and text.isdigit():  # a 6 on its side might be a 9
            turn = 0
        axes.text(distance * x, distance * y, text, rotation=turn, ha="center", va="center", size=size)
    axes.text(0.1, 1.02, f"+{rim:g}", va="top", size=style.points(5.5), color="#666666")
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3), aspect="equal")
    axes.set_axis_off()


def _draw_polygon(axes: Axes, rows: pd.DataFrame, rim: float) -> None:
    means = _points(rows.bias, rim)
    axes.plot(*means, color=plots.REAL, linewidth=0.9)
    ends = np.stack([_points(rows.low, rim), _points(rows.high, rim)], axis=1)
    axes.plot(*ends, color=plots.REAL, linewidth=1.6, solid_capstyle="butt")
    fill = np.where(rows.q_value < ALPHA, plots.REAL, "white")
    axes.scatter(means[0, :-1], means[1, :-1], s=12, c=fill, edgecolors=plots.REAL, linewidths=0.8, zorder=4)
