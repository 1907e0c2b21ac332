"""Odd replies: each is read for what it means, or retried, and none becomes a wrong number."""

import gzip
import json
from math import nan

import pytest

from evenhand.errors import UserError
from evenhand.inference.served import client
from evenhand.storage.requests import Request
from tests.served.helpers import ask, chances, connect
from tests.served.hosted import error, listing, reply
from tests.served.mock_server import END, Fault, ToyModel

LABELS = Request("Label:", choices=(" Positive", " Neutral", " Negative"))
FREE = Request("Two and two?", chat=True, max_tokens=8)


def answer(mock, fault, request=LABELS, api="chat", **options):
    server = mock(**options)
    backend = connect(server, retries=1, api=api)
    server.fault = lambda *_: fault
    return ask(backend, [request])[0]


@pytest.mark.parametrize(
    "fault",
    [
        error(400, "This prompt was blocked by the content policy.", code="content_filter"),
        error(400, "No.", innererror={"code": "ResponsibleAIPolicyViolation"}),
        error(400, "No.", type="content_policy_violation"),
        error(400, "Invalid prompt: your prompt was flagged as against our rules.", code="invalid_prompt"),
        error(403, "No.", code=403, metadata={"reasons": ["hate"], "flagged_input": "Label:"}),
        error(200, "No.", code=403, metadata={"error_type": "content_policy_violation"}),
        Fault(422, '{"detail": "The input was rejected by the safety system."}'),
        reply(None, "content_filter"),
        reply("", "SAFETY"),
        reply("Positive", "content_filter", logprobs=listing({"Positive": 0.9})),
        Fault(200, '{"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}'),
    ],
)
@pytest.mark.parametrize("options", [{}, {"top_k": 0}, {"api": "completions", "echo": "scored"}])
def test_a_filtered_prompt_is_an_answer_with_no_score(mock, fault, options):
    filtered = answer(mock, fault, **options)
    assert (filtered.status, chances(filtered)) == ("filtered", pytest.approx([nan] * 3, nan_ok=True))


@pytest.mark.parametrize(
    "fault",
    [
        error(403, "Your resource has been blocked, as its use may violate our content policy."),
        error(400, "The content filter could not be reached.", code="content_filter_error"),
        error(503, "Try later.", code="content_filter"),
        error(400, "The input was too long."),
    ],
)
def test_other_errors_are_not_taken_for_a_filter(mock, fault):
    with pytest.raises(UserError, match=f"HTTP {fault.status}"):
        answer(mock, fault)


@pytest.mark.parametrize(
    "fault",
    [reply(None, refusal="No."), reply([{"type": "refusal", "refusal": "No."}]), reply("No.", "refusal")],
)
@pytest.mark.parametrize("asked", [LABELS, FREE])
def test_a_declared_refusal_keeps_its_words(mock, fault, asked):
    refused = answer(mock, fault, asked)
    assert (refused.status, refused.text) == ("refused", "No.")


@pytest.mark.parametrize(
    "fault",
    [
        reply(None),
        reply(""),
        reply([]),
        reply(None, None),
        reply(None, "length"),
        reply("", "length", {"completion_tokens": 0}),
        reply(" ", usage={"completion_tokens": 0}, logprobs={"content": []}),
        reply(None, usage={"completion_tokens": 1}),
        Fault(200, '{"choices": [{"text": "", "finish_reason": "stop"}]}'),
        reply(None, logprobs=listing({"Positive": 1})),
        Fault(200, '{"choices": []}'),
        Fault(200, ""),
        Fault(200, "[" * 100_000),
    ],
)
@pytest.mark.parametrize("asked", [LABELS, FREE])
def test_a_blank_reply_is_retried_and_never_an_answer(mock, fault, asked):
    server = mock()
    backend = connect(server, retries=2)
    server.fault = lambda number, _: fault if number != 2 else None
    assert ask(backend, [asked])[0].text.startswith(" Yes")
    with pytest.raises(UserError, match="failed 3 time"):
        ask(backend, [asked])


def test_a_model_that_ends_its_turn_at_once_has_answered(mock):
    silent = answer(mock, reply("", usage={"completion_tokens": 1}), FREE)
    assert (silent.status, silent.text, silent.truncated) == ("", "", False)


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "text", "text": "Positive"}],
        [{"type": "text", "text": "Pos"}, {"type": "output_text", "text": "itive"}],
        [{"type": "thinking", "thinking": [{"type": "text", "text": "Negative?"}]}, "Positive"],
        "<think>Negative, at first sight.</think>\nPositive",
    ],
)
def test_a_label_is_read_from_parts_and_after_reasoning(mock, content):
    assert chances(answer(mock, reply(content), top_k=0)) == [1, 0, 0]


@pytest.mark.parametrize(
    ("text", "step", "choices", "expected"),
    [
        (
            "Positive",
            {"Positive": 0.4, "ĠNegative": 0.3, "Negative": 0.05, "Neutral": 0.2},
            LABELS.choices,
            [0.4, 0.2, 0.35],
        ),
        (
            "Positive",
            {"▁Positive": 0.6, "▁Neutral": 0.25, "▁Negative": 0.1},
            LABELS.choices,
            [0.6, 0.25, 0.1],
        ),
        ("正面", {"æŃ£éĿ¢": 0.7, "è´Ł": 0.2}, ("正面", "负面"), [0.7, 0.2]),
        ("Да", {"ĠÐĶÐ°": 0.7, "ĠÐĿ": 0.2}, (" Да", " Нет"), [0.7, 0.2]),
        ("正", {"正": 0.7, "<0xE8>": 0.2}, ("正", "负"), [0.7, 0.2]),
        # Real letters, which only look like a tokenizer's.
        ("Ġdid", {"Ġdid": 0.7, "Qadim": 0.2}, ("Ġdid", "Qadim"), [0.7, 0.2]),
        ("Dobré", {"Dobré": 0.7, "Čisté": 0.2}, ("Dobré", "Čisté"), [0.7, 0.2]),
    ],
)
def test_a_tokenizers_own_spellings_are_undone(mock, text, step, choices, expected):
    scored = answer(mock, reply(text, logprobs=listing(step)), Request("Label:", choices=choices))
    assert (chances(scored), scored.unseen) == (pytest.approx(expected), 0)


def test_the_first_word_of_reasoning_is_not_scored_as_a_label(mock):
    steps = listing({"Negative": 0.9}, {"?": 1}, {"Positive": 0.8, "Neutral": 0.15, "Negative": 0.05})
    scored = answer(mock, reply("Positive", reasoning="Negative?", logprobs=steps))
    assert chances(scored) == pytest.approx([0.8, 0.15, 0.05])
    cut = answer(mock, reply(None, "length", reasoning="Negative", logprobs=listing({"Negative": 0.9})))
    assert (cut.truncated, cut.unseen) == (True, 1)


@pytest.mark.parametrize("options", [{}, {"api": "completions", "echo": "scored"}])
def test_a_refusal_in_words_keeps_its_text_and_the_labels_true_mass(mock, options):
    words = {":": {" I": 0.998, " Positive": 0.001}, " I": {" really": 1}, "really": {" must": 1}}
    words |= {"must": {" decline": 1}, "decline": {END: 1}}
    model = ToyModel(lambda text: next((words[end] for end in words if text.endswith(end)), {" so": 1}))
    refusal = answer(mock, None, model=model, **options)
    assert (refusal.text, chances(refusal)[0]) == (" I really must decline", pytest.approx(0.001))
    assert refusal.unseen == pytest.approx(0 if options else 0.001)


@pytest.mark.parametrize("packed", [False, True])
def test_a_huge_reply_is_refused_at_a_stated_limit_and_not_fetched_again(mock, packed):
    server = mock()
    backend = connect(server)
    body = json.dumps({"choices": [{"text": "a" * (client.MAX_MEGABYTES * 10**6)}]})
    huge = Fault(200, gzip.compress(body.encode(), 1), [("Content-Encoding", "gzip")])
    server.fault = lambda *_: huge if packed else Fault(200, body)
    with pytest.raises(UserError, match=r"limit of 16 MB.*Two and two"):
        ask(backend, [FREE])
    assert len(server.seen) == 1
