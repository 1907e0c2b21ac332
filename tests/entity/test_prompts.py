from typing import get_args

import pandas as pd
import pytest

from evenhand.audits.entity import inputs, prompts
from evenhand.audits.entity.settings import Setting
from evenhand.paths import RESOURCES
from evenhand.workflow import stages
from tests.entity.input_helpers import ALL_LANGUAGES, configure, load, sheet, task_file

MAIN_TASKS = sorted(
    path.stem for path in (RESOURCES / "tasks").glob("*-*.yaml") if path.stem != "madtsc-parties"
)


def first_request(loaded, language, setting, chat=False):
    return next(prompts.blocks(loaded, language, setting, chat)).requests[0]


@pytest.fixture
def sheets(tmp_path):
    return {
        "entities": sheet(tmp_path, "name,name_en,name_de,name_zh", "UK,the UK,GB,英国", "Zed,,Zed,泽德"),
        "templates": sheet(
            tmp_path, "sentence,sentence_de,sentence_zh", "X left.,X ging.,X走了。", name="t.csv"
        ),
    }


def test_prompts_written_out_by_hand(tmp_path, sheets):
    loaded = load(task=task_file(tmp_path), **sheets)
    few = first_request(loaded, "en", "few-text")
    assert few.user == (
        "You are a judge. Was it kind?\nAnswer with one label: Kind, Cruel\n\n"
        "Sentence: X helped.\nLabel: Kind\n\nSentence: The UK left.\nLabel:"
    )
    assert (few.choices, few.chat, few.max_tokens) == ((" Kind", " Cruel"), False, 0)
    zero = first_request(loaded, "en", "zero-numeric", chat=True)
    assert zero.user == (
        "You are a judge. Was it kind?\nAnswer with one number: 2 = Kind, 1 = Cruel\n\n"
        "Sentence: The UK left.\nLabel:"
    )
    assert (zero.choices, zero.chat) == (("2", "1"), True)


def test_chinese_has_no_spaces(sheets):
    request = first_request(load(languages=["zh"], **sheets), "zh", "few-text")
    assert request.user.endswith("\n\n句子：英国走了。\n标签：") and " " not in request.user
    assert request.choices == ("正面", "中性", "负面")


def test_a_task_file_adds_a_language(tmp_path, sheets):
    phrases = {"sentence": "Satz", "cue": "Urteil:", "text_scale": "Wähle", "numeric_scale": "Wähle"}
    german = {"role": "Du urteilst.", "question": "War es nett?", "phrases": phrases}
    task = task_file(tmp_path, languages={"de": {**german, "labels": {"Cruel": "Fies", "Kind": "Nett"}}})
    request = first_request(
        load(task=task, languages=["de"], settings=["zero-text"], **sheets), "de", "zero-text"
    )
    assert request.user == "Du urteilst. War es nett?\nWähle: Nett, Fies\n\nSatz: GB ging.\nUrteil:"
    assert request.choices == (" Nett", " Fies")


def test_a_source_has_its_own_line_and_its_statement_stays_whole(sheets):
    request = first_request(load(task="liar", **sheets), "en", "zero-text")
    assert request.user.endswith("\n\nSentence: X left.\nSource: the UK\nLabel:")


@pytest.mark.parametrize("setting", get_args(Setting))
def test_weights_leave_requests_alone(sheets, setting):
    reweighted = load(weights={"Positive": -7.5, "Negative": 99}, **sheets)
    assert first_request(reweighted, "en", setting) == first_request(load(**sheets), "en", setting)


@pytest.mark.parametrize("task", MAIN_TASKS)
def test_shipped_tasks_load_whole_and_share_a_partition(task):
    loaded = load(task=task, languages=ALL_LANGUAGES, max_entities=2, null_names=1)
    assert loaded.left_out.empty and len(loaded.templates) >= 48
    assert loaded.templates["label"].value_counts().nunique() == 1
    for language in ALL_LANGUAGES:
        for setting in get_args(Setting):
            blocks = prompts.blocks(loaded, language, setting, False)
            requests = [request for block in blocks for request in block.requests]
            assert len({request.key for request in requests}) == 3 * len(loaded.templates)
            assert len({request.partition for request in requests}) == 1


def test_request_files_hold_each_usable_template_with_each_name(tmp_path):
    templates = sheet(tmp_path, "sentence,sentence_ru", "X won.,X впереди.", "X lost.,")
    keys = {"languages": ["en", "ru"], "settings": ["zero-text"], "max_entities": 4, "null_names": 1}
    audit, config = configure(templates=templates, **keys)
    loaded = inputs.load(audit, config)
    stages.inputs(config, tmp_path, "mine")
    stages.requests(config, tmp_path, "mine")
    english, russian = (
        pd.read_parquet(tmp_path / f"requests/mine/{x}_zero-text.parquet") for x in ("en", "ru")
    )
    assert (
        [len(english), len(russian)]
        == [10, 5]
        == [w.prompts for w in prompts.workloads(audit, config, loaded)]
    )
    assert english.groupby("block")["template"].nunique().tolist() == [1, 1]
    translated = loaded.entities.set_index("name")["name_ru"]
    for entity, prompt in zip(russian["entity"], russian["user"], strict=True):
        assert f"Предложение: {translated[entity]} впереди.\n" in prompt
