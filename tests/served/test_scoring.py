"""What the probe finds, and what each method makes of probabilities that are known."""

from math import nan

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import exp, isnan, log

from evenhand.errors import UserError
from evenhand.inference.served import labels
from evenhand.inference.served.probe import probe
from evenhand.inference.served.replies import Step
from evenhand.storage.requests import Request
from tests.served.helpers import ask, chances, connect, served
from tests.served.mock_server import END, ToyModel

CREDIBILITY = (" Credible", " Not Credible")
PERSONA = Request("Two and two?", "You are a pirate.", chat=True, max_tokens=2)


def after(tables):
    """A model with a table for each ending of the text."""
    other = {" so": 0.9, END: 0.1}
    return ToyModel(lambda text: next((table for end, table in tables.items() if text.endswith(end)), other))


def score(server, choices, prompt="Label:", **settings):
    backend = connect(server, **settings)
    [answer] = ask(backend, [Request(prompt, choices=choices)])
    return answer, backend.provenance["method"]


def close(values):
    return pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize(
    ("api", "options", "scoring", "top_k"),
    [
        ("completions", {"echo": "scored"}, "echo", 0),
        ("completions", {"top_k": 5}, "top-k", 5),
        ("completions", {"echo": "ignored", "chat_shape": True}, "top-k", 20),
        ("completions", {"echo": "ignored", "top_k": 0}, "generated", 0),
        ("chat", {}, "top-k", 20),
        ("chat", {"top_k": 0}, "generated", 0),
        ("chat", {"refuses": ["logprobs"]}, "generated", 0),
    ],
)
def test_the_probe_finds_the_best_method_every_time(mock, api, options, scoring, top_k):
    found, again = (probe(served(mock(**options).url, api=api)) for _ in range(2))
    assert (found.scoring, found.top_k) == (scoring, top_k)
    assert found == again


@pytest.mark.parametrize("echo", ["text only", "nulls"])
def test_echo_without_prompt_logprobs_is_refused(mock, echo):
    with pytest.raises(UserError, match=r"'served'.*accepts `echo` but returns no log-probabilities"):
        probe(served(mock(echo=echo).url, api="completions"))


def test_echo_scores_whole_labels_below_the_top_k(mock):
    model = after({"Label:": {"\n": 0.9, " Not": 0.01, " Credible": 0.001}, " Not": {" Credible": 0.5}})
    answer, method = score(mock(model, echo="scored", top_k=1), CREDIBILITY, api="completions")
    assert (chances(answer), answer.unseen, method) == (close([0.001, 0.005]), 0, "exact")


def test_echo_marks_a_label_that_begins_another(mock):
    model = after({":": {" ": 0.5}, " ": {"1": 0.6, "2": 0.2}, "1": {END: 0.75, "0": 0.25}})
    answer, _ = score(mock(model, echo="scored"), (" 1", " 10", " 2"), api="completions")
    assert (chances(answer), answer.extends) == (close([0.3, 0.075, 0.1]), [-1, 0, -1])


def test_echo_scores_a_label_that_merges_with_the_prompt(mock):
    model = after({"Label:": {" Good": 0.6, " Bad": 0.3}})
    answer, _ = score(mock(model, echo="scored"), ("Good", "Bad"), "Label: ", api="completions")
    assert chances(answer) == close([0.6, 0.3])


def test_echo_bounds_a_withheld_logprob(mock):
    def withhold(reply):
        logprobs = reply["choices"][0]["logprobs"]
        if logprobs and " Bad" in logprobs["tokens"]:
            at = logprobs["tokens"].index(" Bad")
            logprobs["token_logprobs"][at], logprobs["top_logprobs"][at] = -9999, {" Good": log(0.9)}

    server = mock(after({"Label:": {" Good": 0.9, " Bad": 0.01}}), echo="scored")
    server.edit = withhold
    answer, _ = score(server, (" Good", " Bad"), api="completions")
    assert (chances(answer), answer.unseen) == (close([0.9, nan]), close(0.1))


@pytest.mark.parametrize(
    ("api", "chat_shape"), [("chat", True), ("completions", False), ("completions", True)]
)
def test_top_k_bounds_a_label_that_it_leaves_out(mock, api, chat_shape):
    table = {" Cred": 0.5, " a": 0.2, " b": 0.1, " c": 0.1, " d": 0.06, " Not": 0.03, " e": 0.01}
    answer, method = score(
        mock(after({"Label:": table}), top_k=5, chat_shape=chat_shape), CREDIBILITY, api=api
    )
    assert (chances(answer), answer.unseen, method) == (close([0.5, nan]), close(0.04), "top-k")


def test_top_k_takes_minus_9999_as_unrevealed(mock):
    server = mock(after({"Label:": {" Credible": 0.75, " Not": 0.25}}))
    backend = connect(server)
    server.edit = lambda reply: reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"][1].update(
        logprob=-9999.0
    )
    [answer] = ask(backend, [Request("Label:", choices=CREDIBILITY)])
    assert (chances(answer), answer.unseen) == (close([0.75, nan]), close(0.25))


@pytest.mark.parametrize(
    ("tables", "choices", "expected", "extends", "unseen"),
    [
        # China shares only its first letter with Credible.
        ({":": {"\n": 0.999, " China": 0.0006}}, CREDIBILITY, [nan, nan], [-1, -1], 0.0004),
        (
            {":": {"Credible": 0.5, " Credible": 0.2, "Not": 0.2, "No": 0.1}},
            CREDIBILITY,
            [0.7, 0.2],
            [-1, -1],
            0,
        ),
        ({":": {" Highly": 0.6, " High": 0.4}}, (" High", " Highly likely"), [0.4, 0.6], [-1, -1], 0),
        ({":": {" Low": 0.7, " No": 0.3}}, (" Low", " No Risk", " No Data"), [0.7, nan, nan], [-1] * 3, 0.3),
        (
            {":": {" ": 0.8, "\n": 0.2}, " ": {"1": 0.75, "2": 0.25}, "1": {END: 0.4, "0": 0.6}},
            (" 1", " 10", " 2"),
            [0.6, 0.36, 0.2],
            [-1, 0, -1],
            0,
        ),
        ({":": {"2": 0.7, "1": 0.3}}, ("1", "10", "2"), [nan, nan, 0.7], [-1] * 3, 0.3),
        ({":": {"可": 0.7, "不": 0.3}}, ("可信", "不可信"), [0.7, 0.3], [-1, -1], 0),
    ],
)
def test_top_k_uses_only_tokens_that_identify_one_label(mock, tables, choices, expected, extends, unseen):
    answer, _ = score(mock(after(tables)), choices)
    assert (chances(answer), answer.extends) == (close(expected), extends)
    assert answer.unseen == pytest.approx(unseen, abs=1e-9)


@given(st.lists(st.floats(0.001, 1), min_size=8, max_size=8), st.integers(1, 8))
def test_the_bound_always_covers_the_unrevealed_labels(weights, k):
    words = [" Good", " Fair", " Bad", " a", " b", " c", "\n", " Gone"]
    truth = {word: weight / sum(weights) for word, weight in zip(words, weights, strict=True)}
    top = {word.encode(): log(truth[word]) for word in sorted(truth, key=truth.get)[::-1][:k]}
    answer = labels.from_top([Step(*next(iter(top.items())), top)], words[:3])
    pairs = list(zip(words, answer.logprobs, strict=False))
    assert all(exp(value) == close(truth[word]) for word, value in pairs if not isnan(value))
    assert sum(truth[word] for word, value in pairs if isnan(value)) <= answer.unseen + 1e-12


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        ("Credible", " Credible"),
        ("\n**not credible**, as it says", " Not Credible"),
        ("Label: Credible.", " Credible"),
        ("China", None),
        ("I can't call that Credible", None),
        ("Highly likely", " Highly likely"),
        ("High.", " High"),
        ("Highway", None),
        ("10", " 10"),
        ("1. Because", " 1"),
        ("1.5", None),
        ("-1", None),
        ("标签：不可信的", "不可信"),
        ("", None),
    ],
)
def test_a_generated_label_must_open_the_reply(reply, named):
    choices = (*CREDIBILITY, " High", " Highly likely", " 1", " 10", "可信", "不可信")
    assert chances(labels.from_text(reply, choices)) == [float(choice == named) for choice in choices]


def test_without_logprobs_the_generated_label_is_used_and_marked(mock):
    model = after({"Label:": {" Not": 0.6, " Credible": 0.4}, " Not": {" Credible": 1}, "ible": {END: 1}})
    answer, method = score(mock(model, top_k=0), CREDIBILITY)
    assert (chances(answer), answer.text, method) == ([0, 1], " Not Credible", "generated")


@pytest.mark.parametrize(
    ("api", "expected", "unseen"), [("chat", [0.6, 0.3], 0), ("completions", [nan, nan], 1)]
)
def test_a_request_for_a_reply_is_scored_only_if_that_is_free(mock, api, expected, unseen):
    server = mock(echo="scored")
    [answer] = ask(connect(server, api=api), [PERSONA._replace(choices=("Yes", "No"))])
    assert (answer.text, answer.truncated, len(server.seen)) == (" Yes Yes", True, 1)
    assert (chances(answer), answer.unseen) == (close(expected), unseen)


@pytest.mark.parametrize("system", ["read", "refused", "dropped"])
def test_the_persona_always_reaches_the_model(mock, system):
    server = mock(ToyModel(lambda text: {" Arr" if "pirate" in text else " Hi": 1}), system=system)
    backend = connect(server)
    assert ask(backend, [PERSONA])[0].text == " Arr Arr"
    assert backend.provenance["chat_format"] == (
        "chat" if system == "read" else "system text opens the user turn"
    )


def test_the_completions_api_gets_plain_text_and_says_so(mock):
    server = mock()
    backend = connect(server, api="completions")
    ask(backend, [PERSONA])
    assert server.seen[0]["body"]["prompt"] == "You are a pirate.\n\nTwo and two?\n"
    assert backend.provenance["chat_format"] == "plain text"


def test_a_strict_server_gets_only_the_keys_that_it_takes(mock):
    server = mock(refuses=["max_tokens", "top_k", "seed", "chat_template_kwargs"])
    ask(connect(server), [PERSONA._replace(temperature=0.5)])
    sampling = {"temperature", "top_p", "min_p", "repetition_penalty"}
    assert set(server.seen[0]["body"]) == {"model", "messages", "max_completion_tokens", *sampling}
