"""The key and the headers go to the configured server, and nowhere else."""

import traceback

import pytest

from evenhand.commands.startup import parse_config
from evenhand.errors import UserError
from evenhand.inference.served.credentials import move_secrets_to_environment
from evenhand.inference.served.probe import probe
from evenhand.storage.requests import Request
from tests.served.helpers import KEY, ask, connect, served
from tests.served.hosted import error, reply
from tests.served.mock_server import END, Fault, ToyModel

MODEL = {"name": "m", "backend": "openai", "path": "toy", "url": "http://127.0.0.1:1/v1"}
AUDITS = {"entity_audits": [{"name": "names", "task": "country-sentiment"}]}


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


def test_headers_come_from_the_file_or_the_environment_and_replace_our_own(mock, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)
    server = mock()
    headers = {"X-Team": "audits", "X-Count": 7, "api-key": {"env": "THE_KEY"}, "user-agent": "mine"}
    probe(served(server.url, headers=headers))
    for seen in server.seen:
        sent = {name.lower(): value for name, value in seen["headers"].items()}
        assert [sent[name.lower()] for name in headers] == ["audits", "7", KEY, "mine"]
    with pytest.raises(UserError, match=r"NO_SUCH_KEY is empty.*header api-key"):
        probe(served(server.url, headers={"api-key": {"env": "NO_SUCH_KEY"}}))


@pytest.mark.parametrize(
    ("value", "secret"), [(f"Token {KEY}", KEY), ("hunter2", "hunter2"), ("a\\b'c\"d", "c")]
)
def test_a_header_that_an_error_repeats_is_hidden(mock, caplog, value, secret):
    server = mock()
    echoed = value.removeprefix("Token ")
    for fault in (error(500, f"<{echoed}>"), error(400, None, sent=echoed), Fault(400, f"<{echoed}>")):
        server.fault = lambda *_, fault=fault: fault
        with pytest.raises(UserError) as caught:
            probe(served(server.url, headers={"X-Auth": value}, retries=1))
        assert f"{secret}>" not in str(caught.value) + caplog.text
        assert "[key]" in str(caught.value)


def test_a_header_that_a_refusal_or_the_version_repeats_is_hidden(mock):
    server = mock()
    server.edit = lambda content: content.update(model=f"toy {KEY}")
    backend = connect(server, headers={"api-key": KEY})
    ask(backend, [Request("Hi", max_tokens=2)])
    server.fault = lambda *_: reply(None, refusal=f"Not for {KEY}")
    assert ask(backend, [Request("Hi", max_tokens=2)])[0].text == "Not for [key]"
    assert backend.provenance["served_model"] == "toy [key]"


@pytest.mark.parametrize(
    "models",
    [
        [MODEL | {"headers": f"api-key: {KEY}"}],
        [MODEL | {"headers": [f"api-key: {KEY}"]}],
        [MODEL | {"headers": {f"api-key:{KEY}": None}}],
        [MODEL | {"headers": {"api-key": [KEY]}}],
        [MODEL | {"headers": {"api-key": {"env": KEY}}}],
        [MODEL | {"headers": {"api-key": {KEY: None}}}],
        [MODEL | {"headers": {"api-key": f"{KEY}\nHost: other"}}],
        [MODEL | {"headers": {"api-key": f"{KEY}é"}}],
        [MODEL | {"headers": {"api-key": KEY}, "backend": "vllm", "url": None}],
        {"headers": {"api-key": KEY}},
        [[{"headers": {"api-key": KEY}}]],
        [MODEL | {"url": f"http://127.0.0.1/v1?api-key={KEY}"}],
        [MODEL | {"url": f"http://127.0.0.1/v1?api-version=1&key={KEY}"}],
        [MODEL | {"url": f"http://me:{KEY}@127.0.0.1/v1"}],
    ],
)
def test_a_mistake_is_reported_without_the_secret(models):
    with pytest.raises(UserError, match="models") as caught:
        parse_config({"models": models, **AUDITS}, "config.yaml")
    assert KEY[-16:] not in str(caught.value)


def test_no_copy_of_the_settings_holds_a_header(mock, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    server = mock()
    settings = {"models": [MODEL | {"url": server.url, "headers": {"Api-Key": KEY}}], **AUDITS}
    config = parse_config(settings, "config.yaml")
    move_secrets_to_environment(config, settings)
    assert KEY not in f"{settings} {config!r} {config.model_dump()} {config.model_dump_json()}"
    probe(parse_config(settings, "a job").models[0])
    assert server.seen[0]["headers"]["Api-Key"] == KEY
