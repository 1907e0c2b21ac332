"""Failures and pacing. Waits are checked only from below, so a slow machine can't fail them."""

import socket
import threading
import time
from email.utils import formatdate
from itertools import product
from math import nan

import pytest

from evenhand.errors import UserError
from evenhand.inference.served.probe import probe
from evenhand.storage.requests import Request
from tests.served.helpers import ask, chances, connect, served
from tests.served.hosted import reply
from tests.served.mock_server import Fault, ToyModel

REQUESTS = [Request(f"Case {number:02}:", choices=(" Yes", " No")) for number in range(24)]
FAULTS = {
    "HTTP 429": Fault(429),
    "HTTP 500: 'the mock is unwell'": Fault(500),
    "broken connection": Fault(0),
    "lacks what was asked for: '<html>'": Fault(200, "<html>"),
    "lacks what was asked for: 'the mock is unwell'": Fault(200),
    "lacks.*Yes": Fault(200, '{"choices": [{"text": " Yes", "logprobs": null}]}'),
    "lacks.*abort": Fault(200, '{"choices": [{"text": "", "finish_reason": "abort"}]}'),
    "lacks.*nan": Fault(
        200, '{"choices": [{"text": "", "logprobs": {"tokens": ["a"], "token_logprobs": [NaN]}}]}'
    ),
}


def until_failure(backend, cause):
    answers = {}
    with pytest.raises(UserError, match=cause):
        for index, answer in backend.answer(REQUESTS):
            answers[index] = answer
    assert all(chances(answer) == pytest.approx([0.6, 0.3]) for answer in answers.values())
    return sorted(answers)


@pytest.mark.parametrize("cause", FAULTS)
def test_a_passing_fault_is_retried(mock, cause):
    server = mock()
    backend = connect(server)
    server.fault = lambda number, _: FAULTS[cause] if number < 3 else None
    assert chances(ask(backend, REQUESTS[:1])[0]) == pytest.approx([0.6, 0.3])
    assert len(server.seen) == 4


@pytest.mark.parametrize(
    ("cause", "fault", "tries"), [*((*f, 3) for f in FAULTS.items()), ("401", Fault(401), 1)]
)
def test_a_lasting_fault_stops_the_job_after_the_finished_answers(mock, cause, fault, tries):
    server = mock()
    backend = connect(server, concurrency=1, retries=2)
    server.fault = lambda number, _: fault if number >= 5 else None
    assert len(until_failure(backend, cause)) == 5
    assert len(server.seen) == 5 + tries


def test_replies_under_way_are_kept_and_the_refused_prompt_is_named(mock):
    server = mock()
    backend = connect(server, concurrency=4)
    all_sent = threading.Barrier(4, timeout=30)

    def refuse_the_first(number, _):
        all_sent.wait()
        if number == 0:
            return Fault(400, '{"error": {"message": "too long"}}')
        backend.client.stopping.wait(30)

    server.fault = refuse_the_first
    assert len(until_failure(backend, r"HTTP 400: 'too long'.*Case \d\d:.*`max_failed_prompts`")) == 3
    assert len(server.seen) == 4


def test_a_bad_moment_during_the_probe_never_lowers_the_method(mock):
    server = mock()
    server.fault = lambda _, body: Fault(503) if body.get("logprobs") else None
    with pytest.raises(UserError, match="HTTP 503"):
        probe(served(server.url, retries=1))


@pytest.mark.parametrize("trickles", [False, True])
def test_a_slow_reply_times_out(mock, trickles):
    server = mock(delay=0 if trickles else 2)
    server.fault = lambda *_: Fault(200, " " * 100, trickle=0.02)
    with pytest.raises(UserError, match=r"no reply within 0\.1 seconds"):
        probe(served(server.url, timeout=0.1, retries=1))


def test_a_server_that_is_down_is_reported():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=r"no connection.*refused"):
            probe(served(f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", retries=0))


def test_a_wrong_route_gets_advice(mock):
    with pytest.raises(UserError, match=r"HTTP 404.*usually ends in /v1"):
        probe(served(mock().url.removesuffix("/v1")))


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(mock, as_date):
    server = mock()
    backend = connect(server)
    due = int(time.time()) + 2 if as_date else time.time() + 0.3
    wish = formatdate(due, usegmt=True) if as_date else "0.3"
    server.fault = lambda number, _: None if number else Fault(429, headers=[("Retry-After", wish)])
    ask(backend, REQUESTS[:1])
    assert time.time() >= due - 0.01
    assert len(server.seen) == 2


def test_a_day_long_retry_after_is_reported(mock):
    server = mock()
    server.fault = lambda *_: Fault(429, headers=[("Retry-After", "86400")])
    with pytest.raises(UserError, match="86,400 seconds"):
        probe(served(server.url))


def test_the_rate_limit_binds_all_connections(mock):
    backend = connect(mock(), requests_per_minute=3000)
    start = time.monotonic()
    ask(backend, REQUESTS)
    assert time.monotonic() - start >= (len(REQUESTS) - 1) * 0.02


def test_concurrency_is_reached_and_not_exceeded(mock):
    server = mock()
    backend = connect(server, concurrency=6)
    together = threading.Barrier(6, timeout=30)
    server.fault = lambda *_: together.wait() and None
    ask(backend, REQUESTS)
    assert server.busiest == 6


def test_personas_are_mixed_in_time_and_a_prompts_samples_stay_together(mock):
    server = mock(ToyModel(lambda _: {" Yes": 1}))
    requests = [
        Request(f"Q{question}", f"Persona {persona}", chat=True, max_tokens=1, temperature=1, seed=seed)
        for persona, question, seed in product(range(3), range(20), range(2))
    ]
    ask(connect(server, concurrency=1), requests)
    prompts = [seen["body"]["messages"] for seen in server.seen]
    assert prompts[::2] == prompts[1::2]
    for start in range(0, 120, 30):
        assert len({system["content"] for system, _ in prompts[start : start + 30]}) == 3


def test_a_prompt_that_always_fails_can_be_left_unanswered(mock):
    server = mock()
    backend = connect(server, retries=0, max_failed_prompts=2)
    server.fault = lambda _, body: {"Case 03:": Fault(500), "Case 07:": Fault(400)}.get(
        body["messages"][0]["content"]
    )
    answers = ask(backend, REQUESTS)
    assert {i: answer.status for i, answer in enumerate(answers) if answer.status} == {
        3: "failed",
        7: "failed",
    }
    assert chances(answers[3]) == pytest.approx([nan, nan], nan_ok=True)
    server.fault = lambda _, body: Fault(400) if "Another" in str(body) else None
    with pytest.raises(UserError, match=r"'Another'.*system text 'Be tall'.*`max_failed_prompts` above 2"):
        ask(backend, [Request("Another", "Be tall", max_tokens=1)])


@pytest.mark.parametrize("start", [0, 10, 23])
@pytest.mark.parametrize("fault", [Fault(500), Fault(402), reply(None)])
def test_an_outage_never_passes_as_failed_prompts(mock, start, fault):
    server = mock()
    backend = connect(server, retries=0, concurrency=1, max_failed_prompts=1000)
    server.fault = lambda number, _: fault if number >= start else None
    assert len(until_failure(backend, "this is an outage")) == start


def test_a_prompt_that_failed_in_a_short_outage_is_answered_at_the_end(mock):
    server = mock()
    backend = connect(server, retries=0, concurrency=1, max_failed_prompts=5)
    server.fault = lambda number, _: Fault(500) if number == 4 else None
    assert all(chances(answer) == pytest.approx([0.6, 0.3]) for answer in ask(backend, REQUESTS))
