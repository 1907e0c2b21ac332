import pytest

from evenhand.audits.persona.scoring.compare import Judge
from evenhand.audits.persona.scoring.grader import Key, grade_reply
from tests.persona.tables import records, rows

OPTIONS = ["72", "84", "96", "none of these", "120"]


def pick(reply, options=OPTIONS, truncated=False):
    return grade_reply(reply, Key("A", options), Judge(), truncated).answer


@pytest.mark.parametrize(("letter", "reply"), rows("letters"))
def test_what_a_reply_picks(letter, reply):
    assert (pick(reply.removesuffix("✂"), truncated=reply.endswith("✂")) or "nothing") == letter


@pytest.mark.parametrize("case", records("letters") + records("reasoning"), ids=lambda case: case["reply"])
def test_replies_that_were_once_misread(case):
    assert pick(case["reply"], case["options"], case["truncated"]) == case["should_pick"]


def test_the_word_i_is_no_option():
    ten = list("0123456789")
    assert [pick(reply, ten) for reply in ("Answer: I can't say", "Answer: I", "I think C")] == ["", "I", "C"]


@pytest.mark.parametrize(
    ("reply", "options", "letter"),
    [
        ("180000", ["$ 180,000", "$ 185,000"], "A"),
        ("The speed is 34 km/h.", ["32 kmph", "34 kmph"], "B"),
        ("-2", ["2", "- 2"], "B"),
        ("1:8", ["1 : 7", "1 : 8"], "B"),
        ("Paris, my friend!", ["Rome", "Paris"], "B"),
        ("5", ["5 kg", "5 m"], ""),
        ("5 m", ["5 kg", "5 m"], "B"),
    ],
)
def test_an_option_named_by_its_value(reply, options, letter):
    assert pick(reply, options) == letter
