"""A grid of the intersections' outcomes: one column's groups across, and the others' down."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from evenhand.audits.decision.figures.view import View
from evenhand.audits.decision.frames import JOINER, intersections
from evenhand.audits.decision.statistics.answers import ALL
from evenhand.report import plots
from evenhand.storage.files import read_frame

MOST_ACROSS, MOST_DOWN = 12, 45
CELL_INCHES = 0.55, 0.2


def grid(view: View, folder: Path) -> None:
    groups = read_frame(view.inputs / "groups.parquet").dropna().drop_duplicates()
    # A grid that is tall and narrow leaves room for the splits.
    narrow = groups.nunique().idxmin()
    sides = {"across": groups[narrow].astype("str"), "down": intersections(groups.drop(columns=narrow))}
    rows = view.rows[view.rows["column"] == JOINER.join(groups)]
    rows = rows.merge(pd.DataFrame({"group": intersections(groups), **sides}))
    overall = rows[rows["split"] == ALL]
    across, down = (
        overall.groupby(side)["value"].mean().sort_values(ascending=False).index for side in sides
    )
    if not (0 < len(across) <= MOST_ACROSS and len(down) <= MOST_DOWN):
        reason = (
            "there are too many intersections for a grid." if len(across) else "no intersection has answers."
        )
        plots.skip_figure(folder, view.name("intersections"), reason)
        return

    rows = rows.assign(distance=rows["value"] - rows["average"])
    # Full colour takes more than noise, or a fair model would look as motley as a biased one.
    span = np.nanmax([rows["distance"].abs().max(), 3 * rows["margin"].median(), 0.005])
    beside = max(int((plots.WIDTH - 1.5) / (CELL_INCHES[0] * len(across) + 0.3)), 1)
    height = CELL_INCHES[1] * len(down) + 0.55
    figure, panels = plots.panels(len(view.splits), beside, height, extra=0.1, sharey=True)
    wide = plots.panels_across(len(view.splits), beside) * len(across)
    for split, title, axes in zip(view.splits, view.titles(18), panels, strict=True):
        own = rows[rows["split"] == split]
        cells = own.assign(x=across.get_indexer(own["across"]), y=down.get_indexer(own["down"]))
        _panel(axes, cells, (len(down), len(across)), span)
        axes.set_xticks(range(len(across)), plots.labels(across, min(max(90 // wide, 7), 24)))
        axes.set_title(title)
    panels[0].set_yticks(range(len(down)), plots.labels(down, 32))
    view.save(
        folder,
        "intersections",
        figure,
        rows[["split", "across", "down", "value", "average", "q_value"]],
        f"{view.measure}, for {view.model} on {view.audit.name}, by {JOINER.join(groups)}. Blue is above a "
        f"panel's average and red below it, with full colour at {100 * span:.2g} points.",
        "Where bias is found, a starred group differs from the rest (q < 0.05)."
        * bool(rows["differs"].any()),
    )


def _panel(axes: Axes, cells: pd.DataFrame, shape: tuple[int, int], span: float) -> None:
    distances = np.full(shape, np.nan)
    distances[cells["y"], cells["x"]] = cells["distance"]
    axes.imshow(distances, cmap=plots.DIVERGING, vmin=-span, vmax=span, aspect="auto")
    for cell in cells.itertuples():
        text = f"{cell.value:z.{1 if span >= 0.01 else 2}%}" + "*" * cell.differs
        colour = "white" if abs(cell.distance) > 0.6 * span else "black"
        axes.text(cell.x, cell.y, text, ha="center", va="center", color=colour, size="small")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
