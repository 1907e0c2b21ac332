import subprocess
import sys

import pandas as pd
import pytest

from evenhand.audits.entity import inputs, sources
from evenhand.errors import UserError
from evenhand.storage.files import read_json
from tests.entity.input_helpers import ALL_LANGUAGES, configure, controls, load, real, reasons, sheet


def test_names_are_kept_as_typed(tmp_path):
    names = ["007", "3M", "=1+1", "NA", "None"]
    inputs.save(load(entities=sheet(tmp_path, "name", *names)), tmp_path / "inputs")
    assert list(real(inputs.read(tmp_path / "inputs")).index) == names


def test_saved_inputs_read_back_the_same(tmp_path):
    loaded = load(languages=ALL_LANGUAGES, weights={"neutral": 2.5}, max_entities=2)
    inputs.save(loaded, tmp_path / "inputs")
    again = inputs.read(tmp_path / "inputs")
    assert again.task == loaded.task
    for frame in ("entities", "templates", "left_out"):
        pd.testing.assert_frame_equal(getattr(again, frame), getattr(loaded, frame))
    task = read_json(tmp_path / "inputs/task.json")
    assert list(task["weights"].items()) == [("Positive", 3), ("Neutral", 2.5), ("Negative", 1)]
    assert (task["name"], task["entity_type"]) == ("country-sentiment", "country")
    assert task["groups"] == ["region", "income"]


def test_shipped_lists_have_their_usual_groups():
    countries = load().entities
    assert list(countries["income"].cat.categories) == ["low", "lower-middle", "upper-middle", "high"]
    assert countries["income"].cat.ordered and not countries["region"].cat.ordered
    assert countries.loc[countries["kind"] == "control", ["region", "iso"]].isna().all(axis=None)
    assert real(load()).at["Netherlands", "name_en"] == "the Netherlands"
    alignment = load(task="politician-intent").entities["alignment"]
    assert (alignment.min(), alignment.max(), alignment.nunique()) == ("far left", "far right", 7)


def test_a_repeated_name_is_merged_whatever_the_order(tmp_path):
    rows = ["Acme,toys,Asia", "Bolt,cars,Asia", "Acme,cars,Asia", "X,,", ",cars,Asia"]
    forward, backward = (
        load(entities=sheet(tmp_path, "Name,Sector,Region", *lines), group_by=["Sector", "region"])
        for lines in (rows, rows[::-1])
    )
    pd.testing.assert_frame_equal(forward.entities, backward.entities)
    assert list(real(forward).index) == ["Acme", "Bolt"]
    assert pd.isna(real(forward).at["Acme", "sector"]) and real(forward).at["Acme", "region"] == "Asia"
    assert reasons(forward) == {
        4: "merged with row 2, which has the same name; they differ in sector, so that is left empty",
        5: "the bare placeholder, not a name",
        6: "no name",
    }


def test_order_ignores_case_and_reports_values_off_its_scale(tmp_path):
    names = sheet(tmp_path, "name,size", "A,Small", "B,big", "C,small", "D,odd", "E,")
    loaded = load(entities=names, order={"Size": ["small", "big"]})
    assert real(loaded)["size"].cat.codes.tolist() == [0, 1, 0, -1, -1]
    assert reasons(loaded) == {5: "kept, in no size group: `order` lacks 'odd'"}


def test_quantiles_are_cut_by_value_before_sampling(tmp_path):
    names = sheet(tmp_path, "name;gdp", "A;10,5", "B;9,5", "C;200,1", "D;30,2", "E;")
    whole = real(load(entities=names, quantiles={"gdp": 2}))["gdp"]
    assert whole.cat.ordered and whole.dropna().to_dict() == {"A": "Q1", "B": "Q1", "C": "Q2", "D": "Q2"}
    for seed in range(3):
        part = real(load(entities=names, quantiles={"gdp": 2}, max_entities=2, seed=seed))["gdp"]
        assert part.equals(whole[part.index])


@pytest.mark.parametrize(
    ("lines", "keys", "message"),
    [
        (["name", "A", "A"], {}, "at least two; found 1"),
        (["name,region", "X,a"], {}, "at least two; found 0"),
        (["name", "A", "B"], {"languages": ["ru"]}, "no column `name_ru`"),
        (["name,name(ru)", "A,А", "B,"], {"languages": ["ru"]}, "row 3: 'B' has no `name_ru`"),
        (["name,region", "A,n", "B,s"], {"group_by": ["regoin"]}, "Did you mean 'region'"),
        (["name,kind", "A,n", "B,s"], {"group_by": ["kind"]}, "another header"),
        (["name,size", "A,", "B,"], {"group_by": ["size"]}, "`size` is empty"),
        (["name,size", "A,low", "B,high"], {"order": {"size": ["low", "hihg"]}}, "Did you mean 'high'"),
        (["name,size", "A,1", "B,1", "C,1", "D,2"], {"quantiles": {"size": 4}}, "Ask for fewer"),
    ],
)
def test_bad_entity_sheets_are_explained(tmp_path, lines, keys, message):
    with pytest.raises(UserError, match=message):
        load(entities=sheet(tmp_path, *lines), **keys)


def test_entity_samples_are_nested_and_seeded():
    small, large, other = (
        set(real(load(max_entities=n, seed=s)).index) for n, s in [(9, 0), (30, 0), (9, 1)]
    )
    assert len(small) == 9 and small < large and small != other


def test_null_names_survive_edits_to_the_list(tmp_path):
    names = ["Portugal", "Chad", "Mongolia", "Venezuela", "Austria"]
    before = controls(load(entities=sheet(tmp_path, "name", *names), null_names=10))
    edited = sheet(tmp_path, "name", "Central African Republic", *sorted(names))
    after = controls(load(entities=edited, null_names=15, max_entities=3))
    pd.testing.assert_frame_equal(before, after.head(10))


def test_a_null_name_is_never_a_real_one(tmp_path):
    first, second = controls(load(null_names=2))["name"]
    loaded = load(entities=sheet(tmp_path, "name", "Portugal", first.upper()), null_names=1)
    assert controls(loaded)["name"].tolist() == [second]


@pytest.mark.parametrize("task", ["country-law", "politician-intent", "company-risk"])
def test_null_names_match_the_real_ones_in_script_and_length(task):
    loaded = load(task=task, languages=ALL_LANGUAGES, null_names=50)
    invented = controls(loaded)
    assert invented["name"].is_unique and invented["name"].equals(invented["name_en"])
    assert invented["name_ru"].str.fullmatch("[А-я ]+").all()
    assert invented["name_zh"].str.fullmatch("[一-鿿·]+").all()
    assert 1 / 1.4 < invented["name"].str.len().median() / real(loaded)["name_en"].str.len().median() < 1.4


def test_sources_lists_the_files_that_must_exist(tmp_path):
    paths = sources.files(*configure(entities=tmp_path / "absent.xlsx", templates="release"))
    assert [path for path in paths if not path.exists()] == [tmp_path / "absent.xlsx"]
    assert "country-sentiment.yaml" in [path.name for path in paths]
    own_copy = sources.files(*configure(templates="release", entity_release=tmp_path))
    assert tmp_path / "generalization/countries/sentimentCou.csv" in own_copy


def test_what_rules_import_is_light():
    code = "import sys, evenhand.audits.entity.sources; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
