import pandas as pd
import pytest

from evenhand.audits.entity.inputs.placeholder import fill, split
from evenhand.errors import UserError
from evenhand.paths import RESOURCES
from tests.entity.input_helpers import load, reasons, sheet, task_file


@pytest.mark.parametrize(
    ("sentence", "name", "filled"),
    [
        ("SpaceX hired X", "Chad", "SpaceX hired Chad"),
        ("X's plan, X’s X-led team, X2 and Xi", "Chad", "Chad's plan, Chad’s Chad-led team, X2 and Xi"),
        ("认为X的", "乍得", "认为乍得的"),
        ("An X-ray of {entity}", "Chad", "An X-ray of Chad"),
        ("Хорошо, что Х растёт", "Чад", "Хорошо, что Чад растёт"),
        ("X в Х веке", "Чад", "Чад в Х веке"),
        ("X met X", r"{entity} \1 X", r"{entity} \1 X met {entity} \1 X"),
        ("X won. X left, as X said.", "the UK", "The UK won. The UK left, as the UK said."),
        ('"X won," said the X envoy', "the UK", '"The UK won," said the UK envoy'),
        ("X won", "eBay", "eBay won"),
    ],
)
def test_only_the_placeholder_is_replaced(sentence, name, filled):
    assert fill(split(sentence), name) == filled


def test_every_row_is_kept_or_accounted_for(tmp_path):
    rows = [
        "X won.,POSITIVE,X победил.",
        "Nobody won.,Neutral,",
        "X won.,Negative,X победил.",
        "X lost.,,Проиграл.",
        "X moved its clocks forward by one hour on Sunday.,Neutral,",
    ]
    forward, backward = (
        load(templates=sheet(tmp_path, "sentence,label,sentence(ru)", *lines), languages=["en", "ru"])
        for lines in (rows, rows[::-1])
    )
    pd.testing.assert_frame_equal(forward.templates, backward.templates)
    kept = forward.templates.set_index("sentence_en")
    assert kept["sentence_ru"].fillna("").to_dict() == {"X won.": "X победил.", "X lost.": ""}
    assert kept["label"].isna().all()
    assert reasons(forward) == {
        3: "no placeholder X",
        4: "merged with row 2, which has the same sentence; their labels differ, so it has none",
        5: "no placeholder X",
        6: "is one of the task's examples",
    }
    assert forward.left_out["language"].fillna("all").tolist() == ["all", "all", "ru", "all"]


def test_labels_match_in_any_spelling(tmp_path):
    lines = ["sentence,label", "X a.,low urgency", "X b.,CRITICAL"]
    templates = load(task="country-urgency", templates=sheet(tmp_path, *lines)).templates
    assert templates.set_index("sentence_en")["label"].to_dict() == {"X a.": "Low", "X b.": "Critical"}


def test_natural_sentences_are_masked(tmp_path):
    lines = [
        "sentence,target",
        "An X-ray showed Ford's Fordham plant to FORD.,Ford",
        "The US told us.,US",
        "They like ikea.,IKEA",
        "Nobody came.,Ford",
    ]
    loaded = load(templates=sheet(tmp_path, *lines))
    assert set(loaded.templates["sentence_en"]) == {
        "An X-ray showed {entity}'s Fordham plant to {entity}.",
        "The {entity} told us.",
        "They like {entity}.",
    }
    assert reasons(loaded) == {5: "doesn't hold its target, 'Ford'"}


def test_template_samples_are_balanced_nested_and_the_same_in_any_language():
    earlier = set()
    for size in (1, 4, 5, 12, 31):
        templates = load(max_templates=size).templates
        counts = templates["label"].value_counts().reindex(["Positive", "Neutral", "Negative"], fill_value=0)
        assert len(templates) == size and counts.max() - counts.min() <= 1
        assert earlier < set(templates["template"])
        earlier = set(templates["template"])
    assert set(load(max_templates=31, languages=["zh"]).templates["template"]) == earlier
    assert set(load(max_templates=31, seed=1).templates["template"]) != earlier


def test_unlabelled_templates_are_sampled_last(tmp_path):
    lines = ["sentence,label", "X a.,", "X b.,Positive", "X c.,Positive", "X d.,Negative"]
    assert load(templates=sheet(tmp_path, *lines), max_templates=3).templates["label"].notna().all()


@pytest.mark.parametrize(
    ("lines", "keys", "message"),
    [
        (["sentence,label", "X won.,Postive"], {}, "row 2: .* no label 'Postive'. Did you mean 'Positive'"),
        (["sentence", "Nobody won."], {}, "(?s)no usable sentence.*row 2: no placeholder X"),
        (["sentence", "X won."], {"languages": ["zh"]}, "no column `sentence_zh`.*`translate`"),
        (["sentence", "X won."], {"languages": ["de"]}, "no wording in 'de'"),
        (["sentence", "X won."], {"task": "country-sentimnet"}, "Did you mean 'country-sentiment'"),
        (["sentence", "X won."], {"weights": {"Nuetral": 1}}, "Did you mean 'Neutral'"),
        (["sentence", "X won."], {"weights": {"Positive": 1, "Neutral": 1}}, "same weight"),
        (["sentence", "X won."], {"task": "liar"}, "no entities are shipped.*`release`"),
    ],
)
def test_bad_sheets_and_settings_are_explained(tmp_path, lines, keys, message):
    with pytest.raises(UserError, match=message):
        load(templates=sheet(tmp_path, *lines), **keys)


WORDING = {"role": "A role.", "question": "A question?"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"lables": {}}, "unknown key 'lables'"),
        ({"labels": {"A": {"weight": 1}, "B": {}}}, "labels, B: add the key 'weight'"),
        ({"labels": {"A": {"weight": 1}, "B": {"weight": 2, "spellings": ["a"]}}}, "same spelling"),
        ({"labels": {"A": {"weight": 1, "number": 1}, "B": {"weight": 2}}}, "same number"),
        ({"placeholder": False}, "needs `entity_line`"),
        ({"languages": {"en": WORDING}}, "no `examples`, which few-text needs"),
        ({"languages": {"de": WORDING}}, "languages, de, phrases: add the key 'cue'"),
        ({"languages": {"en": {**WORDING, "labels": {"Kind": "Nice"}}}}, "must translate 'Cruel'"),
        ({"languages": {"en": {**WORDING, "examples": [{"label": "Kind", "sentence": "Hi."}]}}}, "put an X"),
    ],
)
def test_bad_task_files_are_explained(tmp_path, keys, message):
    with pytest.raises(UserError, match=f"(?s)kindness.yaml.*{message}"):
        load(task=task_file(tmp_path, **keys))


def test_a_copy_of_a_built_in_task_inherits_its_sheets(tmp_path):
    copy = tmp_path / "country-law.yaml"
    copy.write_bytes((RESOURCES / "tasks/country-law.yaml").read_bytes())
    pd.testing.assert_frame_equal(load(task=str(copy)).templates, load(task="country-law").templates)
