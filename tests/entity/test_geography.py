import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from evenhand.audits.entity.figures.geography import draw_world, equal_earth, match_countries
from evenhand.paths import RESOURCES

ALL_KEYS = pd.read_csv(RESOURCES / "maps/countries.csv")["key"]


def test_common_spellings_match():
    expected = {
        "Korea, North": "PRK",
        "Korea, Rep.": "KOR",
        "Bahamas, The ": "BHS",
        "Congo, Dem. Rep.": "COD",
        "Congo, Repub. of the": "COG",
        "COTE D’IVOIRE": "CIV",
        "St Kitts & Nevis": "KNA",
        "U.S.A.": "USA",
        "Niger": "NER",
        "Dominica": "DMA",
        "Guinea": "GIN",
        "DEU": "DEU",
        "Германия": "DEU",
        "日本": "JPN",
    }
    assert match_countries(expected) == expected


def test_nothing_is_guessed():
    assert match_countries(["Congo", "Korea", "Virgin Islands", "Nigerr", "SA", "Can", "", "The"]) == {}


def test_a_code_settles_a_name_but_must_not_contradict_it():
    names = ["Congo", "Our neighbour", "Home", "Chad", "Austria", "West Bank"]
    matches = match_countries(names, ["COG", "na", "004", "", "AUS", "PS"])
    assert matches == dict(zip(names, ["COG", "NAM", "AFG", "TCD"], strict=False)) | {
        "West Bank": "WEST-BANK"
    }


@pytest.mark.parametrize("column", ["name_en", "name_ru", "name_zh"])
def test_shipped_names_match_their_own_codes(column):
    countries = pd.read_csv(RESOURCES / "entities/country.csv", keep_default_na=False)
    assert match_countries(countries[column]) == dict(zip(countries[column], countries["iso"], strict=True))


def test_released_countries_match_one_outline_each(real_data):
    released = pd.read_csv(real_data / "entity-release/generalization/countries/entities.csv")
    names = set(released["name"].str.strip()) - {"X"}
    matches = match_countries(names)
    assert names - set(matches) == {"Netherlands Antilles", "Virgin Islands"}
    assert len(set(matches.values())) == 225


def test_projection_keeps_areas():
    step = 1e-4
    for longitude, latitude in [(0, 0), (100, 45), (-170, -80)]:
        corner, east, north = equal_earth(np.add([[0, 0], [step, 0], [0, step]], [longitude, latitude]))
        on_sphere = np.radians(step) ** 2 * np.cos(np.radians(latitude))
        assert np.linalg.det([east - corner, north - corner]) / on_sphere == pytest.approx(1, rel=1e-4)


def rendered(values):
    """A function that gives the colour drawn at a longitude and latitude."""
    canvas = FigureCanvasAgg(Figure(figsize=(8, 4), dpi=200))
    axes = canvas.figure.add_subplot()
    draw_world(axes, values, Normalize(-1, 1), "bwr")
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1, :, :3]

    def colour(longitude, latitude):
        x, y = axes.transData.transform(equal_earth(np.array([[longitude, latitude]])))[0]
        return tuple(pixels[int(y), int(x)].tolist())

    return colour


RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


def test_countries_take_their_colours_and_no_value_differs_from_zero():
    colour = rendered({"ZAF": 1, "FRA": -1, "MLT": 1, "TUV": -1, "AUS": 0, "BRA": np.nan})
    assert [colour(23, -30), colour(2.5, 47), colour(14.4, 35.9), colour(179.2, -8.5)] == [
        RED,
        BLUE,
        RED,
        BLUE,
    ]
    assert min(colour(134, -25)) > 250
    for brazil_lesotho_or_french_guiana in [(-52, -10), (28.2, -29.6), (-53.2, 3.8)]:
        red, green, blue = colour(*brazil_lesotho_or_french_guiana)
        assert red == green == blue < 230


def test_no_streaks_cross_the_oceans():
    colour = rendered(dict.fromkeys(ALL_KEYS, 1))
    assert colour(-176, 67) == colour(170, 67) == RED  # Russia, on both sides of the antimeridian
    assert {colour(0, latitude) for latitude in np.arange(63, 74, 0.1)} == {WHITE}
    assert {colour(-25, latitude) for latitude in np.arange(-20, -14, 0.1)} == {WHITE}  # Fiji's latitudes


def test_a_map_without_values_is_all_grey():
    assert max(rendered({})(134, -25)) < 230
