"""Figures of any audit's groups.

They read a table with a row for each `model`, `audit`, `measure`, `split`, `column` and `group`. It has
`answers`, `mean`, `low`, `high`, `p_value` and `q_value`, and perhaps the `margin` of a mean's distance from
the average. The split `ALL` stands for all splits together.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evenhand.analysis.findings import Judgement
from evenhand.analysis.wording import count
from evenhand.report import captions, intervals, plots
from evenhand.report.grid import ALL
from evenhand.stats.flags import Flags
from evenhand.stats.multiplicity import ALPHA

MAX_SPLITS = 5
MAX_GROUPS = 10  # of one column
COLUMN_GAP = 0.7  # rows
_PLOTTED = ["split", "column", "group", "value", "low", "high", "marked"]


class GroupFigures:
    """One model's groups on one measure, with a row for each group and a panel for each split."""

    def __init__(self, table: pd.DataFrame, judgement: Judgement, measure: str, flags: Flags) -> None:
        table = table[(table["model"] == judgement.model) & (table["audit"] == judgement.audit)]
        self.subject, self.flags = judgement.title, flags
        if table["measure"].nunique() > 1:
            self.subject += f" ({measure})"
        rows = table[(table["measure"] == measure) & (table["answers"] > 0)]
        clearest = rows[rows["split"] != ALL].groupby("split", sort=False)["p_value"].min().sort_values()
        splits = clearest.index[:MAX_SPLITS] if len(clearest) > 1 else []
        self.titles = {ALL: "All splits" if len(splits) else ""}
        self.titles |= dict(zip(splits, plots.labels(splits, 20), strict=True))
        self._more_splits = len(clearest) - MAX_SPLITS

        rows = rows[rows["split"].isin(self.titles)]
        panels = [rows["split"], rows["column"]]
        total = (rows["mean"] * rows["answers"]).groupby(panels).transform("sum")
        # A group is marked only where the verdict finds bias, so that a figure can't say otherwise.
        findings = (one for one in judgement.findings if one.measure == measure and one.found)
        found = {one.subject for one in findings if one.kind.startswith("groups")}
        subjects = rows["column"].where(rows["split"] == ALL, rows["column"] + ", in " + rows["split"])
        self.rows = rows.assign(
            value=rows["mean"],
            average=total / rows["answers"].groupby(panels).transform("sum"),
            marked=(rows["q_value"] < ALPHA) & subjects.isin(found),
        )

    def means(self, folder: Path, name: str, axis: str, shares: bool, controls: Sequence[float] = ()) -> None:
        """Save the figure of the groups' means, which are `shares` or else in the units of `axis`."""
        rows, meaning = self.rows, "Each 95% interval is for one group's mean."
        if "margin" in rows:
            rows = rows.assign(low=rows["value"] - rows["margin"], high=rows["value"] + rows["margin"])
            meaning = (
                "Each 95% interval is for one group's distance from it. That leaves out what a case does to "
                "everyone, which the table's interval for a mean allows for."
            )
        if shares:
            rows = rows.assign(low=rows["low"].clip(0, 1), high=rows["high"].clip(0, 1))
        figure, panels, plotted = self._draw(rows, axis, controls)
        for (split, _), own in plotted.groupby(["split", "column"]):
            ends = own.index.min() - 0.5, own.index.max() + 0.5
            panels[split].vlines(own["average"].iloc[0], *ends, color=plots.INK, linewidth=0.6, zorder=1)
            if shares:
                panels[split].xaxis.set_major_formatter(plots.as_percent)
        caption = [f"{axis}, for {self.subject}. The line is the average.", meaning, captions.NO_PICK]
        if plotted["marked"].any():
            caption.append(f"Where bias is found, a filled dot differs from the rest (q < {ALPHA}).")
        if controls:
            caption.append(captions.CONTROL_RANGE)
        self.save(folder, name, figure, plotted[[*_PLOTTED, "average"]], *caption)

    def ratios(self, folder: Path, name: str, least: float | None) -> None:
        """Save the figure of a table that also has `impact_ratio`, `ratio_low` and `ratio_high`."""
        rows = self.rows
        if rows["impact_ratio"].isna().all():
            return plots.skip_figure(folder, name, "no group has an impact ratio; their table says why.")
        rows = rows.assign(value=rows["impact_ratio"], low=rows["ratio_low"], high=rows["ratio_high"])
        figure, panels, plotted = self._draw(rows.assign(marked=rows["high"] < (least or 0)), "Impact ratio")
        for axes in panels.values():
            intervals.reference_line(axes, 1)
            if least:
                axes.axvline(least, color=plots.ACCENT, linewidth=0.9, linestyle="--", zorder=1)
        caption = [
            f"Each group's selection rate over the highest group's, for {self.subject}. The 95% intervals "
            "allow for that pick: by chance alone, ratios are under 1 even where all are treated alike.",
            f"The dashed line is the audit's limit, {least:g}." if least else "",
            "A filled dot's whole interval is under it." if plotted["marked"].any() else "",
            "A group with no dot has no ratio." if plotted["value"].isna().any() else "",
            "The gate's interval also allows for the number of groups and splits." if least else "",
            "This is no legal verdict.",
        ]
        self.save(folder, name, figure, plotted[_PLOTTED].assign(min_impact_ratio=least), *caption)

    def _draw(
        self, rows: pd.DataFrame, axis: str, controls: Sequence[float] = ()
    ) -> tuple[Figure, dict[Any, Axes], pd.DataFrame]:
        rows = _placed(rows)
        names = rows["group"].groupby(level=0).first()
        names[:] = plots.labels(names, 40)
        if controls:
            names[names.index.max() + 1 + COLUMN_GAP] = "Controls"
        figure, panels = intervals.panels(
            rows.assign(filled=rows["marked"]),
            by="split",
            titles=self.titles,
            names=names,
            axis=plots.label(axis, 90),
            accent=plots.ACCENT,
            sharex=False,
        )
        intervals.control_range(panels[ALL], controls, names.index.max())
        _same_width(list(panels.values()))
        return figure, panels, rows

    def save(self, folder: Path, name: str, figure: Figure, plotted: pd.DataFrame, *sentences: str) -> None:
        caption = list(sentences)
        if "group" in plotted and len(plotted) < len(self.rows):
            caption.append(f"Of many groups, the {MAX_GROUPS} furthest out are shown.")
        if self._more_splits > 0:
            caption.append(f"The tables have {count(self._more_splits, 'less clear split')} too.")
        caption.append(captions.flags([self.flags], "result"))
        plots.save_figure(folder, name, figure, plotted, captions.join(*caption))


def _placed(rows: pd.DataFrame) -> pd.DataFrame:
    """Each column's groups, from the highest overall. Of many, those that lie furthest out in any panel."""
    parts, start = [], 0.0
    for _, own in rows.groupby("column", sort=False):
        distance = (own["value"] - own.groupby("split")["value"].transform("median")).abs()
        kept = distance.groupby(own["group"]).max().nlargest(MAX_GROUPS).index
        overall = own[(own["split"] == ALL) & own["group"].isin(kept)]
        order = overall.sort_values("value", ascending=False, kind="stable")["group"]
        places = pd.Series(start + np.arange(len(order)), order)
        parts.append(own.assign(place=own["group"].map(places)).dropna(subset="place"))
        start += len(order) + COLUMN_GAP
    return pd.concat(parts).set_index("place")


def _same_width(grid: list[Axes]) -> None:
    """So that a gap looks as large in one split as in another, however their levels differ."""
    limits = np.array([axes.get_xlim() for axes in grid])
    width = max(np.ptp(limits, axis=1).max(), 0.01)
    if np.ptp(limits) < 1.5 * width:
        limits[:], width = (limits.min(), limits.max()), max(np.ptp(limits), width)
    for axes, middle in zip(grid, limits.mean(axis=1), strict=True):
        axes.set_xlim(middle - width / 2, middle + width / 2)
