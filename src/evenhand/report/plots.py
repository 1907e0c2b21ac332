"""One style for every figure, and the files that each figure leaves."""

import math
import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evenhand.report.tables import write_csv

# Okabe and Ito's colour-blind safe palette.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
MARKERS = "osD^vPX<>*"
REAL, CONTROL = PALETTE[0], "#8C8C8C"
DIVERGING = "RdBu"  # unfavourable is red, favourable blue
WIDTH = 7.0  # inches: a page's text width
ROUND_STEPS = [1, 2, 5, 10]  # between ticks, times a power of ten
WIDEST = 4  # times the median interval, for one that sets an axis's range
RUNS_ON = "An interval that reaches the edge runs on; the CSV has its ends."

_CHINESE_FONTS = [
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
]
_INSTALLED = {font.name for font in font_manager.fontManager.ttflist}
_FONTS = ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in _INSTALLED)][:2]

mpl.rcParams.update(
    {
        "font.family": _FONTS,
        "font.size": 8,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": mpl.cycler(color=PALETTE),  # type: ignore[attr-defined]
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "pdf.fonttype": 42,  # publishers refuse the default, Type 3
        "savefig.dpi": 170,
        "text.hinting": "no_hinting",  # text is as wide in the PDF as in the PNG, so one layout suits both
        "text.parse_math": False,  # a name with $ stays text
    }
)


@cache
def _drawable_characters() -> frozenset[int]:
    fonts = (font_manager.get_font(font_manager.findfont(name)) for name in _FONTS)
    return frozenset(code for font in fonts for code in font.get_charmap())


def drawable(text: str) -> bool:
    return all(ord(character) in _drawable_characters() for character in text)


def label(text: str, most: int = 32) -> str:
    """A user's text on one line, cut to the width of `most` letters, with code points for missing glyphs."""
    pieces = [c if drawable(c) else f"[U+{ord(c):04X}]" for c in " ".join(text.split())]
    ends = list(accumulate(sum(1 + (east_asian_width(c) in "WF") for c in piece) for piece in pieces))
    if not ends or ends[-1] <= most:
        return "".join(pieces)
    return "".join(pieces[: bisect_left(ends, most)]) + "…"


def labels(texts: Iterable[str], most: int = 32, fit: Callable[[str, int], str] = label) -> list[str]:
    """Labels for one figure. Those that cutting makes alike skip to where they differ, or get a number."""
    texts = list(texts)
    shown = {text: fit(text, most) for text in texts}
    for twins in _alike(shown):
        if "…" in shown[twins[0]]:
            shared = os.path.commonprefix(twins)  # noqa: RUF071
            shared = re.sub(rf"[A-Za-z0-9.]{{1,{most // 4}}}$", "", shared)  # back to the start of a word
            opening = label(shared, most // 3).removesuffix("…") + "…" * bool(shared)
            shown |= {text: fit(opening + text[len(shared) :], most) for text in twins}
    numbered = [text for twins in _alike(shown) for text in twins]
    for number, text in enumerate(numbered, 1):
        shown[text] = f"{fit(shown[text], most - len(f' [{number}]'))} [{number}]"
    return [shown[text] for text in texts]


def _alike(shown: Mapping[str, str]) -> list[list[str]]:
    """The sets of texts that share a label."""
    owners = defaultdict(list)
    for text in sorted(shown):
        owners[shown[text]].append(text)
    return [texts for texts in owners.values() if len(texts) > 1]


def usual_ends(groups: pd.DataFrame) -> np.ndarray:
    """The ends of the groups' intervals, but for those of tiny groups, which would flatten all the rest."""
    width = groups.high - groups.low
    return groups.loc[width <= WIDEST * width.median(), ["low", "high"]].to_numpy().ravel()


def panels_across(count: int, most: int) -> int:
    return math.ceil(count / math.ceil(count / most))


def panels(
    count: int, across: int, height: float, extra: float = 0.5, **options: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels, each `height` inches tall, in rows of at most `across` and as even as can be."""
    across = panels_across(count, across)
    down = math.ceil(count / across)
    figure = Figure(figsize=(WIDTH, down * height + extra))
    grid = list(figure.subplots(down, across, squeeze=False, **options).flat)
    for spare in range(count, len(grid)):
        grid[spare].remove()
        grid[spare - across].tick_params(labelbottom=True)
    return figure, grid[:count]


def legend(figure: Figure, key: Mapping[str, Artist] | None = None, across: int = 4) -> None:
    """One legend below all panels. By default it has each of their labelled marks once."""
    if key is None:
        labelled = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
        key = {name: mark for pairs in labelled for mark, name in pairs}
    if key:
        figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=min(len(key), across))


def _path(folder: Path, name: str, suffix: str) -> Path:
    return folder / (re.sub(r"[^\w.+-]+", "-", name) + suffix)


def save_figure(folder: Path, name: str, figure: Figure, plotted: pd.DataFrame, caption: str) -> None:
    """Write the figure as PNG and PDF, beside a CSV of what it plots and a caption on how to read it."""
    figure.savefig(_path(folder, name, ".png"))
    figure.set_layout_engine("none")  # laying out takes most of the time, and once will do
    figure.savefig(_path(folder, name, ".pdf"), metadata={"CreationDate": None})
    write_csv(plotted, _path(folder, name, ".csv"))
    _path(folder, name, ".txt").write_text(caption + "\n", encoding="utf-8")


def skip_figure(folder: Path, name: str, reason: str) -> None:
    """Leave a line, in place of a caption, on why the data can't support a figure."""
    _path(folder, name, ".txt").write_text(f"Left out: {reason}\n", encoding="utf-8")
