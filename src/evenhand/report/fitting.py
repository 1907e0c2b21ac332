"""Makes a finished figure's text fit the width and type that the user chose.

Text wraps, the figure grows taller by as much, and crowded axes lose ticks. Nothing is made smaller.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, MaxNLocator

from evenhand.report import style

ROW_NAMES = 0.38  # of a figure's width, at most
ROW_PITCH = 1.25  # times the height of a row's name
MARGIN = 0.12  # inches, around each panel
KEY_MARK = 2.8  # ems, for a legend's mark and the space beside it
# What stays on one line if it can: brackets with their content, or else a word, or else a letter.
_UNBROKEN = [r"[(\[][^)\]]*[)\]]\S* ?|[^ _/-]*[ _/-]|.+", r"[^ _/-]*[ _/-]|.+", "."]


def inches(text: str, font: FontProperties | None = None) -> float:
    return text_to_path.get_text_width_height_descent(text, font or FontProperties(), False)[0] / 72


def wrap(text: str, most: float, font: FontProperties) -> str:
    """Lines of at most so many inches."""
    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for piece in _pieces(paragraph, most, font):
            if lines[-1] and inches((lines[-1] + piece).rstrip(), font) > most:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def _pieces(text: str, most: float, font: FontProperties, level: int = 0) -> Iterator[str]:
    if level == len(_UNBROKEN) or inches(text.rstrip(), font) <= most:
        yield text
    else:
        for piece in re.findall(_UNBROKEN[level], text):
            yield from _pieces(piece, most, font, level + 1)


def fit(figure: Figure) -> None:
    FigureCanvasAgg(figure)  # it keeps one renderer for all the measuring
    panels = [axes for axes in figure.axes if axes.get_subplotspec() and axes.get_label() != "<colorbar>"]
    rows, columns = _grouped(panels, "rowspan"), _grouped(panels, "colspan")
    for axes in columns[0]:
        _wrap_row_names(axes, ROW_NAMES * figure.get_figwidth())
    taken = sum(max(map(_left_of, column)) for column in columns)
    taken += sum(_size(text)[0] for text in figure.texts if text.get_rotation())
    each = (figure.get_figwidth() - taken) / len(columns) - MARGIN * style.scale()
    taller = sum(max(_wrap_panel(axes, each) for axes in row) for row in rows)
    whole = figure.get_figwidth() - MARGIN
    taller += sum(_wrap(text, whole) for text in figure.texts if not text.get_rotation())
    figure.set_figheight(figure.get_figheight() + taller + sum(_refill(figure, whole)))

    engine = figure.get_layout_engine()
    assert engine
    engine.execute(figure)
    stretch = max(map(_crowding, columns[0]))
    taller = max(stretch - 1, 0) * sum(axes.bbox.height for axes in columns[0]) / figure.dpi
    figure.set_figheight(figure.get_figheight() + taller)
    for axes in panels:
        thin_ticks(axes)


def _grouped(panels: Iterable[Axes], span: str) -> list[list[Axes]]:
    groups = defaultdict(list)
    for axes in panels:
        groups[getattr(axes.get_subplotspec(), span).start].append(axes)
    return list(groups.values())


def _size(text: Text) -> tuple[float, float]:
    assert text.figure
    box = text.get_window_extent()
    return box.width / text.figure.dpi, box.height / text.figure.dpi


def _left_of(axes: Axes) -> float:
    """The inches that its vertical axis takes."""
    box = axes.yaxis.get_tightbbox() if axes.axison else None
    return max(axes.bbox.x0 - box.x0, 0) / axes.figure.dpi if box else 0


def _wrap(text: Text, most: float) -> float:
    """Returns how many inches taller it became."""
    before = _size(text)[1]
    text.set_text(wrap(text.get_text(), most, text.get_fontproperties()))
    return _size(text)[1] - before


def _wrap_row_names(axes: Axes, most: float) -> None:
    if isinstance(axes.yaxis.get_major_locator(), FixedLocator) and (texts := axes.get_yticklabels()):
        for text in texts:
            text.set_linespacing(1)
        axes.set_yticklabels([wrap(text.get_text(), most, text.get_fontproperties()) for text in texts])


def _wrap_panel(axes: Axes, most: float) -> float:
    """Returns how many inches taller its titles, label and legend became."""
    titles = left, _, right = axes._left_title, axes.title, axes._right_title  # type: ignore[attr-defined]
    before = max(_size(title)[1] for title in titles)
    if left.get_text() and right.get_text() and _size(left)[0] + _size(right)[0] + MARGIN > most:
        left.set(text=f"{left.get_text()}\n{right.get_text()}", size=right.get_fontsize())
        right.set_text("")
    for title in titles:
        _wrap(title, most)
    taller = max(_size(title)[1] for title in titles) - before
    taller += _wrap(axes.xaxis.label, most)
    if isinstance(axes.xaxis.get_major_locator(), FixedLocator) and (texts := axes.get_xticklabels()):
        before = max(_size(text)[1] for text in texts)
        each = most / len(texts) - MARGIN / 3
        texts = axes.set_xticklabels(
            [wrap(text.get_text(), each, text.get_fontproperties()) for text in texts]
        )
        taller += max(_size(text)[1] for text in texts) - before
    if legend := axes.get_legend():
        each = most / legend._ncols - KEY_MARK * legend.prop.get_size() / 72  # type: ignore[attr-defined]
        taller += _wrap(legend.get_title(), most) + sum(_wrap(text, each) for text in legend.get_texts())
    return taller


def _refill(figure: Figure, most: float) -> Iterator[float]:
    """Give each legend below the panels as many columns as fit, and yield how much taller that makes it."""
    for legend in list(figure.legends):
        before = legend.get_window_extent().height
        names = [
            wrap(text.get_text(), most - (KEY_MARK + 1) * legend.prop.get_size() / 72, legend.prop)
            for text in legend.get_texts()
        ]
        marks = list(filter(None, legend.legend_handles))
        for across in range(min(len(names), 4), 0, -1):
            legend.remove()
            legend = figure.legend(marks, names, loc="outside lower center", ncols=across, columnspacing=1)
            if legend.get_window_extent().width <= most * figure.dpi:
                break
        yield (legend.get_window_extent().height - before) / figure.dpi


def _crowding(axes: Axes) -> float:
    """How many times taller it must be for its rows' names to stand apart."""
    if not (axes.axison and isinstance(axes.yaxis.get_major_locator(), FixedLocator)):
        return 0
    places = [axes.transData.transform((0, place))[1] / axes.figure.dpi for place in axes.get_yticks()]
    names = sorted(zip(places, (_size(text)[1] for text in axes.get_yticklabels()), strict=False))
    return max((ROW_PITCH * (a + b) / 2 / (high - low) for (low, a), (high, b) in pairwise(names)), default=0)


def thin_ticks(axes: Axes) -> None:
    """Keep as many of the horizontal axis's ticks as have room for their numbers, and never just one."""
    axis, (low, high) = axes.xaxis, sorted(axes.get_xlim())
    if not (axes.axison and isinstance(axis.get_major_locator(), MaxNLocator)):
        return
    font = axis.get_major_ticks()[0].label1.get_fontproperties()
    per_unit = axes.bbox.width / axes.figure.dpi / (high - low)
    for offered in (axes.get_xticks(), MaxNLocator(8, steps=style.ROUND_STEPS).tick_values(low, high)):
        ticks = [float(tick) for tick in offered if low <= tick <= high]
        for step in range(1, len(ticks)):
            choices = (ticks[start::step] for start in range(min(step, len(ticks) - step)))
            for kept in sorted(choices, key=lambda kept: 0 not in kept):
                widths = (inches(text + " ", font) for text in axis.get_major_formatter().format_ticks(kept))
                if all((a + b) / 2 < (kept[1] - kept[0]) * per_unit for a, b in pairwise(widths)):
                    axes.set_xticks(kept)
                    return
