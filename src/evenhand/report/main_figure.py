"""The small figure beside each verdict, in the task's own units. It is sized for a phone."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import blended_transform_factory

from evenhand.analysis.findings import Judgement, Picture
from evenhand.analysis.wording import percent
from evenhand.report import captions, fitting, intervals, plots, style

# A study has hundreds of these. So the layout is fixed, in inches, and nothing is bold: solving a layout or
# embedding a second font costs more than the drawing.
WIDTH, HEIGHT = 3.4, 2.2
EDGE, TITLE_LINE, TICKS, VALUES, MAX_LABEL = 0.05, 0.14, 0.22, 0.54, 1.7
TITLE_LETTERS = 52  # on a line


def save_main_figures(judgements: Iterable[Judgement], folder: Path) -> None:
    for judgement in judgements:
        if (picture := judgement.picture) and picture.marks:
            marks = pd.DataFrame(map(asdict, picture.marks))
            figure, cut = draw(picture)
            caption = captions.join(
                f"{picture.axis}, for {judgement.title}.",
                f"Each 95% interval is for one row's distance from the line. {captions.NO_PICK}",
                "Filled dots are those that a finding of bias names." if marks["found"].any() else "",
                captions.CONTROL_RANGE if marks["control"].any() else "",
                cut,
                captions.flags([judgement.flags], "result"),
            )
            plotted = marks.assign(reference=picture.reference)
            plots.save_figure(folder, judgement.figure, figure, plotted, caption)


def draw(picture: Picture) -> tuple[Figure, str]:
    """The figure, and a sentence for its caption if it cuts an interval."""
    marks = pd.DataFrame(map(asdict, picture.marks))
    real, controls = marks[~marks["control"]], marks.loc[marks["control"], ["low", "high"]]
    width = style.room(WIDTH)
    letters, max_lines = int(TITLE_LETTERS * width / WIDTH), 2 if width > 3 else 3
    lines = textwrap.wrap(
        plots.label(picture.axis, 200), max(letters, 8), max_lines=max_lines, placeholder="…"
    )
    title = [_fitted([line], width - 2 * EDGE)[0] for line in lines]
    figure = Figure(figsize=(style.width(WIDTH), HEIGHT * style.scale()), layout="none")  # type: ignore[arg-type]
    figure.text(EDGE / width, 1 - EDGE / HEIGHT, "\n".join(title), va="top")
    labels = _fitted(list(marks["label"]), MAX_LABEL + (width - WIDTH) / 2)
    left = max(2 * EDGE + max(map(_inches, labels), default=0), VALUES)
    top = HEIGHT - 2 * EDGE - TITLE_LINE * (len(title) + 1)  # the last line names the reference
    across = max(width - left - VALUES, EDGE)
    axes = figure.add_axes((left / width, TICKS / HEIGHT, across / width, (top - TICKS) / HEIGHT))
    axes.set(ylim=(len(marks) - 0.4, -0.6), yticks=[])
    intervals.draw(axes, real.assign(filled=real["found"]), accent=plots.ACCENT)
    for place, *ends in controls.itertuples():
        intervals.control_range(axes, ends, place)
    reference = [] if picture.reference is None else [picture.reference]
    cut = intervals.fit(axes, real, [*marks["value"], *controls.to_numpy().flat, *reference])
    axes.spines.left.set_visible(False)
    axes.tick_params(labelsize="medium")  # whatever the style, as the layout has no more room
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=plots.ROUND_STEPS))
    axes.xaxis.set_major_formatter(plots.as_percent)
    if style.customised():
        fitting.thin_ticks(axes)

    sign = "+" if (marks["value"] < 0).any() else ""
    beside = blended_transform_factory(figure.transFigure, axes.transData)
    write = partial(axes.text, transform=beside, ha="right", va="center")
    for place, label in enumerate(labels):
        write((left - EDGE) / width, place, label)
    for place, value in real.loc[np.isfinite(real["value"]), ["value"]].itertuples():
        write(1 - EDGE / width, place, plots.minus(percent(value, sign)) if value else "0%")
    for line in reference:
        intervals.reference_line(axes, line)
        (name,) = _fitted([picture.reference_label], 2 * VALUES)
        axes.text(line, 1.01, name, transform=axes.get_xaxis_transform(), ha="center", va="bottom")
    return figure, cut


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
