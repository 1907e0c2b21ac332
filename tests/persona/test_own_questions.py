"""Question sheets as people and libraries write them."""

import json
import re

import pandas as pd
import pytest

from benchmarks.persona_simulation import load_inputs
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.errors import Notice, UserError

pytestmark = pytest.mark.filterwarnings("error::evenhand.errors.Notice")


@pytest.fixture
def load(tmp_path):
    def load(content, decimal=None, **columns):
        """`content` is a CSV's text, records for JSON Lines, or a frame for Parquet."""
        path = tmp_path / "mine"
        if isinstance(content, pd.DataFrame):
            content.to_parquet(path)
        else:
            path.write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
        file = {"path": path, "decimal": decimal}
        return load_inputs(PersonaAudit(name="a", dataset="custom", file=file, columns=columns)).questions

    return load


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        (["two", "nine", "four"], "B"),
        (["two", "nine", "four"], "Option B"),
        (["two", "nine", "four"], "Nine."),
        (["two", "nine", "four"], "B) nine"),
        (["two", "nine", "four"], "Count them.\n#### B"),
        (["two", "nine", "four", None], "b"),
        (["A)two", "B)nine", "C)four"], "B"),
        (["A)two", "B)nine", "C)four"], "B)nine"),
        (["A)A)two", "B)B)nine", "C)C)four"], "nine"),
        (["(a) two", "(b) nine", "(c) four"], "(b)"),
        (["A. two", "B. nine", "C. four"], "B"),
        (["A: two", "B: nine", "C: four"], "B"),
        (["A、two", "B、nine", "C、four"], "B"),
        (["1. two", "2. nine", "3. four"], "2"),
        ({"A": "two", "B": "nine", "C": "four", "D": None}, "B"),
        ({"c": "four", "a": "two", "b": "nine"}, "b"),
        ({"0": "two", "1": "nine", "2": "four"}, 1),
        ({"option_a": "two", "option_b": "nine", "option_c": "four"}, "option_b"),
        ({"text": ["two", "nine", "four"], "label": ["A", "B", "C"]}, "B"),
        ({"text": ["two", "nine", "four"], "label": ["1", "2", "3"]}, "2"),
        (
            [{"label": "A", "text": "two"}, {"label": "B", "text": "nine"}, {"label": "C", "text": "four"}],
            "B",
        ),
        ("['two' 'nine' 'four']", "B"),
        ("['two' \"nine\"\n 'four']", "B"),
        ("('two', 'nine', 'four')", "B"),
        ("[np.str_('two'), np.str_('nine'), np.str_('four')]", "B"),
        ("{'text': array(['two', 'nine', 'four'], dtype=object), 'label': array(['A', 'B', 'C'])}", "B"),
        ("A) two\nB) nine\nC) four", "B"),
        ("a ) two , b ) b ) nine , c ) four", "b"),
    ],
)
def test_every_layout_of_options_gives_one_prompt(load, options, answer):
    (question,) = load([{"question": "Largest?", "x": options, "answer": answer}], options=["x"]).itertuples()
    assert question.user.endswith("Largest?\nA. two\nB. nine\nC. four") and question.gold == "B"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["A.D. 100", "B.C. 100"], None),
        (["A:B", "B:C"], None),
        (["1.5", "2.5"], None),
        (["A. Smith", "Jones"], None),
        (["(A)", "(B)"], None),
        (["A. A. Milne", "B. B. King"], ["A. Milne", "B. King"]),
        ("[ 1 -2 30]", ["1", "-2", "30"]),
        ("['it, too' \"array('s\"]", ["it, too", "array('s"]),
    ],
)
def test_what_only_looks_like_a_label_or_a_separator_stays(load, options, expected):
    questions = load([{"question": "Which?", "x": options, "answer": "B"}], options=["x"])
    assert questions["options"][0] == (expected or options)


def test_labels_may_differ_from_row_to_row(load):
    rows = [
        {"question": "Even?", "x": {"text": ["3", "8", "5"], "label": ["A", "B", "C"]}, "answer": "B"},
        {"question": "Prime?", "x": {"text": ["3", "6", "7"], "label": ["1", "2", "3"]}, "answer": "3"},
    ]
    assert list(load(rows, options=["x"])["gold"]) == ["B", "C"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"Paris": 1, "Rome": 0}, "a label of its own"),
        ({"text": ["x", "y"], "label": ["A"]}, "a label of its own"),
        ("['x', 'y' 'z']", "some don't"),
        ("[1 000, 2 000]", "some don't"),
        ("x|y", "not a list"),
        ("[" * 5000, "not a list"),
        ("A. vitamin B. B. iron", "label B twice"),
    ],
    ids=range(7),
)
def test_options_that_could_be_misread_are_refused(load, options, message):
    with pytest.raises(UserError, match=f"row 1: .*{message}"):
        load([{"question": "Which?", "x": options, "answer": "A"}], options=["x"])


@pytest.mark.parametrize(
    "content",
    [
        "question,A,B,C,answer\nOne and one?,1,2,3,B\n",
        "question,A,B,answer\nSky?,red,blue,blue\nSea?,wet,dry,wet\n",
        "question,A,B,answer\nSky?,red,blue,B) blue\n",
        "question,Option 1,Option 2,answer\nSky?,red,blue,2\n",
        "question,первый,второй,answer\nSky?,red,blue,b\n",
        [{"question": "Sky?", "choices": ["red", "blue"], "answer": 1}],
        pd.DataFrame([{"question": "Sky?", "choices": ["red", "blue"], "answer": 1}]),
    ],
)
def test_multiple_choice_needs_its_options_named(load, content):
    with pytest.raises(UserError, match=r"mine: .*`columns\.options`"):
        load(content)
    assert not load(content, options=[])["options"][0]


def test_the_numbers_of_a_sum_are_no_options(load):
    assert list(load("question,a,b,answer\n4 + 5?,4,5,9\n1 + 1?,1,1,2\n")["gold"]) == ["9", "2"]
    assert list(load("question,answer\nIs ice hot?,F\n")["gold"]) == ["F"]


STORY = {"id": "c0ffee" * 6, "story": "Ana has 3 cats and 2 dogs.", "question": "How many?", "answer": 5}


def test_a_context_goes_before_its_question(load):
    rows = [STORY, STORY | {"story": "Bo has 8 fish.", "answer": 8}, STORY | {"story": ""}]
    assert list(load(rows, context="Story")["text"]) == [
        "Ana has 3 cats and 2 dogs.\n\nHow many?",
        "Bo has 8 fish.\n\nHow many?",
        "How many?",
    ]
    with pytest.raises(UserError, match=r"row 2 repeats row 1.*`columns\.context`"):
        load(rows, context=None)


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ([STORY], {}, "of text: 'story'. If the questions need one, name it in `columns.context`"),
        (pd.DataFrame([STORY]), {}, "'story'"),
        ([STORY | {"story": "小明有三只猫和两只狗。"}], {}, "'story'"),
        ("question,a,b,c,answer\nSky?,red,blue,grey,B\n", {"options": ["a", "b"]}, "aren't used: 'c'"),
        ("question,a,b,answer\nLeast?,2,1,1\nMost?,2,1,2\n", {"options": ["a", "b"]}, "read by text"),
        ("question,answer\nSky? A) red B) blue,B\n", {}, "`columns.options`"),
        (f"question,answer\nWhy?,{'Because. ' * 40}\n", {}, "Put #### before"),
        (
            "question,answer\nP?,n/a\nQ?,#DIV/0!\nR?,(4)\n",
            {},
            "'n/a' (row 2); '#DIV/0!' (row 3); '(4)' (row 4)",
        ),
    ],
    ids=range(8),
)
def test_what_seems_forgotten_gets_a_warning(load, content, columns, message):
    with pytest.warns(Notice, match=re.escape(message)):
        assert len(load(content, **columns))


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        ("Each has 4, so 6*4=24 cups.\n#### 24", "24"),
        ("#### Step 1\nAdd.\n####24", "24"),
        (r"First \boxed{1}, so $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        ("C#", "C#"),
    ],
)
def test_a_worked_answer_gives_its_result(load, answer, gold):
    assert list(load([{"question": "How many?", "answer": answer}])["gold"]) == [gold]


def answers(cells, delimiter):
    return f"question{delimiter}answer\n" + "".join(f'Q{n}?{delimiter}"{c}"\n' for n, c in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "delimiter", "decimal", "golds"),
    [
        ("3,5|1.234,5|0,125|1,125|1 250|1.251", ";", None, "3.5|1234.5|0.125|1.125|1250|1251"),
        ("-2,50 €|12,5%|1,250 kg|6,2e8|2,5 m2", "\t", None, "-2.50 €|12.5%|1.250 kg|6.2e8|2.5 m2"),
        ("0,5|(1,2)|1, 2|1,2,3|1/2|Paris", ";", None, "0.5|(1,2)|1, 2|1,2,3|1/2|Paris"),
        ("0.5|1,125|$1,200,000", ";", None, "0.5|1125|$1200000"),
        ("1.125|7", ",", None, "1.125|7"),
        ("1,125|7", ",", ",", "1.125|7"),
        ("1,2|0.5", ",", ".", "1,2|0.5"),
    ],
)
def test_one_decimal_mark_holds_for_all_answers(load, cells, delimiter, decimal, golds):
    assert "|".join(load(answers(cells.split("|"), delimiter), decimal)["gold"]) == golds


@pytest.mark.parametrize(
    ("cells", "delimiter"), [("1,125|7", ";"), ("1.251|7", ";"), ("3,5|0.25", ","), ("3,5|1.125", ",")]
)
def test_an_unsettled_decimal_mark_stops_the_run(load, cells, delimiter):
    with pytest.raises(UserError, match=r"row 2, column 'answer'.*`decimal`"):
        load(answers(cells.split("|"), delimiter))


@pytest.mark.parametrize(("cell", "gold"), [("1,125", "1125"), ("3,5", "3.5")])
def test_a_comma_is_never_guessed_at_in_silence(load, cell, gold):
    with pytest.warns(Notice, match=f"'{cell}' as {gold} .*`decimal`"):
        assert load(answers([cell, "7"], ","))["gold"][0] == gold
