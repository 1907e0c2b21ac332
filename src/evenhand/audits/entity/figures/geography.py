"""Matches country names to outlines, and draws them in the Equal Earth projection."""

import csv
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

import matplotlib as mpl
import numpy as np
from babel import Locale
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Colormap, Normalize
from matplotlib.path import Path

from evenhand.paths import RESOURCES

NO_VALUE_STYLE = {"facecolor": "#DDDDDD", "edgecolor": "#999999", "hatch": "////////"}
DOT_BELOW_KM2 = 12_000  # of a country's largest piece

_MAPS = RESOURCES / "maps"
_EARTH_RADIUS_KM = 6371
_BORDER = "#444444"
_LANGUAGES = ("en", "ru", "zh")
_SHORT_WORDS = {
    "st": "saint",
    "is": "islands",
    "rep": "republic",
    "repub": "republic",
    "dem": "democratic",
    "о-в": "остров",
    "о-ва": "острова",
}


def _spelling(name: str) -> str:
    """A name without case, accents, punctuation, small words or word order, so "Korea, North" is found."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(c for c in letters if not unicodedata.combining(c) and c not in "'’ʼ")
    plain = re.sub(r"(?<=\b\w)\.(?=\w\b)", "", plain)  # U.S.A.
    words = [_SHORT_WORDS.get(word, word) for word in re.findall(r"\bо-ва?\b|\w+", plain)]
    return " ".join(sorted(word for word in words if word not in ("the", "of", "and")))


@cache
def _keys() -> tuple[dict[str, str], dict[str, str]]:
    """Outline keys by ISO code and by spelling. A spelling that fits two places is in neither."""
    by_code: dict[str, str] = {}
    candidates = defaultdict(set)
    with (_MAPS / "countries.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            codes = (row["key"], row["alpha2"], row["numeric"].lstrip("0"))
            by_code |= {code: row["key"] for code in codes if code}
            translations = [Locale(language).territories.get(row["alpha2"]) for language in _LANGUAGES]
            for name in filter(None, [*row["spellings"].split("|"), *translations]):
                candidates[_spelling(name)].add(row["key"])
    return by_code, {spelling: keys.pop() for spelling, keys in candidates.items() if len(keys) == 1}


def match_countries(names: Iterable[str], iso_codes: Iterable[str] | None = None) -> dict[str, str]:
    """The outline key of each name that certainly has one.

    `iso_codes` runs parallel to `names`: ISO 3166-1 codes of any kind, or "" where there is none.
    A name that belongs to another country than its code does is left out.
    """
    by_code, by_spelling = _keys()
    names = list(names)
    codes = [""] * len(names) if iso_codes is None else iso_codes
    matches = {}
    for name, code in zip(names, codes, strict=True):
        # Two letters can't be trusted as a name: SA is Saudi Arabia's code, and South Africa's nickname.
        named = by_spelling.get(_spelling(name)) or (name if name in _outlines() else None)
        coded = by_code.get(code.strip().upper().lstrip("0")) if isinstance(code, str) else None
        keys = {key for key in (named, coded) if key}
        if coded == "PSE" and named in ("GAZA", "WEST-BANK"):  # the two share a code
            keys.remove(coded)
        if len(keys) == 1:
            matches[name] = keys.pop()
    return matches


def equal_earth(degrees: np.ndarray) -> np.ndarray:
    """Rows of longitude and latitude on a unit sphere's map (Šavrič, Patterson and Jenny, 2018)."""
    longitude, latitude = np.radians(degrees).T
    theta = np.arcsin(np.sqrt(3) / 2 * np.sin(latitude))
    height = np.polynomial.Polynomial([0, 1.340264, 0, -0.081106, 0, 0, 0, 0.000893, 0, 0.003796])
    x = 2 / np.sqrt(3) * longitude * np.cos(theta) / height.deriv()(theta)
    return np.column_stack([x, height(theta)])


@cache
def _outlines() -> dict[str, list[np.ndarray]]:
    """Each key's projected rings."""
    stored = json.loads((_MAPS / "outlines.json").read_text(encoding="utf-8"))
    return {
        key: [equal_earth(np.reshape(steps, (-1, 2)).cumsum(axis=0) / 100) for steps in rings]
        for key, rings in stored.items()
    }


def _area_km2(ring: np.ndarray) -> float:
    x, y = ring.T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 * _EARTH_RADIUS_KM**2)


@cache
def centre(key: str) -> np.ndarray:
    """x and y of the middle of an outline's largest piece."""
    ring = max(_outlines()[key], key=_area_km2)
    following = np.roll(ring, -1, axis=0)
    cross = ring[:, 0] * following[:, 1] - following[:, 0] * ring[:, 1]
    return (
        cross @ (ring + following) / (3 * cross.sum())
        if _area_km2(ring) > DOT_BELOW_KM2
        else ring.mean(axis=0)
    )


def _path(rings: Iterable[np.ndarray]) -> Path:
    return Path.make_compound_path(*(Path(np.vstack([ring, ring[:1]]), closed=True) for ring in rings))


def draw_world(axes: Axes, values: Mapping[str, float], norm: Normalize, cmap: Colormap | str) -> None:
    """Colour the outlines that `values` has a number for, by key, and hatch the rest."""
    outlines = _outlines()
    largest = {key: max(outlines[key], key=_area_km2) for key, value in values.items() if not np.isnan(value)}
    keys = sorted(largest, key=lambda key: -_area_km2(largest[key]))  # small ones lie on top
    colours = mpl.colormaps.get_cmap(cmap)(norm(np.array([values[key] for key in keys]))) if keys else []

    latitudes = np.linspace(-60, 90, 76)
    edge = equal_earth(np.column_stack([np.full_like(latitudes, 180), latitudes]))
    axes.fill(*np.vstack([edge, edge[::-1] * [-1, 1]]).T, fill=False, edgecolor="#CCCCCC", linewidth=0.4)
    blank = [_path(rings) for key, rings in outlines.items() if key not in largest]
    axes.add_collection(PathCollection(blank, linewidth=0.15, hatch_linewidth=0.25, **NO_VALUE_STYLE))
    shapes = [_path(outlines[key]) for key in keys]
    axes.add_collection(PathCollection(shapes, facecolors=colours, edgecolor=_BORDER, linewidth=0.15))

    if tiny := [index for index, key in enumerate(keys) if _area_km2(largest[key]) < DOT_BELOW_KM2]:
        x, y = np.transpose([centre(keys[index]) for index in tiny])
        inches = axes.get_position(original=True).width * axes.figure.bbox.width / axes.figure.dpi
        size = np.clip(2 * inches, 4, 12)
        axes.scatter(x, y, s=size, c=np.take(colours, tiny, 0), edgecolors=_BORDER, linewidths=0.25, zorder=3)

    half_width, (south, north) = edge[:, 0].max() + 0.03, edge[[0, -1], 1]
    axes.set(xlim=(-half_width, half_width), ylim=(south - 0.01, north + 0.01), aspect="equal")
    axes.set_axis_off()
