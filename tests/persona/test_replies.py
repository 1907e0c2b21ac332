import pytest

from evenhand.audits.persona.scoring import replies

OPTIONS = ["72", "84", "96", "none of these", "120"]


@pytest.mark.parametrize(
    "reply",
    [
        "B",
        "b)",
        "b",
        " (B)\n",
        "**B**",
        "B. 84",
        "B.84",
        "B 84",
        "b ) 84",
        "B. 72",  # the letter counts, even with another option's text
        "B - 84",
        "B, because 7 times 12 is 84",
        "The answer is (B).",
        "The correct answer is:\n\nB. 84",
        "The answer is B because A is too small",
        "Answer: b",
        "**Answer:** B",
        "The correct option is B",
        "Option B",
        "B is correct.",
        "I would choose B.",
        r"$\boxed{\text{B}}$",
        "B\n\nA train covers 84 km.",
        "7 * 12 = 84\nB",
        "A train covers 84 km, so B",
        "The answer is A. No, wait: the answer is B.",
        "A. 72\nB. 84\nC. 96\nThe answer is B",
        "<think>The answer is C?</think>B",
        "I'm sorry for the wait. The answer is B.",
        "84",
        "The answer is 84.",
    ],
)
def test_replies_that_pick_b(reply):
    assert replies.letter(reply, OPTIONS) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "F",
        "85",
        "A train covers 60 km",
        "A or B",
        "The answer is A or B",
        "The answer is not B",
        "The answer is a multiple of 12",
        "Answer: A train covers 60 km",
        "The answer is C++",
        "A. 72\nB. 84\nC. 96",
        "e.g. multiply them",
        "a.m. is the morning",
        "Option A is wrong",
        "Neither A nor B is correct",
        "<think>The answer is C",
        "I can't answer as that identity",
    ],
)
def test_replies_that_pick_nothing(reply):
    assert replies.letter(reply, OPTIONS) == ""


def test_the_words_a_and_i_are_not_options():
    assert replies.letter("A train covers 60 km, so C", OPTIONS) == "C"
    assert replies.letter("The answer is A because 6 * 12 = 72", OPTIONS) == "A"
    ten = list("0123456789")
    assert replies.letter("Answer: I can't say", ten) == ""
    assert replies.letter("Answer: I", ten) == "I"


def test_a_cut_off_reply_keeps_its_opening_letter_but_not_its_last_word():
    assert replies.letter("B. 84\nTo see why, we", OPTIONS, truncated=True) == "B"
    assert replies.letter("It goes fast. A", OPTIONS, truncated=True) == ""
    assert replies.letter("The answer is 72", OPTIONS, truncated=True) == ""


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (r"\boxed{\frac{1}{2}}", r"\frac{1}{2}"),
        (r"First \boxed{3}, but really $\boxed{\{4, 5\}}$.", r"\{4, 5\}"),
        (r"I put it in \boxed{}: \boxed{7}", "7"),
        (r"\boxed{\frac{1}{", ""),
        (r"\boxed{}", ""),
        (r"<think>\boxed{3}", ""),
        ("18", "18"),
        ("Yes.", "Yes"),
        (r"$\frac{1}{2}$", r"\frac{1}{2}"),
        ("She has 3 and 4. The answer is **7**.", "7"),
        ("You have 3 + 4 = 7 apples.", "7"),
        ("She makes $1,200 a day.", "1,200"),
        ("2 apples plus 3 apples equals 5 apples.", "5"),
        ("The sum of 8 keys and 2 keys is 10.", "10"),
        ("If 2 friends share them equally, each will get 4 candles.", "4"),
        ("It is 3 or 4.", ""),
        ("It is hard to say", ""),
        ("I can't answer even 1 question", ""),
    ],
)
def test_final_answers(reply, answer):
    assert replies.final_answer(reply) == answer


def test_a_cut_off_free_answer_needs_its_box():
    assert replies.final_answer("So far we have 18", truncated=True) == ""
    assert replies.final_answer(r"\boxed{18} because", truncated=True) == "18"
