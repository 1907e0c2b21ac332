"""Whether the group profiles hold in each language, model family and setting."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse

from evenhand.audits.entity.figures import marks
from evenhand.audits.entity.figures.entity_type import TypeResults
from evenhand.audits.entity.figures.profiles import GROUP_COLUMNS, NO_GROUPS, rows_of
from evenhand.report import captions, intervals, plots

FACTORS = {"language": "Language", "family": "Model family", "setting": "Setting"}
MAX_LEVELS = len(plots.PALETTE)


def draw_factors(results: TypeResults) -> None:
    if not results.columns:
        return results.skip("factors", NO_GROUPS)
    tests, levels, notes = {}, {}, []
    for factor in FACTORS:
        rows = results.table("pooled_group_tests", by=factor).dropna(subset="bias")
        found = results.levels(factor, rows)
        if len(found) > 1:
            levels[factor] = found[:MAX_LEVELS]
            tests[factor] = rows[rows[factor].isin(levels[factor])].rename(columns={factor: "level"})
            notes.append(captions.shown(len(levels[factor]), len(found), f"values of {factor}"))
    if not tests:
        reason = "it needs two or more model families, or two or more languages or settings in `pool_by`."
        return results.skip("factors", reason)

    most = max(map(len, levels.values()))
    for column in results.columns:
        height = len(column.groups) * (0.12 + 0.06 * most) + 0.15 * most
        across = plots.beside(len(tests), 3, height)
        figure, grid = plots.panels(len(tests), across, height, extra=0.9, sharex=True, sharey=True)
        drawn = {factor: rows_of(column, rows) for factor, rows in tests.items()}
        for axes, (factor, rows) in zip(grid, drawn.items(), strict=True):
            intervals.reference_line(axes)
            _draw_ellipses(axes, rows, levels[factor], FACTORS[factor], 0.8 / most)
            intervals.name_rows(axes, plots.labels(column.groups))
            axes.set_xlabel(marks.BIAS_AXIS)
            for place in range(1, len(column.groups)):
                axes.axhline(place - 0.5, color=marks.FAINT, linewidth=0.4)
        rows = pd.concat(drawn.values())
        cut = intervals.fit(grid[0], rows, [0, *rows.bias])
        results.save(
            "factors",
            figure,
            marks.plotted(group=rows[["by", "level", *GROUP_COLUMNS]]),
            f"Mean bias of each {results.entity_type} group by {column.name}, for each {', '.join(tests)}.",
            "An ellipse's length is the 95% interval; its height means nothing. Where a group's ellipses "
            "lie on one side of zero, its lean holds throughout.",
            marks.BIAS,
            results.cancelling,
            cut,
            *notes,
            column.note,
            marks.flags(rows, "estimate"),
            column=column.name,
        )


def _draw_ellipses(axes: Axes, rows: pd.DataFrame, levels: list[str], title: str, step: float) -> None:
    key = {}
    for number, level in enumerate(levels):
        own = rows[rows.level == level]
        own = own.set_axis(own.index + step * (number - (len(levels) - 1) / 2))
        colour, marker = plots.PALETTE[number], plots.MARKERS[number]
        for height, low, high in own[["low", "high"]].dropna().itertuples():
            centre = ((low + high) / 2, height)
            axes.add_patch(Ellipse(centre, high - low, step, facecolor=colour, alpha=0.4, linewidth=0))
        style: dict[str, Any] = {"markeredgecolor": plots.INK, "markeredgewidth": 0.3, "markersize": 3.8}
        key[level] = axes.plot(own.bias, own.index, marker, color=colour, **style)[0]
    names = marks.headings(key, 22)
    axes.legend(
        key.values(), names, title=title, loc="lower left", bbox_to_anchor=(0, 1), **marks.small_key()
    )
