"""A grid of the intersections' outcomes: one column's groups across, and the others' down."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.font_manager import font_scalings

from evenhand.cases.design import ALL, JOINER, intersections
from evenhand.report import fitting, plots, style
from evenhand.report.groups import GroupFigures

MAX_ACROSS, MAX_DOWN = 12, 45
CELL_INCHES = 0.55, 0.2
MIN_CELL_WIDTH = 0.5
STARRED = "Where bias is found, a starred group differs from the rest (q < 0.05)."


def grid(figures: GroupFigures, people: pd.DataFrame, measure: str, folder: Path, name: str) -> None:
    groups = people.dropna().drop_duplicates()
    # A grid that is tall and narrow leaves room for the splits.
    narrow = groups.nunique().idxmin()
    sides = {"across": groups[narrow].astype("str"), "down": intersections(groups.drop(columns=narrow))}
    rows = figures.rows[figures.rows["column"] == JOINER.join(groups)]
    rows = rows.merge(pd.DataFrame({"group": intersections(groups), **sides}))
    overall = rows[rows["split"] == ALL]
    across, down = (
        overall.groupby(side)["value"].mean().sort_values(ascending=False).index for side in sides
    )
    if across.empty:
        return plots.skip_figure(folder, name, "no intersection has answers.")
    if len(across) > MAX_ACROSS or len(down) > MAX_DOWN:
        return plots.skip_figure(folder, name, "there are too many intersections for a grid.")

    rows = rows.assign(distance=rows["value"] - rows["average"])
    # Full colour takes more than noise, or a fair model would look as motley as a biased one.
    span = np.nanmax([rows["distance"].abs().max(), 3 * rows["margin"].median(), 0.005])
    parts = _parts(across)
    count, columns = len(figures.titles) * len(parts), len(parts[0])
    beside = max(int((style.room() - 1.5) / (CELL_INCHES[0] * columns + 0.3)), 1)
    height = CELL_INCHES[1] * len(down) + 0.55
    if style.narrow() and 2 * columns <= _max_columns():
        beside = plots.beside(count, 2, height)
    figure, panels = plots.panels(count, beside, height, extra=0.1, sharey=True)
    wide = plots.panels_across(count, beside) * columns
    names = pd.Series(plots.labels(across, min(max(90 // wide, 7), 24)), across)
    for ((split, title), part), axes in zip(product(figures.titles.items(), parts), panels, strict=True):
        own = rows[(rows["split"] == split) & rows["across"].isin(part)]
        cells = own.assign(x=part.get_indexer(own["across"]), y=down.get_indexer(own["down"]))
        _panel(axes, cells, (len(down), len(part)), span)
        axes.set_xticks(range(len(part)), names[part])
        axes.set_title(title)
    panels[0].set_yticks(range(len(down)), plots.labels(down, 32))
    figures.save(
        folder,
        name,
        figure,
        rows[["split", "across", "down", "value", "average", "q_value"]],
        f"{measure}, for {figures.subject}, by {JOINER.join(groups)}. Blue is above a "
        f"panel's average and red below it, with full colour at {100 * span:.2g} points.",
        STARRED if rows["marked"].any() else "",
    )


def _max_columns() -> int:
    """That a row has room for, beside its name."""
    if not style.customised():
        return MAX_ACROSS
    return max(int(style.room() * (1 - fitting.ROW_NAMES) / MIN_CELL_WIDTH), 1)


def _parts(groups: pd.Index) -> list[pd.Index]:
    """A grid that is too wide goes on in another panel."""
    each = plots.panels_across(len(groups), _max_columns())
    return [groups[start : start + each] for start in range(0, len(groups), each)]


def _panel(axes: Axes, cells: pd.DataFrame, shape: tuple[int, int], span: float) -> None:
    distances = np.full(shape, np.nan)
    distances[cells["y"], cells["x"]] = cells["distance"]
    axes.imshow(distances, cmap=plots.DIVERGING, vmin=-span, vmax=span, aspect="auto")
    size = style.points(font_scalings["small"] * style.FONT_SIZE)
    for cell in cells.itertuples():
        text = f"{cell.value:z.{1 if span >= 0.01 else 2}%}{'*' if cell.marked else ''}"
        colour = "white" if abs(cell.distance) > 0.6 * span else "black"
        axes.text(cell.x, cell.y, text, ha="center", va="center", color=colour, size=size)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
