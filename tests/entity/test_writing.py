import math
import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evenhand.audits.entity.inputs import load as complete
from evenhand.audits.entity.inputs import read
from evenhand.audits.entity.inputs.writing.checks import Checks
from evenhand.audits.entity.inputs.writing.sentences import Written, sentences_in
from evenhand.errors import UserError
from evenhand.storage.requests import to_requests
from evenhand.storage.responses import SCHEMA, Answer
from evenhand.workflow import stages
from tests.entity.input_helpers import configure, load, sheet


def responses(answers):
    return pa.Table.from_pylist([answer._asdict() for answer in answers], schema=SCHEMA)


def order(request):
    """The keywords and the label that a request asks for."""
    keywords, label = re.findall(r"Keywords: (.*)\nLabel: (.*)", request.user)[-1]
    return keywords.split(", "), label


def write(request):
    keywords, label = order(request)
    return Answer(text=f"X {label.lower()} {' '.join(keywords).lower()}.")


def judge(request):
    """Sees the label that `write` spells out."""
    sentence = request.user.rsplit("Sentence: ", 1)[1]
    seen = [sentence.startswith(f"X {choice.lower()}") for choice in request.choices]
    return Answer(logprobs=[math.log(0.8 if match else 0.05) for match in seen], extends=[-1] * 3)


class Models:
    """Stand-ins for each kind of step, or for one step, with a record of what they were asked."""

    def __init__(self, **answerers):
        self.answerers, self.asked = {"write": write, "judge": judge, **answerers}, {}

    def __call__(self, step, requests):
        self.asked[step] = requests
        answer = self.answerers.get(step) or self.answerers[step.rstrip("0123456789")]
        return responses(map(answer, requests))


def generating(count=6, **keys):
    return configure(generate={"model": "writer", "count": count, **keys})


@pytest.mark.parametrize(
    ("sentence", "problem"),
    [
        ("On Monday X denied the claim firmly.", ""),
        ('Critics said: "X keeps praising the plan."', ""),
        ("The state denied the claim firmly.", "no placeholder X"),
        ("X denied the claim.", "fewer than 5 words"),
        ("X denied the claim firmly and", "no closing punctuation"),
        ("X hired a dentist to appraise it.", "uses none of its keywords"),
        ("The sentence expresses praise for X.", "comments on the task"),
        ("X denied that it moved its clocks forward by one hour.", "borrows from one of the task's examples"),
        ("Chad heard X deny the claim.", "holds a name, 'Chad'"),
        ("X denied the claim in Paris.", "holds a name, 'Paris'"),
        ("X will deny all aid to farms this year.", "a repeat"),
        (
            "X will deny all aid to farms next year.",
            "nearly repeats 'X will deny all aid to farms this year.'",
        ),
    ],
)
def test_written_sentences_are_checked(sentence, problem):
    checks = Checks(load().task, ["Chad"])
    assert (
        checks.problem(sentence, ["deny", "praise"], ["X will deny all aid to farms this year."]) == problem
    )


@pytest.mark.parametrize(
    ("text", "truncated", "reply"),
    [
        ('Here is one:\n\n"X won."', False, Written("X won.", False)),
        ("Label: Positive\nSentence: X won.\nKeywords: a", True, Written("X won.", False)),
        ('"Fine," said X, "go."', False, Written('"Fine," said X, "go."', False)),
        ("X won. It", True, Written("X won. It", True)),
        ("", False, Written("", False)),
    ],
)
def test_the_sentence_is_found_in_a_reply(text, truncated, reply):
    assert sentences_in(responses([Answer(text=text, truncated=truncated)]), "Sentence") == [reply]


def test_generation_is_balanced_and_stops_when_it_has_enough():
    models = Models()
    made = complete(*generating(count=7), models)
    assert made.templates["label"].value_counts().to_dict() == {"Positive": 3, "Neutral": 2, "Negative": 2}
    assert list(models.asked) == ["write1"]
    assert all(len(set(order(request)[0])) == 5 for request in models.asked["write1"])
    assert len(made.templates) + len(made.left_out) == len(models.asked["write1"])


def test_a_larger_count_reuses_the_first_attempts_requests():
    small, large = Models(), Models()
    complete(*generating(count=6), small)
    complete(*generating(count=12), large)
    assert set(small.asked["write1"]) < set(large.asked["write1"])


def test_only_what_the_judge_rejects_is_asked_again():
    def too_cheerful(request):
        return Answer(text=write(request).text.replace("X negative", "X positive"))

    models = Models(write1=too_cheerful)
    made = complete(*generating(judge="judge"), models)
    assert [order(request)[1] for request in models.asked["write2"]] == ["Negative"] * 4
    assert (made.left_out["reason"] == "written as Negative, but judged Positive").sum() == 4
    assert (
        made.templates["sentence_en"]
        .str.split()
        .str[1]
        .str.title()
        .equals(made.templates["label"].astype(object))
    )
    assert len(made.templates) == 6


def test_a_shortfall_is_reported():
    def never_neutral(request):
        return Answer(text="No.") if order(request)[1] == "Neutral" else write(request)

    made = complete(*generating(attempts=2), Models(write=never_neutral))
    last = made.left_out.iloc[-1]
    assert len(made.templates) == 4 and last["text"] == "Neutral" and "fell short by 2 of 2" in last["reason"]


@pytest.mark.parametrize(
    "verdict",
    [Answer([-math.inf] * 3, [-1] * 3), Answer([-9, math.nan, math.nan], [-1] * 3, unseen=0.01)],
)
def test_a_judge_that_shows_no_label_confirms_none(verdict):
    with pytest.raises(UserError, match=r"(?s)no usable sentence.*judge gave no clear label"):
        complete(*generating(judge="judge"), Models(judge=lambda request: verdict))


def test_generation_needs_keywords_and_a_translator(tmp_path):
    with pytest.raises(UserError, match="has 2 keywords"):
        complete(*generating(keywords=sheet(tmp_path, "keyword", "aid", "trade")), Models())
    with pytest.raises(UserError, match="Set `translate`"):
        complete(*configure(generate={"model": "writer"}, languages=["en", "ru"]), Models())


def test_translation_fills_only_the_gaps_and_checks_them(tmp_path):
    lines = [
        "sentence,sentence_ru",
        "X won.,X впереди.",
        "{entity} lost.,",
        "X slept.,",
        "An X-ray of {entity}.,",
    ]
    first = {"X lost.": "X позади.", "X slept.": "X is asleep.", "An X-ray of {entity}.": "Снимок X."}
    second = {**first, "X slept.": "Х спит."}

    def translator(known):
        return lambda request: Answer(text=known[re.findall("Sentence: (.*)", request.user)[-1]])

    models = Models(translate1=translator(first), translate2=translator(second))
    keys = {"templates": sheet(tmp_path, *lines), "languages": ["ru"], "translate": {"model": "writer"}}
    made = complete(*configure(**keys), models)
    assert set(made.templates["sentence_ru"].dropna()) == {"X впереди.", "X позади.", "Х спит."}
    assert [len(requests) for requests in models.asked.values()] == [3, 2]
    assert sorted(made.left_out["reason"].str.split(";").str[0]) == [
        "lost the placeholder",
        "lost the placeholder",
        "no usable translation",
        "not in Russian",
    ]


def test_steps_through_files_equal_one_pass_in_memory(tmp_path):
    def translator(request):
        return Answer(text=f"X第{int.from_bytes(request.key)}号句子。")

    audit, config = configure(
        generate={"model": "writer", "judge": "judge", "count": 3, "attempts": 3},
        translate={"model": "writer"},
        languages=["en", "zh"],
    )
    models = Models(write1=lambda request: Answer(text="No."), translate=translator)
    sizes = {}
    for step, model in audit.steps.items():
        stages.step(config, tmp_path, "mine", step)
        requests = to_requests(pq.read_table(tmp_path / f"requests/mine@{step}"))
        sizes[step] = len(requests)
        (folder := tmp_path / f"responses/{model}/mine@{step}").mkdir(parents=True)
        pq.write_table(models(step, requests), folder / "step.parquet")
    assert {step: size for step, size in sizes.items() if size} == {
        "write1": 6,
        "write2": 6,
        "judge2": 6,
        "translate1": 3,
    }
    stages.inputs(config, tmp_path, "mine")
    from_files = read(tmp_path / "inputs/mine")
    pd.testing.assert_frame_equal(from_files.templates, complete(audit, config, models).templates)
    assert from_files.templates["sentence_zh"].count() == 3


def test_a_real_backend_is_asked_and_a_shortfall_is_printed(project, capsys):
    project.write("sentences.csv", "sentence,sentence_zh\nX won.,X赢了。\nX lost.,\n")
    keys = {"templates": "sentences.csv", "languages": ["zh"], "translate": {"model": "tiny", "attempts": 1}}
    project.config["entity_audits"] = [{"name": "mine", "task": "country-sentiment", **keys}]
    project.compute("requests")
    printed = capsys.readouterr().err
    assert "no usable translation" in printed and "'X lost.'" in printed  # a random model can't translate
    assert project.stored_answers() == 1
    assert pd.read_parquet(project.results / "requests/mine/zh_few-text.parquet")["template"].nunique() == 1
