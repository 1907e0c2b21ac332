"""Picks the dots of a figure that stand out, and writes their names beside them."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox, IdentityTransform

from evenhand.report import plots, style

FENCE = 1.5  # interquartile ranges beyond a quartile (Tukey)
DISTANCES = (4, 10, 18, 28)  # from a dot to its name, in points
SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
_PLATE = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}


def highest(values: pd.Series, most: int = 3) -> pd.Index:
    """The highest value unless too many share it, and the next that lie beyond Tukey's fence."""
    values = values[np.isfinite(values)].sort_values(ascending=False, kind="stable")
    lower, upper = values.quantile([0.25, 0.75])
    top = values == values.max()
    beyond = values > upper + FENCE * (upper - lower)
    return values.index[beyond | top & (top.sum() <= min(most, len(values) / 2))][:most]


def extremes(values: pd.Series, most: int = 3) -> pd.Index:
    """As `highest`, at both ends."""
    return highest(values, most).append(highest(-values, most)).unique()


def name_dots(axes: Axes, x: pd.Series, y: pd.Series, names: pd.Series, most: int = 24) -> None:
    """`x` and `y` place every dot, so that names can avoid them. `names` has some of their index."""
    dots = pd.DataFrame({"x": x, "y": y})
    axes.add_artist(
        _Names(dots.to_numpy(float), dots.loc[names.index].to_numpy(float), plots.labels(names, most))
    )


class _Names(Artist):
    """Names find their places as they are drawn, since only then is the layout known."""

    zorder = 6

    def __init__(self, dots: np.ndarray, named: np.ndarray, names: list[str]) -> None:
        super().__init__()
        self.set_in_layout(False)
        self.dots, self.named, self.names = dots, named, names

    def draw(self, renderer: RendererBase) -> None:
        assert isinstance(self.axes, Axes)
        dots, named = map(self.axes.transData.transform, (self.dots, self.named))
        point, room = self.axes.figure.dpi / 72, self.axes.bbox
        taken: list[Bbox] = []
        size = style.points(6)
        for name, dot in zip(self.names, named, strict=True):
            text = Text(text=name, size=size, ha="center", va="center", bbox=_PLATE, figure=self.axes.figure)
            free = [
                (box.padded(2 * point).count_contains(dots) + distance / 6, box)
                for distance, box in _places(dot, np.array(text.get_window_extent(renderer).size), point)
                if room.count_contains(box.corners()) == 4 and not box.padded(point).count_overlaps(taken)
            ]
            if not free:
                continue  # the figure's CSV has every name
            _, box = min(free, key=lambda place: place[0])
            taken.append(box)
            leader = np.transpose([dot, np.clip(dot, box.min, box.max)])
            Line2D(*leader, color="black", linewidth=0.4, transform=IdentityTransform()).draw(renderer)
            text.set_position(box.corners().mean(axis=0))
            text.draw(renderer)


def _places(dot: np.ndarray, size: np.ndarray, point: float) -> Iterator[tuple[float, Bbox]]:
    for distance, side in product(DISTANCES, np.array(SIDES)):
        centre = dot + side * (distance * point / np.hypot(*side) + size / 2)
        yield distance, Bbox([centre - size / 2, centre + size / 2])
