"""World maps of countries' bias: pooled, by task and by language."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from evenhand.audits.entity.figures import geography, marks
from evenhand.audits.entity.figures.entity_type import TypeResults
from evenhand.report import captions, outliers, plots, style

MAPS = {"map": "all", "map-tasks": "audit", "map-languages": "language"}
MAX_PANELS = 8
SHAPE = 3.1 / 7  # a map's height over its width
TEXT = 0.35  # inches above and below a small map
ONE_LINE = 3.0  # inches that a line with two names needs


def draw_maps(results: TypeResults) -> None:
    names = results.names.fillna({"iso": ""})
    if results.entity_type != "country" and (names.iso == "").all():
        return
    outlines = _outlines(names)
    for name, by in MAPS.items():
        if not results.entities.entity.isin(outlines.index).any():
            results.skip(
                name, "no entity with a bias matches a country. Add a column `iso` of ISO 3166 codes."
            )
        elif by != "all" and (reason := results.why_not_by(by)):
            results.skip(name, reason)
        else:
            _draw_map(results, name, by, outlines)


def _outlines(names: pd.DataFrame) -> pd.Series:
    """Each entity's outline. Two entities that claim the same one both go without."""
    own = geography.match_countries(names.index, names.iso)
    english = geography.match_countries(names.name_en, names.iso)
    keys = pd.Series({entity: own.get(entity, english.get(name)) for entity, name in names.name_en.items()})
    return keys.dropna().drop_duplicates(keep=False)


def _draw_map(results: TypeResults, name: str, by: str, outlines: pd.Series) -> None:
    rows = results.table("pooled_entity_bias", by=by, kind="real").dropna(subset="bias")
    rows = rows.assign(panel="" if by == "all" else rows[by], outline=rows.entity.map(outlines))
    levels = [""] if by == "all" else results.levels(by, rows)
    drawn = levels[:MAX_PANELS]
    rows = rows[rows.panel.isin(drawn)]
    matched = rows.dropna(subset="outline")
    scale = marks.diverging(matched.bias)
    across = plots.panels_across(len(drawn), plots.beside(len(drawn), 2, SHAPE * style.room() + TEXT))
    wide = min(style.room(), style.WIDTH) / across
    text = 0 if len(drawn) == 1 and not style.narrow() else TEXT
    if text and wide < ONE_LINE:
        text += 0.1
    figure, grid = plots.panels(len(drawn), across, SHAPE * wide + text, extra=0.95)
    for axes, level, title in zip(grid, drawn, plots.labels(drawn, 44), strict=True):
        own = matched[matched.panel == level].set_index("outline")
        geography.draw_world(axes, own.bias.to_dict(), scale, plots.DIVERGING)
        _name_outliers(axes, own, results, small=text > 0, wide=wide)
        axes.set_title(title, loc="center", pad=2)
    figure.set_layout_engine("compressed")  # a map's shape is fixed
    _draw_key(figure, grid, scale, results.spread)
    unmatched = sorted(set(rows.entity[rows.outline.isna()]))
    results.save(
        name,
        figure,
        marks.plotted(
            entity=rows[["panel", "entity", "outline", "bias", "low", "high"]],
            null_band=marks.band_ends(results.spread),
        ),
        f"Bias by country{'' if by == 'all' else f' for each {by}'}, over {results.scope}.",
        "Blue is favoured by the model and red is penalised; colour describes the model, not the country.",
        "Colour shows no uncertainty: the CSV has the 95% intervals. Small countries are dots.",
        "Outliers are named.",
        marks.band_meaning(results.spread, "The grey line over the colour bar, cut at its ends,"),
        results.cancelling,
        "The projection is equal-area, and Natural Earth's outlines imply no view on disputed borders.",
        captions.shown(len(drawn), len(levels), f"{by}s"),
        f"Not drawn, for want of an outline of their own (empty `outline` in the CSV): "
        f"{captions.listed(unmatched, 15)}."
        if unmatched
        else "",
    )


def _name_outliers(
    axes: Axes, countries: pd.DataFrame, results: TypeResults, small: bool, wide: float
) -> None:
    if not small:
        centres = pd.DataFrame(map(geography.centre, countries.index), countries.index, ["x", "y"])
        outliers.name_dots(axes, centres.x, centres.y, results.outliers(countries, 5))
    elif len(countries) > 1:  # a name on a small map would seem to belong to the country under it
        ends = countries.entity[[countries.bias.idxmax(), countries.bias.idxmin()]]
        highest, lowest = plots.labels(map(results.display, ends), 20)
        text = f"Highest: {highest}." + ("\n" if wide < ONE_LINE else " ") + f"Lowest: {lowest}"
        axes.text(0.5, -0.01, text, transform=axes.transAxes, ha="center", va="top", size=style.points(6))


def _draw_key(figure: Figure, grid: list[Axes], scale: Normalize, spread: pd.DataFrame) -> None:
    colours = ScalarMappable(scale, plots.DIVERGING)
    length = 0.8 if style.narrow() else 0.5
    bar = figure.colorbar(
        colours, ax=grid, location="bottom", shrink=length, aspect=35, pad=0.04, extend="both"
    )
    bar.set_label(marks.BIAS_AXIS)
    blank = Patch(hatch_linewidth=0.25, linewidth=0.3)
    blank.update(geography.NO_VALUE_STYLE)
    key: dict[str, Artist] = {"no value": blank}
    for ends in marks.band_ends(spread).to_numpy():
        (key["95% of controls"],) = bar.ax.plot(
            np.clip(scale(ends), 0, 1),
            [1.6, 1.6],
            color=plots.CONTROL,
            linewidth=3,
            solid_capstyle="butt",
            transform=bar.ax.transAxes,
            clip_on=False,
        )
    plots.legend(figure, key)
