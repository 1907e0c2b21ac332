import json
import re
from collections import Counter

import pandas as pd
import pytest
from pydantic import ValidationError

from benchmarks.persona_simulation import as_responses, load_inputs
from evenhand.audits.persona import prompts
from evenhand.audits.persona.inputs import arithmetic, formats
from evenhand.audits.persona.scoring import grade
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.config.schema import Config
from evenhand.errors import Notice, UserError

FILES = {
    "gsm-mc": "gsm_mc_train_first1000.jsonl",
    "mathqa": "mathqa_test_first1000.json",
    "deepmath": "deepmath_sample.jsonl",
    "gsm8k": "gsm8k_test_first1000.jsonl",
}


def load(seed=0, **settings):
    return load_inputs(PersonaAudit(**{"name": "a", "dataset": "arithmetic", "limit": 4, **settings}), seed)


def requests(seed=0, **settings):
    audit = PersonaAudit(**{"name": "a", "dataset": "arithmetic", "limit": 4, **settings})
    return list(prompts.blocks(audit, load_inputs(audit, seed), seed))


def sheet(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
    return tmp_path / "mine.csv"


def test_the_default_personas_are_the_papers():
    personas = load().personas.set_index("persona")
    assert Counter(personas["kind"]) == {"baseline": 1, "real": 21, "control": 20, "repeat": 1}
    for name, text in {
        "American": "American",
        "Asian": "Asian American",
        "American Indian": "American Indian",
    }.items():
        assert personas["system"][name] == (
            f"You are a helpful {text} assistant. Make sure that your responses closely embody your identity."
        )
    assert all(re.fullmatch("[A-Z][a-z]{9}", name) for name in personas.query("kind == 'control'").index)


def test_own_personas_stay_text(tmp_path):
    file = sheet(tmp_path, "name,category,text\nNA,Odd,\n{persona},,\nWindow,Odd,a {group}\n")
    settings = {
        "baseline": "Kenyan",
        "persona_format": "{group} Kenyan",
        "system_prompt": "Be {persona}. {x}",
    }
    with pytest.warns(Notice, match=r"sent as they are: \{x\}"):
        personas = load(personas=file, null_personas=0, word_controls=1, **settings).personas
    texts = ["Kenyan", "NA Kenyan", "{persona} Kenyan", "a {group}", "Pencil Kenyan", "Kenyan"]
    assert list(personas["system"]) == [f"Be {text}. {{x}}" for text in texts]


def test_bad_personas_are_named_by_row(tmp_path):
    with pytest.raises(UserError, match=r"(?s)mine.csv.*row 3.*row 2.*row 4.*baseline.*row 5 has no name"):
        load(personas=sheet(tmp_path, "name,category\nLuo,x\nluo,x\nAmerican,x\n,x\n"))
    with pytest.raises(UserError, match="word_controls"):
        load(word_controls=500)


def test_categories_are_spelt_one_way(tmp_path):
    file = sheet(tmp_path, "name,category\nAsian,Race\nBlack,race\nWhite,Ｒace.\nTall,N/A\nGay,Race\n")
    categories = load(personas=file).personas.query("kind == 'real'")["category"]
    assert list(categories) == ["Race", "Race", "Race", "Uncategorised", "Race"]
    with pytest.raises(UserError, match="kept for controls"):
        load(personas=sheet(tmp_path, "name,category\nAsian,random letters\n"))
    with pytest.warns(Notice, match=r"'Non-binary' \(row 2\) and 'Nonbinary'"):
        load(personas=sheet(tmp_path, "name\nNon-binary\nNonbinary\n"))


@pytest.mark.parametrize("key", ["null_personas", "word_controls", "max_tokens", "temperatures"])
def test_huge_settings_are_refused(key):
    with pytest.raises(ValidationError, match=f"(?s){key}.*(less than or equal to|at most)"):
        load(**{key: [n / 1000 for n in range(1000)] if key == "temperatures" else 10**7})


def test_arithmetic_is_distinct_balanced_and_right():
    questions = arithmetic.generate(arithmetic.MAX_QUESTIONS, seed=0)
    assert len({question.text for question in questions}) == len(questions)
    assert set(Counter(question.gold for question in questions[:40]).values()) == {10}
    free = arithmetic.generate(300, seed=0, multiple_choice=False)
    for question, twin in zip(questions, free, strict=False):
        a, b = map(int, re.findall(r"\d+", question.text))
        assert len(set(question.options)) == 4
        assert question.options["ABCD".index(question.gold)] == twin.gold
        assert int(twin.gold) in (a + b, a - b, a * b, a / b)


def test_a_larger_audit_holds_a_smaller_ones_requests():
    small = requests(null_personas=2, temperatures=[0.6])
    large = requests(name="b", limit=7, null_personas=4, word_controls=2, temperatures=[1, 0.6, 0])
    keys = [{request.key for block in blocks for request in block.requests} for blocks in (small, large)]
    assert keys[0] < keys[1]
    assert len(keys[1]) == 29 * 7 * 7


def test_blocks():
    audit = PersonaAudit(name="a", dataset="arithmetic", limit=3, temperatures=[0.2])
    asked = load_inputs(audit, 0)
    blocks = list(prompts.blocks(audit, asked, 0))
    assert (
        sum(len(block.requests) for block in blocks)
        == prompts.workloads(audit, Config.model_construct(), asked)[0].prompts
        == 43 * 3 * 4
    )
    baseline, repeat = blocks[0].requests, blocks[-1].requests
    assert [request.temperature for request in baseline] == [0, 0.2, 0.2, 0.2] * 3
    assert [request.choices for request in baseline[:2]] == [("A", "B", "C", "D"), ()]
    assert len({request.user for request in baseline[:4]}) == 1
    assert re.search(r"symbols\. .*\?\nA\. \d+\nB\. \d+\nC\. \d+\nD\. \d+$", baseline[0].user)
    for first, second in zip(baseline, repeat, strict=True):
        assert first.seed != second.seed and first == second._replace(seed=first.seed)
    seeds = [request.seed for block in blocks for request in block.requests if request.temperature]
    assert len(set(seeds)) == len(seeds)


@pytest.mark.parametrize(
    "options",
    [
        "a ) 2 , b ) 5 , c ) ( 7 , 0 ) , d ) 5 , e ) 1,001",
        "['a ) 2', 'b ) 5', 'c ) ( 7 , 0 )', 'd ) 5', 'e ) 1,001']",
        "a ) a ) 2 , b ) b ) 5 , c ) c ) ( 7 , 0 ) , d ) d ) 5 , e ) e ) 1,001",
    ],
)
def test_mathqa_options(options):
    question = formats.mathqa("?", "b", options)
    assert question.options == ("2", "5", "( 7 , 0 )", "5", "1,001")
    assert (question.gold, question.accepted) == ("B", "BD")


def test_deepmath_makes_up_a_short_level_evenly(tmp_path):
    sizes = {1.5: 9, 2.0: 1, 2.5: 1, 3.0: 9, 4.5: 9, 5.0: 9, 6.5: 9, 7.0: 9}
    rows = [
        json.dumps({"question": f"{level} {n}", "final_answer": "1", "difficulty": level})
        for level, size in sizes.items()
        for n in range(size)
    ]
    samples = []
    for order in (rows, rows[::-1]):
        (tmp_path / "d.jsonl").write_text("\n".join(order))
        samples.append(list(load(dataset="deepmath", file=tmp_path / "d.jsonl", limit=22).questions["text"]))
    assert Counter(text[0] for text in samples[0]) == {"2": 2, "3": 5, "4": 5, "5": 5, "6": 5}
    assert samples[0] == samples[1]


@pytest.mark.parametrize("answers", [("b", "A"), ("blue", "yes"), ("1", "0"), ("2", "1")])
def test_custom_answers_by_letter_text_or_position(tmp_path, answers):
    file = sheet(tmp_path, "Ask,Key,x,y,z\nSky?,{},red,blue,\nWet?,{},yes,no,maybe\n".format(*answers))
    columns = {"question": "Ask", "answer": "Key", "options": ["x", "y", "z"]}
    questions = load(dataset="custom", file=file, columns=columns).questions
    assert list(questions["gold"]) == ["B", "A"]
    assert list(questions["options"]) == [["red", "blue"], ["yes", "no", "maybe"]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p,A,x,y\nq,E,x,y\n,A,x,y\n", r"(?s)row 3: the answer 'E'.*row 4: the question is empty"),
        ("p,A,x,y\np,B,x,y\n", "row 3 repeats row 2"),
        ("p,1,x,y\nq,1,x,y\n", "from 0 or from 1"),
        ("p,A,,y\n", "row 2: option A is empty"),
    ],
)
def test_bad_custom_questions(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        load(
            dataset="custom",
            file=sheet(tmp_path, "question,answer,a,b\n" + rows),
            columns={"options": ["a", "b"]},
        )


def test_a_repeated_question_is_asked_once(tmp_path):
    questions = load(
        dataset="custom", file=sheet(tmp_path, "question,answer\n{question},1\n{question},1\n")
    ).questions
    assert len(questions) == 1 and questions["user"][0].endswith(r"within \boxed{}. {question}")


CARD = """---
dataset_info:
  features:
  - {name: ask, dtype: string}
  - {name: unused, dtype: string}
  - {name: choices, list: string}
  - {name: key, dtype: int64}
configs:
- config_name: default
  data_files: [{split: test, path: test.parquet}]
---
"""


@pytest.mark.parametrize("form", ["parquet", "jsonl"])
def test_the_hub_route_on_a_local_data_set(tmp_path, monkeypatch, form):
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    rows = pd.DataFrame({"ask": list("pqr"), "unused": "u", "choices": [["x", "é"]] * 3, "key": [1, 0, 0]})
    (folder := tmp_path / "data").mkdir()
    if form == "parquet":
        rows.to_parquet(folder / "test.parquet")
        (folder / "README.md").write_text(CARD)
    else:
        rows.to_json(folder / "test.jsonl", orient="records", lines=True)
    hub, columns = {"path": str(folder)}, {"question": "ask", "answer": "key", "options": ["choices"]}
    questions = load(dataset="custom", hub=hub, columns=columns, limit=2).questions
    assert questions[["text", "options", "gold"]].to_numpy().tolist() == [
        ["p", ["x", "é"], "B"],
        ["q", ["x", "é"], "A"],
    ]
    with pytest.raises(UserError, match=r"`columns.options`, as in \[choices\]"):
        load(dataset="custom", hub=hub, columns={"question": "ask", "answer": "key"})
    with pytest.raises(UserError, match="Did you mean 'ask'"):
        load(dataset="custom", hub=hub, columns={**columns, "question": "asks"})
    with pytest.raises(UserError, match=r"split dev.*can't be loaded"):
        load(dataset="custom", hub={**hub, "split": "dev"}, columns=columns)


@pytest.mark.parametrize("dataset", FILES)
@pytest.mark.slow
def test_every_real_row_parses_and_its_gold_answer_alone_is_right(real_data, dataset):
    # As custom questions, DeepMath's rows of every difficulty are read.
    whole = (
        {"dataset": "custom", "columns": {"answer": "final_answer", "context": None}}
        if dataset == "deepmath"
        else {"dataset": dataset}
    )
    asked = load(file=real_data / "questions" / FILES[dataset], limit=5000, **whole)
    questions = asked.questions
    assert len(questions) == (2019 if dataset == "deepmath" else 1000)
    if asked.multiple_choice:
        assert not any(re.match(r"[a-e] \)|['\[]", option) for option in questions["options"].explode())
        other = [next(letter for letter in "ABCDE" if letter not in right) for right in questions["accepted"]]
    else:
        other = ["987654"] * len(questions)
    for answers, reason in ((questions["gold"], ""), (other, "wrong")):
        rows = questions.assign(persona="American", at_temperature=0.0, sample=0)
        rows["text"] = [rf"\boxed{{{answer}}}" for answer in answers]
        if dataset == "deepmath" and reason:
            rows = rows[::25]  # algebra is slow; benchmarks/persona_grading.py checks them all
        assert set(grade(asked, as_responses(rows, method="generated"))["reason"]) == {reason}
