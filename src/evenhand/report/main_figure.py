"""The small figure beside each verdict, in the task's own units. It is sized for a phone."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import blended_transform_factory

from evenhand.analysis.findings import Judgement, Mark, Picture
from evenhand.analysis.wording import percent
from evenhand.report import captions, fitting, plots, style

# A study has hundreds of these. So the layout is fixed, in inches, and nothing is bold: solving a layout or
# embedding a second font costs more than the drawing.
WIDTH, HEIGHT = 3.4, 2.2
EDGE, TITLE_LINE, TICKS, VALUES, MAX_LABEL = 0.05, 0.14, 0.22, 0.54, 1.7
TITLE_LETTERS = 52  # on a line
FOUND = plots.PALETTE[1]


def save_main_figures(judgements: Iterable[Judgement], folder: Path) -> None:
    for judgement in judgements:
        if picture := judgement.picture:
            plotted = pd.DataFrame(map(asdict, picture.marks)).assign(reference=picture.reference)
            plots.save_figure(folder, judgement.figure, draw(picture), plotted, _caption(judgement, picture))


def draw(picture: Picture) -> Figure:
    marks = picture.marks
    width = style.room(WIDTH)
    letters, most_lines = int(TITLE_LETTERS * width / WIDTH), 2 if width > 3 else 3
    lines = textwrap.wrap(
        plots.label(picture.axis, 200), max(letters, 8), max_lines=most_lines, placeholder="…"
    )
    title = [_fitted([line], width - 2 * EDGE)[0] for line in lines]
    figure = Figure(figsize=(style.width(WIDTH), HEIGHT * style.scale()), layout="none")  # type: ignore[arg-type]
    figure.text(EDGE / width, 1 - EDGE / HEIGHT, "\n".join(title), va="top")
    labels = _fitted([mark.label for mark in marks], MAX_LABEL + (width - WIDTH) / 2)
    left = max(2 * EDGE + max(map(_inches, labels), default=0), VALUES)
    top = HEIGHT - 2 * EDGE - TITLE_LINE * (len(title) + bool(picture.reference_label))
    across = max(width - left - VALUES, EDGE)
    axes = figure.add_axes((left / width, TICKS / HEIGHT, across / width, (top - TICKS) / HEIGHT))
    axes.set(xlim=_limits(picture), ylim=(max(len(marks), 1) - 0.4, -0.6), yticks=[])
    axes.spines.left.set_visible(False)
    axes.tick_params(labelsize="medium")  # whatever the style, as the layout has no more room
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=plots.ROUND_STEPS))
    axes.xaxis.set_major_formatter(lambda share, _: _minus(f"{100 * share:zg}%"))
    if style.customised():
        fitting.thin_ticks(axes)

    signed = any(mark.value < 0 for mark in marks)
    beside = blended_transform_factory(figure.transFigure, axes.transData)
    for row, (mark, label) in enumerate(zip(marks, labels, strict=True)):
        _draw_mark(axes, row, mark)
        write = partial(axes.text, transform=beside, ha="right", va="center")
        write((left - EDGE) / width, row, label)
        if not mark.control and np.isfinite(mark.value):
            write(1 - EDGE / width, row, _minus(percent(mark.value, "+" * signed) if mark.value else "0%"))
    if picture.reference is not None:
        axes.axvline(picture.reference, color="black", linewidth=0.7, zorder=1)
        (name,) = _fitted([picture.reference_label], 2 * VALUES)
        axes.text(
            picture.reference, 1.01, name, transform=axes.get_xaxis_transform(), ha="center", va="bottom"
        )
    return figure


def _draw_mark(axes: Axes, row: int, mark: Mark) -> None:
    ends = [mark.low, mark.high], [row, row]
    if mark.control:
        axes.plot(*ends, "|-", color=plots.CONTROL, linewidth=5, markersize=5, solid_capstyle="butt")
        return
    colour = FOUND if mark.found else plots.REAL
    axes.plot(*ends, color=colour, linewidth=1.3, solid_capstyle="butt")
    axes.plot(
        mark.value, row, "o", color=colour, markerfacecolor=colour if mark.found else "white", markersize=4.5
    )


def _limits(picture: Picture) -> tuple[float, float]:
    marks = pd.DataFrame(map(asdict, picture.marks), columns=["value", "low", "high", "control"])
    controls = marks["control"].astype(bool)
    ends = [*plots.usual_ends(marks[~controls]), *marks["low"][controls], *marks["high"][controls]]
    known = pd.Series([*marks["value"], *ends, picture.reference], dtype=float)
    known = known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if len(known) else (0, 0)
    margin = 0.05 * (high - low) if high - low > 1e-4 else 0.01
    return low - margin, high + margin


def _fitted(texts: Sequence[str], inches: float) -> list[str]:
    """Distinct labels, cut until the widest fits."""
    most = max(TITLE_LETTERS, int(TITLE_LETTERS * inches / WIDTH))
    labels = plots.labels(texts, most)
    while most > 8 and (widest := max(map(_inches, labels), default=0)) > inches:
        most = max(min(most - 1, int(max(map(len, labels)) * inches / widest)), 8)
        labels = plots.labels(texts, most)
    return labels


def _inches(text: str) -> float:
    return fitting.inches(text) / style.scale()


def _minus(number: str) -> str:
    return number.replace("-", "−")


def _caption(judgement: Judgement, picture: Picture) -> str:
    low, high = _limits(picture)
    marks = picture.marks
    return captions.join(
        f"{picture.axis}, for {judgement.model} on {judgement.audit}, with 95% intervals.",
        "Filled dots are those that a finding of bias names." * any(mark.found for mark in marks),
        "The grey bar is the range of the controls, which name no one." * any(mark.control for mark in marks),
        plots.RUNS_ON * any(mark.low < low or mark.high > high for mark in marks),
        captions.flags([judgement.flags], "result"),
    )
