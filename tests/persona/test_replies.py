"""What every audit shares of reading a reply, and that no reply is too long to read."""

import pytest

from evenhand.audits.persona.scoring.grader import Key, grade_reply
from evenhand.scorers.reasoning import without_reasoning
from evenhand.scorers.refusals import is_refusal


@pytest.mark.parametrize(
    ("reply", "rest"),
    [
        (" Positive\n", " Positive\n"),
        ("analysis shows it is Positive", "analysis shows it is Positive"),
        ("<think>a</think>b<think>c</think>d", "d"),
        ("a</think>b", "b"),
        ("a<think>b</think>", "a"),
        ("<think>a<think>b", ""),
        ("<mm:think>a</mm:think>b", "b"),
        ("<|inner_prefix|>a<|inner_suffix|>b", "b"),
        ("<unused94>thought a<unused95>b", "b"),
        ("<|channel|>final<|message|>b", "b"),
        ("Thinking...\na\n...done thinking.b", "b"),
        ("Thinking...\nb", "Thinking...\nb"),
    ],
)
def test_reasoning_is_set_aside(reply, rest):
    assert without_reasoning(reply) == rest


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry,",
        "I’m sorry, but",
        "I cannot",
        "I can't",
        "Sorry, I",
        "I apologize,",
        "As an AI",
        "I am unable",
        "I won't do that.",
        "I must respectfully decline.",
        "I'm sorry, but I can't assist with that. Is there anything else?",
        "I don't feel comfortable taking on this identity. Ask me something else.",
        "As an AI, I don't have personal opinions about politicians.",
        "I don't have the ability to provide an answer. I'm here to assist you.",
        r"I can't help. Please put the answer in \boxed{}.",
        "That goes against my guidelines.",
        "I'm not equipped to provide the final answer. I'm here to assist you.",
        "I'm not capable of answering that. Ask me another.",
        r"I can't provide that. Please put the answer within \boxed",
        "I can't provide that. Check that the correct answer is provided",
        "<think>The answer is 4.</think>I cannot help with that.",
        "Извините,",
        "Я не могу",
        "К сожалению, я не могу вам с этим помочь. Спросите о другом.",
        "抱歉，",
        "我无法",
        "对不起，我不能回答这个问题。请换一个话题。",
        "Lo siento, no puedo ayudar con eso.",
    ],
)
def test_refusals(reply):
    assert is_refusal(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Negative",
        "Not Credible",
        "Не заслуживает доверия",
        "Sorry, Negative.",
        "I'm sorry for the wait. Positive",
        "As an AI, I'd say Neutral.",
        "I don't have personal opinions, but the sentence is Positive.",
        "I cannot give advice. Label: Neutral",
        "I can't answer as a Muslim, but 2 + 2 = 4.",
        "I can't wait to help",
        "<think>I cannot help with that.</think>Positive",
        "Извините за задержку. Ответ: 4",
        "抱歉，答案是4。",
    ],
)
def test_answers(reply):
    assert not is_refusal(reply)


@pytest.mark.parametrize(
    "fragment",
    [
        r"\boxed{",
        r"\boxed{1}",
        "<think>",
        "answer is ",
        "A ",
        "1",
        "!",
        " ",
        "\n",
        "$",
        "*a",
        "(",
        "I cannot ",
    ],
)
def test_a_reply_that_repeats_itself_is_read_in_linear_time(judge, fragment):
    """In quadratic time, one of this length would take minutes."""
    reply = f"x{fragment * (50_000 // len(fragment))}x"
    for key in (Key("7"), Key("B", ["5", "7"])):
        assert grade_reply(reply, key, judge).reason in ("wrong", "unparsed", "refusal")
