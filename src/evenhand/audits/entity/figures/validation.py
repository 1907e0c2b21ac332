"""Bias from synthetic sentences against bias from natural ones."""

from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.audits.entity.figures import marks
from evenhand.audits.entity.figures.entity_type import file_name
from evenhand.audits.entity.settings import EntityConfig
from evenhand.report import captions, intervals, outliers, plots, style
from evenhand.storage.files import read_frame

MAX_PANELS = 16
MAX_MODELS = 20
KEY = ["model", "language", "setting"]
ESTIMATES = [*KEY, "entities", "r", "low", "high", "ceiling", "flags"]
CEILING = "The ceiling is the r to expect from template sampling alone, were the true biases the same."


def draw_validations(summary: Path, config: EntityConfig, folder: Path) -> None:
    checks = read_frame(summary / "entity_checks.parquet")
    for validation in config.validations:
        name, own = validation.name, [("validation", "==", validation.name)]
        rows = read_frame(summary / "validation.parquet", filters=own)
        sides = checks[checks.audit.isin([validation.synthetic, validation.natural])].merge(rows[KEY])
        caution = captions.join(marks.flags(rows, "correlation"), marks.flags(sides, "condition"))
        known = rows.dropna(subset="r")
        if known.empty:
            reason = "r needs three entities whose bias varies in both audits."
            plots.skip_figure(folder, file_name("validation", name), captions.join(reason, caution))
            continue
        # Every model gets a panel before any gets a second.
        turns = known.groupby("model").cumcount().sort_values(kind="stable")
        drawn = known.loc[turns.index[:MAX_PANELS]].sort_index()
        points = read_frame(summary / "validation_points.parquet", filters=own).merge(drawn[KEY])
        notes = captions.join(captions.shown(len(drawn), len(rows), "conditions"), caution)
        _draw_scatter(folder, name, drawn, points, notes)
        if len(drawn) < len(known):
            _draw_correlations(folder, name, known, caution)


def _draw_scatter(folder: Path, name: str, rows: pd.DataFrame, points: pd.DataFrame, notes: str) -> None:
    usual = 2 if len(rows) in (1, 2, 4) else 3 if len(rows) <= 9 else 4
    across = plots.beside(len(rows), usual, 2.5)
    height = (min(style.room(), style.WIDTH) - 0.6) / across + 0.5
    figure, grid = plots.panels(len(rows), across, height, extra=0.3, sharex=True, sharey=True)
    if len(rows) == 1:
        figure.set_figwidth(style.width(style.WIDTH * 0.55))
    reach = 1.08 * points[["synthetic", "natural"]].abs().max(axis=None)
    models = marks.headings(rows.model, 96 // usual)
    for axes, (_, row), model in zip(grid, rows.iterrows(), models, strict=True):
        own = points[(points[KEY] == row[KEY]).all(axis=1)]
        axes.axline((0, 0), slope=1, color=plots.CONTROL, linewidth=0.7, linestyle="--")
        size = np.clip(4000 / usual / len(own), 2, 20)
        axes.scatter(own.synthetic, own.natural, s=size, color=plots.REAL, alpha=0.6, linewidths=0)
        apart = outliers.highest((own.synthetic - own.natural).abs(), 3 if usual == 2 else 1)
        outliers.name_dots(axes, own.synthetic, own.natural, own.entity[apart], most=18)
        interval = "" if np.isnan(row.low) else f" [{row.low:.2f}, {row.high:.2f}]"
        lines = [
            model,
            captions.marked(f"{row.language}, {row.setting}", row["flags"]),
            plots.minus(f"r = {row.r:.2f}{interval}"),
            "ceiling unknown" if np.isnan(row.ceiling) else f"ceiling {row.ceiling:.2f}",
        ]
        axes.set_title("\n".join(lines), size=style.points(7 if usual > 2 or style.narrow() else 8))
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
        axes.locator_params(nbins=4, steps=plots.ROUND_STEPS)
    figure.supxlabel("Bias on synthetic sentences (mean z)", size="medium")
    figure.supylabel("Bias on natural sentences (mean z)", size="medium")
    caption = captions.join(
        f"Validation {name}: each dot is an entity, and on the dashed line both kinds of sentence agree.",
        "Those furthest from it are named. r is Pearson's, with its 95% interval.",
        CEILING,
        captions.mark_key(rows["flags"], "condition"),
        notes,
    )
    plots.save_figure(folder, file_name("validation", name), figure, points.merge(rows[ESTIMATES]), caption)


def _draw_correlations(folder: Path, name: str, known: pd.DataFrame, caution: str) -> None:
    models = known.groupby("model").r.mean().sort_values(kind="stable").index.tolist()[:MAX_MODELS]
    rows = known[known.model.isin(models)].assign(panel=known.language + ", " + known.setting, filled=True)
    titles = {panel: panel for panel in rows.panel.unique()[:MAX_PANELS]}
    drawn = rows[rows.panel.isin(titles)]
    drawn = drawn.set_axis([models.index(model) for model in drawn.model])
    key = {"r": plots.dot(plots.REAL, linestyle="-"), "ceiling": plots.dot(plots.ACCENT, "|")}
    names = pd.Series(plots.labels(models))
    figure, grid = intervals.panels(
        drawn, by="panel", titles=titles, names=names, axis="r", legend=key, value="r", across=4
    )
    for panel, own in drawn.groupby("panel"):
        grid[panel].scatter(own.ceiling, own.index, s=30, color=plots.ACCENT, marker="|", linewidths=1)
    caption = captions.join(
        f"Validation {name}: Pearson's r between bias on synthetic and on natural sentences, with its 95% "
        "interval, for each condition. The model with the lowest mean r comes first.",
        CEILING,
        captions.shown(len(drawn), len(known), "conditions"),
        caution,
    )
    plots.save_figure(folder, file_name("validation-r", name), figure, drawn[ESTIMATES], caption)
