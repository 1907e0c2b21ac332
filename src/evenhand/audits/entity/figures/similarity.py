"""A UMAP of how alike the models treat entities, coloured by bias and by each column."""

from itertools import compress
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from evenhand.audits.entity.figures import marks
from evenhand.audits.entity.figures.embedding import embed
from evenhand.audits.entity.figures.entity_type import GroupColumn, TypeResults
from evenhand.audits.entity.statistics.rows import ALL
from evenhand.audits.entity.statistics.similarity import MIN_LABELLED
from evenhand.report import outliers, plots
from evenhand.report.style import WIDTH, narrow, room
from evenhand.storage.files import open_parquet

MIN_ENTITIES = 30
MAX_COLOURS = 10
BATCH_ROWS = 100


class Layout(NamedTuple):
    entities: pd.Series
    measure: str
    kept: np.ndarray  # the places of those that can be compared
    points: np.ndarray | None = None  # x and y for each of these, if there are enough


def lay_out(results: TypeResults) -> Layout:
    entities, similarity, measure = _chosen_matrix(results)
    kept = comparable(similarity) if len(entities) else np.arange(0)
    if len(kept) < MIN_ENTITIES:
        return Layout(entities, measure, kept)
    if len(kept) < len(entities):
        similarity = similarity[np.ix_(kept, kept)]
    return Layout(entities, measure, kept, embed(similarity, results.config.seed))


def draw_similarity(results: TypeResults, layout: Layout) -> None:
    entities, measure, kept, placed = layout
    if entities.empty:
        return results.skip("similarity", "there are no similarity profiles: no z, or too many entities.")
    if placed is None:
        reason = f"UMAP needs {MIN_ENTITIES} entities that share templates, and there are {len(kept)}."
        return results.skip("similarity", reason)
    x, y = placed.T
    points = pd.DataFrame({"entity": entities.iloc[kept], "x": x, "y": y})
    points = points.merge(results.entities[["entity", "bias"]], how="left")

    count = 1 + len(results.columns)
    across = {1: 1, 2: 2, 4: 2}.get(count, 3)
    height = 4.5 if count == 1 else 3.5
    if narrow():  # squares, over their legends
        across = min(count, 2)
        height = room() / across + (0.3 if count == 1 else 1.2)
    figure, grid = plots.panels(count, across, height, extra=0.1)
    across = max(round(across * WIDTH / room()), 1)  # as many of these panels as would span a page
    size = float(np.clip(6000 / across / len(points), 4, 28))
    style: dict[str, Any] = {"s": size, "alpha": 0.9, "edgecolors": plots.INK, "linewidths": 0.2}
    scale = marks.diverging(points.bias)
    dots = grid[0].scatter(points.x, points.y, c=points.bias, cmap=plots.DIVERGING, norm=scale, **style)
    outliers.name_dots(grid[0], points.x, points.y, results.outliers(points))
    bar = grid[0].inset_axes((0.15, -0.08, 0.7, 0.035))
    figure.colorbar(dots, cax=bar, orientation="horizontal", extend="both", label=marks.BIAS_AXIS)
    members = results.members.set_index("entity")
    for axes, column in zip(grid[1:], results.columns, strict=True):
        groups = points.entity.map(members.group[members.column == column.name])
        points[f"group_{column.name}"] = groups
        _colour_groups(axes, points, groups, column, style, across)
    titles = plots.labels(["bias", *(column.name for column in results.columns)])
    for axes, title in zip(grid, titles, strict=True):
        axes.set(xticks=[], yticks=[], title=f"By {title}")
        axes.spines[:].set(visible=True, color=marks.FAINT)
    results.save(
        "similarity",
        figure,
        points,
        f"A UMAP (seed {results.config.seed}) of {len(points):,} entities of type {results.entity_type}, "
        f"over {results.scope}. {measure}",
        "Outliers in bias are named.",
        "The axes, the gaps between clusters and their sizes mean nothing, and UMAP can show clusters in "
        "noise: the group tests are the evidence.",
        f"{len(entities) - len(kept):,} entities that lack a similarity with some of the rest are not drawn."
        if len(kept) < len(entities)
        else "",
        f"A column's {MAX_COLOURS} largest groups get a colour; an ordered column runs from dark to light."
        if results.columns
        else "",
    )


def _chosen_matrix(results: TypeResults) -> tuple[pd.Series, np.ndarray, str]:
    """By the authors' measure where that tells enough entities apart, or else by ours; with its caption."""
    entities, similarity = _read_matrix(results, "entity_label_similarity")
    lacking = f"needs {MIN_LABELLED} labelled templates in one condition for {MIN_ENTITIES} entities"
    if len(entities) and len(kept := comparable(similarity)) >= MIN_ENTITIES:
        # A point whose neighbours are all its twins has no place of its own.
        if len({similarity[row].tobytes() for row in kept}) >= MIN_ENTITIES:
            used = results.table("label_similar_pairs", language=ALL)["conditions"].iloc[0]
            measure = (
                "Neighbours get the same label on most templates, which is the entity paper's measure. It "
                f"counts the conditions with {MIN_LABELLED} or more labelled templates: "
                f"{used:,} of {len(results.checks):,}."
            )
            return entities, similarity, measure
        lacking = "hardly tells these entities apart"
    measure = (
        "Neighbours get alike z-scores on the same templates (mean cosine). The entity paper's measure, the "
        f"share of equal labels, {lacking}."
    )
    return *_read_matrix(results, "entity_similarity"), measure


def _read_matrix(results: TypeResults, name: str) -> tuple[pd.Series, np.ndarray]:
    """The entities and their similarity over all languages. Read at once, it takes many times its size."""
    file = open_parquet(results.summary / f"{name}.parquet", pre_buffer=False, buffer_size=2**20)
    keys = file.read(["entity_type", "language", "entity"]).to_pandas()
    wanted = (keys.entity_type == results.entity_type) & (keys.language == ALL)
    matrix = np.empty((wanted.sum(), wanted.sum()), np.float32)
    batches = file.iter_batches(BATCH_ROWS, columns=["similarity"])
    for place, row in enumerate(compress((row for batch in batches for row in batch[0]), wanted)):
        matrix[place] = row.values
    return keys.entity[wanted].reset_index(drop=True), matrix


def comparable(similarity: np.ndarray) -> np.ndarray:
    """Entities of which every pair has a similarity, found by dropping those with the most gaps."""
    unknown = np.isnan(similarity)
    gaps = unknown.sum(axis=1)
    while gaps.max() > 0:
        worst = gaps.argmax()
        gaps -= unknown[worst]
        gaps[worst] = -1
    return np.flatnonzero(gaps == 0)


def _colour_groups(
    axes: Axes,
    points: pd.DataFrame,
    groups: pd.Series,
    column: GroupColumn,
    style: dict[str, Any],
    across: int,
) -> None:
    largest = groups[groups.isin(column.groups)].value_counts().index[:MAX_COLOURS]
    names = [name for name in column.groups if column.ordered or name in largest]
    colours = mpl.colormaps["viridis"](np.linspace(0, 1, len(names))) if column.ordered else plots.PALETTE
    rest = points[~groups.isin(names)]
    axes.scatter(rest.x, rest.y, s=style["s"] / 2, color=marks.FAINT, linewidths=0)
    handles, labels = [], plots.labels(names) if across > 2 else marks.headings(names, 22)
    for number, name in enumerate(names):
        own = points[groups == name]
        colour, marker = colours[number % len(colours)], plots.MARKERS[number % len(plots.MARKERS)]
        axes.scatter(own.x, own.y, color=colour, marker=marker, **style)
        handles.append(plots.dot(colour, marker, markeredgecolor=plots.INK, markeredgewidth=0.2))
    if len(rest):
        handles.append(plots.dot(marks.FAINT, markersize=3))
        labels.append("(other or unknown)")
    axes.legend(
        handles,
        labels,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        ncols=1 if across > 2 else 2,
        **marks.small_key(),
    )
