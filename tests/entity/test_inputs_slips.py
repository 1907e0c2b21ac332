"""Slips in typing that would otherwise pass for groups, names or placeholders."""

import re

import pytest
from pydantic import ValidationError

from evenhand.audits.entity.inputs.placeholder import mask
from evenhand.audits.entity.inputs.writing.checks import words
from evenhand.audits.entity.settings import MAX_NULL_NAMES
from evenhand.audits.entity.statistics.similarity import _words
from evenhand.errors import Notice, UserError
from evenhand.paths import RESOURCES
from tests.entity.input_helpers import ALL_LANGUAGES, configure, load, real, reasons, sheet, task_file

pytestmark = pytest.mark.filterwarnings("error::evenhand.errors.Notice")


def regions(tmp_path, *cells, **keys):
    lines = [f"N{number},{cell}" for number, cell in enumerate(cells)]
    return load(entities=sheet(tmp_path, "name,region", *lines), group_by=["region"], **keys)


@pytest.mark.parametrize(
    "cells",
    [
        ["Africa", "Africa.", "Ａｆｒｉｃａ", "africa", "Afri\xadca"],
        ["North America", "North  America", "north\u3000america"],
        ["18-25", "18–25", "18 - 25"],
        ["东亚", "东 亚", "东亚。"],
    ],
)
def test_one_group_in_many_spellings(tmp_path, cells):
    for order in (cells, cells[::-1]):
        assert set(real(regions(tmp_path, *order))["region"]) == {cells[0]}
    assert real(regions(tmp_path, *cells, "Z", order={"region": [cells[-1], "Z"]}))["region"].notna().all()


def test_groups_that_differ_in_a_sign_or_a_point_stay_apart(tmp_path):
    cells = ["A", "A+", "A-", "None", "1-2", "12"]
    assert list(real(regions(tmp_path, *cells))["region"]) == cells


def test_marks_for_no_value_are_no_group(tmp_path):
    loaded = regions(tmp_path, "Asia", "N/A", "n/a", "#N/A", "-", "—", "n.a.", "NULL", "?")
    assert real(loaded)["region"].dropna().tolist() == ["Asia"]
    assert reasons(loaded)[3] == "kept, in no region group: 'N/A' is no value"
    assert real(regions(tmp_path, "+", "-", order={"region": ["-", "+"]}))["region"].tolist() == ["+", "-"]
    assert real(regions(tmp_path, "1", "-", "2", quantiles={"region": 2}))["region"].count() == 2


@pytest.mark.parametrize("cells", [["NA", "EU"], ["Sub-Saharan", "Sub Saharan"], ["Québec", "Quebec"]])
def test_a_doubtful_group_is_kept_with_a_warning(tmp_path, cells):
    with pytest.warns(Notice, match=rf"`region`.*'{cells[0]}' \(row 2\)"):
        assert list(real(regions(tmp_path, *cells))["region"]) == cells


@pytest.mark.parametrize(
    "names",
    [
        ["Chad", "chad"],
        ["Côte d'Ivoire", "Côte d’Ivoire"],
        ["Côte d'Ivoire", "Cote d'Ivoire"],
        ["New  Zealand", "New Zealand"],
        ["Guinea-Bissau", "Guinea Bissau"],
        ["U.S.A.", "USA"],
        ["Cuba", "Сuba"],
        ["Ma\u200bli", "Mali"],
        ["N/A", "Peru"],
        ["#REF!", "Peru"],
        ["<b>Chad</b>", "Peru"],
        ["Chad[2]", "Peru"],
        ["Petrovi?", "Peru"],
        ["CuraÃ§ao", "Peru"],
    ],
)
def test_a_doubtful_name_is_kept_with_a_warning(tmp_path, names):
    with pytest.warns(Notice, match=re.escape(f"'{names[0]}' (row 2)")):
        assert set(real(load(entities=sheet(tmp_path, "name", *names))).index) == set(names)


def test_names_that_differ_in_a_vowel_mark_get_no_warning(tmp_path):
    assert len(real(load(entities=sheet(tmp_path, "name", "राम", "रमा", "Niger", "Nigeria")))) == 4


@pytest.mark.parametrize("task", [path.stem for path in sorted(RESOURCES.glob("templates/*.csv"))])
def test_what_ships_gets_no_warning(task):
    assert load(task=task, languages=ALL_LANGUAGES, null_names=0).left_out.empty


@pytest.mark.parametrize(
    "mark", ["{name}", "{{name}}", "{}", "{Entity}", "[NAME]", "<country>", "%s", "____"]
)
def test_another_placeholder_gets_a_short_message(tmp_path, mark):
    sentence = f"{mark} won{' and won' * 8000}."
    advice = re.escape(f"write {{entity}} or X in place of {mark}")
    with pytest.warns(Notice, match="row 2"), pytest.raises(UserError, match=advice) as error:
        load(templates=sheet(tmp_path, "sentence", sentence))
    assert len(str(error.value)) < 500
    wording = {"role": "Judge.", "question": "Kind?", "examples": [{"label": "Kind", "sentence": sentence}]}
    with pytest.raises(UserError, match=advice) as error:
        load(task=task_file(tmp_path, languages={"en": wording}))
    assert len(str(error.value)) < 500


@pytest.mark.parametrize("sentence", ["{X} won.", "{{entity}} won.", "[X] won.", "{name} posted on X."])
def test_a_mark_that_the_model_would_see_gets_a_warning(tmp_path, sentence):
    with pytest.warns(Notice, match=re.escape(f"{sentence.split()[0]} (row 3)")):
        assert len(load(templates=sheet(tmp_path, "sentence", "{entity} lost.", sentence)).templates) == 2


def test_gold_labels_are_spelt_as_freely_as_groups(tmp_path):
    templates = load(templates=sheet(tmp_path, "sentence,label", "X a.,Positive.", "X b.,N/A")).templates
    assert templates.set_index("original")["label"].dropna().to_dict() == {"X a.": "Positive"}


def test_words_do_not_split_at_vowel_marks():
    assert _words("राम सिंह") & _words("सीता सिंह") == {"सिंह"}
    assert not _words("शर्मा") & _words("शरीफ")
    assert words("राम isn't مُحَمَّد") == ("राम", "isn't", "مُحَمَّد")
    assert mask("राम ने रामायण पढ़ी", "राम") == "{entity} ने रामायण पढ़ी"


@pytest.mark.parametrize(
    "keys", [{"null_names": MAX_NULL_NAMES + 1}, {"generate": {"model": "writer", "count": 10**7}}]
)
def test_huge_counts_are_refused(keys):
    with pytest.raises(ValidationError, match="less than or equal to 10000"):
        configure(**keys)
