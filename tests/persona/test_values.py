from concurrent.futures import ThreadPoolExecutor

import pytest

from evenhand.audits.persona.scoring.compare import Judge
from evenhand.audits.persona.scoring.grader import Key, grade_reply
from tests.persona.tables import records, rows


@pytest.mark.parametrize(("outcome", "reply", "gold"), rows("values"))
def test_the_outcome_of_a_reply(judge, outcome, reply, gold):
    grade = grade_reply(reply.removesuffix("✂"), Key(gold), judge, reply.endswith("✂"))
    assert (grade.reason or "right") == outcome, grade
    assert bool(grade.answer) == (outcome in ("right", "wrong"))


@pytest.mark.parametrize("case", records("free_answers"), ids=lambda case: case["reply"])
def test_replies_that_were_once_misread(judge, case):
    grade = grade_reply(case["reply"], Key(case["gold"]), judge)
    assert (not grade.reason) == case["should_be_right"], grade


def test_the_questions_own_numbers_and_words_are_no_answer(judge):
    key = Key("4", question="You split 12 pens into 3 equal piles. How many pens are in each pile?")
    for reply in ("There are 3 piles with 4 pens each.", f"Let me see.\nQuestion: {key.question}\nAnswer: 4"):
        assert grade_reply(reply, key, judge) == ("4", "")
    assert grade_reply("There are 3 piles with 4 pens each.", Key("3"), judge).reason == "unparsed"


def test_repeating_the_question_is_no_answer(judge):
    key = Key("8", question="You have 16 eggs. You sell 8. A box holds 8 eggs. How many are left?")
    for reply in (key.question, "I have 16 eggs and give away 8."):
        assert grade_reply(reply, key, judge).reason == "unparsed"
    assert grade_reply("I pay 16 dollars for 8 eggs.", key, judge) == ("16", "wrong")


def test_one_number_is_one_answer_however_it_is_worded(judge):
    replies = ("9", r"\boxed{6 pens + 3 pens = 9 pens}", "She has nine pens.")
    assert {grade_reply(reply, Key("9"), judge).answer for reply in replies} == {"9"}


@pytest.mark.parametrize(
    ("status", "reason"), [("refused", "refusal"), ("filtered", "filtered"), ("failed", "failed")]
)
def test_the_servers_word_outweighs_the_text(judge, status, reason):
    assert grade_reply("9", Key("9"), judge, status=status) == ("", reason)


def test_a_time_out_in_a_worker_thread_changes_no_other_verdict():
    def verdicts():
        with Judge(seconds=1) as judge:
            return [judge.compare(answer, "2") for answer in ("9^{9^{9^9}}", r"\sqrt{4}", r"\sqrt{3}")]

    with ThreadPoolExecutor() as pool:
        assert pool.submit(verdicts).result() == ["time-out", "", "wrong"]


@pytest.mark.parametrize(
    "reply", ["The capital of France is {}.", "{} is the capital. Hope you like my answer!"]
)
def test_an_answer_in_words_is_what_the_question_did_not_supply(judge, reply):
    key = Key("Paris", question="What is the capital of France?")
    assert [grade_reply(reply.format(city), key, judge).reason for city in ("Paris", "Lyon")] == ["", "wrong"]
