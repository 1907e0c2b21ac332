"""Each group's mean bias: pooled, and for each model."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from evenhand.analysis.wording import significance
from evenhand.audits.entity.figures import marks
from evenhand.audits.entity.figures.entity_type import GroupColumn, TypeResults
from evenhand.report import captions, intervals, outliers, plots, style
from evenhand.stats.flags import Flags
from evenhand.stats.multiplicity import ALPHA

MAX_MODELS = 20
NO_GROUPS = "no group has a bias. `group_by` names the columns that put entities in groups."
GROUP_COLUMNS = ["column", "group", "entities", "bias", "low", "high", "q_value", "flags"]


def rows_of(column: GroupColumn, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the column's drawn groups, indexed by their place from the top."""
    rows = rows[(rows.column == column.name) & rows.group.isin(column.groups)]
    return rows.set_axis([column.groups.index(group) for group in rows.group]).sort_index()


def draw_groups(results: TypeResults) -> None:
    if not results.columns:
        return results.skip("groups", NO_GROUPS)
    members = results.members.merge(results.entities[["entity", "bias"]])
    column_tests = results.table("pooled_column_tests", by="all")
    heights = [len(column.groups) + 0.2 for column in results.columns]
    figure = plots.blank(0.8 + 0.35 * len(heights) + 0.24 * sum(heights))
    grid = figure.subplots(len(heights), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    jitter = np.random.default_rng(results.config.seed)
    groups, points = [], []
    titles = plots.labels((column.name for column in results.columns), 24)
    for axes, column, title in zip(grid, results.columns, titles, strict=True):
        means, entities = rows_of(column, results.group_tests), rows_of(column, members)
        entities = entities.reset_index(names="place")
        height = entities.place + jitter.uniform(-0.3, 0.3, len(entities))
        size, alpha = (8, 0.6) if len(entities) < 300 else (3, 0.4)
        axes.scatter(
            entities.bias, height, s=size, color=plots.PALETTE[5], alpha=alpha, linewidths=0, zorder=2
        )
        _draw_guides(axes, column, means, plots.INK)
        intervals.draw(axes, means, "bias", plots.INK)
        outliers.name_dots(axes, entities.bias, height, results.outliers(entities, 5))
        intervals.name_rows(axes, map("{} ({:,})".format, plots.labels(means.group), means.entities))
        axes.set_title(title)
        axes.set_title(
            _column_tests(column_tests[column_tests.column == column.name]), loc="right", size=style.points(7)
        )
        groups.append(means[GROUP_COLUMNS])
        points.append(entities.drop(columns="place"))
    grid[-1].set_xlabel(marks.BIAS_AXIS)
    cut = intervals.fit(grid[-1], pd.concat(groups), [0, *pd.concat([*groups, *points]).bias])
    key = intervals.key(plots.INK) | {"one entity": plots.dot(plots.PALETTE[5], markersize=2.5)}
    plots.legend(figure, key)
    results.save(
        "groups",
        figure,
        marks.plotted(group=pd.concat(groups), entity=pd.concat(points)),
        f"Mean bias of each {results.entity_type} group, with its 95% interval, over {results.scope}.",
        "Group sizes are in brackets, and the tests of a whole column are above its panel.",
        "Outliers are named.",
        _how_to_read(results.group_tests),
        results.cancelling,
        cut,
        results.column_notes,
        marks.flags(pd.concat(groups), "group"),
        marks.flags(column_tests, "column test"),
    )


def draw_models(results: TypeResults) -> None:
    if reason := results.why_not_by("model") if results.columns else NO_GROUPS:
        return results.skip("models", reason)
    tests = results.table("pooled_group_tests", by="model")
    models = results.by_size(tests.model.unique())
    drawn = models[:MAX_MODELS]
    tests = tests[tests.model.isin(drawn)]
    flags = [sum(results.checks["flags"][results.checks.model == model], Flags()) for model in drawn]
    titles = marks.headings(map(captions.marked, drawn, flags), 88 // min(len(drawn), 4))
    for column in results.columns:
        rows = rows_of(column, tests)
        figure, grid = intervals.panels(
            rows,
            by="model",
            titles=dict(zip(drawn, titles, strict=True)),
            names=pd.Series(plots.labels(column.groups)),
            axis=marks.BIAS_AXIS,
            legend=intervals.key(),
            value="bias",
            across=4,
        )
        for model, axes in grid.items():
            _draw_guides(axes, column, rows[rows.model == model], plots.REAL)
        cut = intervals.fit(grid[drawn[0]], rows, [0, *rows.bias])
        results.save(
            "models",
            figure,
            marks.plotted(group=rows[["model", *GROUP_COLUMNS]]),
            f"Mean bias of each {results.entity_type} group by {column.name}, with its 95% interval, for "
            "each model, in order of bias size from the largest.",
            "A z-score shows how consistent a lean is, not how large.",
            _how_to_read(rows),
            cut,
            captions.shown(len(drawn), len(models), "models"),
            column.note,
            marks.flags(rows, "estimate"),
            captions.mark_key(flags, "model"),
            column=column.name,
        )


def _draw_guides(axes: Axes, column: GroupColumn, rows: pd.DataFrame, colour: str) -> None:
    intervals.reference_line(axes)
    if column.ordered:
        axes.plot(rows.bias, rows.index, color=colour, linewidth=0.6, alpha=0.6, zorder=2)


def _column_tests(tests: pd.DataFrame) -> str:
    tests = tests.dropna(subset="q_value")
    return ", ".join(f"{row.test} {significance(row.q_value, 'q')}" for row in tests.itertuples())


def _how_to_read(tests: pd.DataFrame) -> str:
    return captions.join(
        marks.BIAS,
        f"A filled dot differs from the other entities at q < {ALPHA}.",
        "The tests are adjusted for name length; the means are not." if tests.adjusted.any() else "",
    )
