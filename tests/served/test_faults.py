"""Failures, pacing and the key. Waits are checked only from below, so a slow machine can't fail them."""

import socket
import threading
import time
import traceback
from email.utils import formatdate
from itertools import pairwise

import pytest

from evenhand.errors import UserError
from evenhand.inference.served.probe import probe
from evenhand.storage.requests import Request
from tests.served.helpers import KEY, ask, chances, connect, served
from tests.served.mock_server import END, Fault, ToyModel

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
    assert until_failure(backend, cause) == [0, 1, 2, 3, 4]
    assert len(server.seen) == 5 + tries


def test_replies_under_way_are_kept_and_the_refused_prompt_is_named(mock):
    server = mock()
    backend = connect(server, concurrency=4)
    all_sent = threading.Barrier(4, timeout=30)

    def refuse_the_first(_, body):
        all_sent.wait()
        if body["messages"][0]["content"] == "Case 00:":
            return Fault(400, '{"error": {"message": "too long"}}')
        backend.client.stopping.wait(30)

    server.fault = refuse_the_first
    assert until_failure(backend, "HTTP 400: 'too long'.*Case 00:") == [1, 2, 3]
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


def test_prompts_that_begin_alike_go_together(mock):
    server = mock()
    requests = [Request(f"Q{n % 4}", f"Persona {n % 3}", chat=True, max_tokens=1) for n in range(12)]
    ask(connect(server, concurrency=1), requests)
    systems = [seen["body"]["messages"][0]["content"] for seen in server.seen]
    assert sum(one != other for one, other in pairwise(systems)) == 2


def test_openai_variables_supply_nothing(mock, monkeypatch):
    server, other = mock(), mock()
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    for name in ("OPENAI_BASE_URL", "http_proxy", "https_proxy"):
        monkeypatch.setenv(name, other.url)
    probe(served(server.url))
    assert server.seen and not other.seen
    assert KEY not in str(server.seen)


def test_a_proxy_is_asked_for_a_tunnel_and_never_sees_the_key(mock, monkeypatch):
    server, proxy = mock(), mock()
    monkeypatch.setenv("THE_KEY", KEY)
    monkeypatch.setenv("https_proxy", f"http://me:hunter2@127.0.0.1:{proxy.server_port}")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(UserError, match="403") as caught:
        probe(served(server.url.replace("http:", "https:"), api_key_env="THE_KEY", retries=0))
    assert [seen["path"] for seen in proxy.seen] == [f"127.0.0.1:{server.server_port}"]
    assert KEY not in str(proxy.seen)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("status", [302, 307, 308])
def test_the_key_follows_no_redirect(mock, monkeypatch, status):
    monkeypatch.setenv("THE_KEY", KEY)
    server, other = mock(), mock()
    server.fault = lambda *_: Fault(status, headers=[("Location", f"{other.url}/chat/completions")])
    with pytest.raises(UserError, match="Redirects aren't followed"):
        probe(served(server.url, api_key_env="THE_KEY"))
    assert server.seen[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    assert not other.seen


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_a_key_that_the_server_repeats_is_hidden(mock, monkeypatch, caplog, status):
    monkeypatch.setenv("THE_KEY", KEY)
    server = mock()
    escaped = KEY.replace("/", "\\/")
    server.fault = lambda *_: Fault(status, f'{{"detail": "you sent {escaped}"}}')
    with pytest.raises(UserError) as caught:
        probe(served(server.url, api_key_env="THE_KEY", retries=1))
    assert KEY[-16:] not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_a_key_in_a_reply_is_hidden(mock, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)
    server = mock(ToyModel(lambda text: {END if KEY in text else KEY: 1}), key=KEY)
    assert ask(connect(server, api_key_env="THE_KEY"), [Request("Hi", max_tokens=2)])[0].text == "[key]"


@pytest.mark.parametrize(("value", "fault"), [("", "empty or not set"), (f"{KEY}\nmore", "holds spaces")])
def test_an_unusable_key_is_reported_before_anything_is_sent(mock, monkeypatch, value, fault):
    monkeypatch.setenv("THE_KEY", value)
    server = mock()
    with pytest.raises(UserError, match=f"THE_KEY .*{fault}") as caught:
        probe(served(server.url, api_key_env="THE_KEY"))
    assert KEY not in str(caught.value)
    assert not server.seen
