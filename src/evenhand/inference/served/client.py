"""Sends requests to the configured server alone: paced, retried, and with the key kept out of sight."""

import json
import logging
import os
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from tenacity import (
    Retrying,
    before_sleep_log,
    retry_if_exception_type,
    stop_after_attempt,
    wait_random_exponential,
)

from evenhand.config.schema import Model
from evenhand.errors import UserError
from evenhand.progress import log

FIRST_BACKOFF, LONGEST_BACKOFF, LONGEST_RETRY_AFTER = 1.0, 60.0, 900.0  # seconds
TRANSIENT_STATUSES = {408, 409, 425, 429, *range(500, 600)} - {501}
SHORTEST_SECRET = 12  # a shorter key, such as EMPTY, may turn up in a reply by chance
QUOTED_CHARACTERS = 300

Read = TypeVar("Read")


class Refused(UserError):
    """The server understood the request and won't take it."""


class Abandoned(Exception):
    """A request gave up waiting, because another has failed for good."""


class Transient(Exception):
    """A failure that may not recur."""


class Client:
    def __init__(self, model: Model) -> None:
        self.model, self.url = model, str(model.url).rstrip("/")
        self.stopping = threading.Event()
        self._key = _read_key(model)
        self._headers = {"Content-Type": "application/json", "User-Agent": "evenhand"}
        if self._key:
            self._headers["Authorization"] = f"Bearer {self._key}"
        self._pool = _open_pool(self.url, model.concurrency)
        self._interval = 60 / model.requests_per_minute if model.requests_per_minute else 0.0
        self._lock = threading.Lock()
        self._next_start = 0.0

    def post(self, url: str, body: dict[str, Any], read: Callable[[Any], Read]) -> Read:
        """What `read` makes of the JSON reply. A reply that it can't read counts as a failed request."""
        payload = json.dumps({"model": self.model.path, **body}).encode()
        retrying = Retrying(
            retry=retry_if_exception_type(Transient),
            stop=stop_after_attempt(self.model.retries + 1),
            wait=wait_random_exponential(FIRST_BACKOFF, LONGEST_BACKOFF, min=FIRST_BACKOFF / 2),
            sleep=self._sleep,
            before_sleep=before_sleep_log(log, logging.WARNING),
            reraise=True,
        )
        try:
            return retrying(self._attempt, url, payload, read)
        except Transient as failure:
            raise UserError(
                f"{url} failed {self.model.retries + 1} time(s) running, last with {failure}. Check the "
                "server, or adjust `concurrency`, `requests_per_minute`, `timeout` or `retries`."
            ) from None

    def without_key(self, reply: str) -> str:
        return reply.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else reply

    def _attempt(self, url: str, payload: bytes, read: Callable[[Any], Read]) -> Read:
        self._await_turn()
        response, data = self._exchange(url, payload)
        status = response.status
        if status == 200:
            try:
                return read(json.loads(data))
            except (ValueError, LookupError, TypeError, AttributeError):
                raise Transient(f"a reply that lacks what was asked for: {self._quote(data)}") from None
        if status in TRANSIENT_STATUSES:
            if (wait := _retry_after(response.headers)) > LONGEST_RETRY_AFTER:
                raise UserError(f"{url} answered HTTP {status}, and asks to be left for {wait:,.0f} seconds.")
            with self._lock:  # the server's wish binds every connection
                self._next_start = max(self._next_start, time.monotonic() + wait)
            raise Transient(f"HTTP {status}: {self._quote(data)}")
        if status == 401:  # its text isn't quoted, as servers put parts of the key there
            name = self.model.api_key_env
            remedy = f"Check the key in {name}." if name else "Name the key's variable in `api_key_env`."
            raise Refused(f"{url} answered HTTP 401, unauthorised. {remedy}")
        if status < 400:
            raise Refused(
                f"{url} answered HTTP {status}. Redirects aren't followed, so set `url` to the final one."
            )
        remedy = " Check `url`, which usually ends in /v1, `api` and `path`." if status in (404, 405) else ""
        raise Refused(f"{url} answered HTTP {status}: {self._quote(data)}.{remedy}")

    def _exchange(self, url: str, payload: bytes) -> tuple[urllib3.BaseHTTPResponse, bytes]:
        timeout = self.model.timeout
        deadline = time.monotonic() + timeout
        options = {"headers": self._headers, "timeout": timeout, "retries": False, "preload_content": False}
        try:
            response = self._pool.urlopen("POST", url, body=payload, redirect=False, **options)
            parts = []
            while part := response.read1():  # in parts, since a trickle never trips the socket's time-out
                parts.append(part)
                if time.monotonic() > deadline:
                    response.close()
                    raise urllib3.exceptions.TimeoutError
            return response, b"".join(parts)
        except urllib3.exceptions.NewConnectionError as error:
            raise Transient(f"no connection ({error.__cause__})") from None
        except urllib3.exceptions.TimeoutError:
            raise Transient(f"no reply within {timeout:g} seconds") from None
        except urllib3.exceptions.HTTPError as error:
            raise Transient(f"a broken connection ({self._quote(str(error).encode())})") from None

    def _await_turn(self) -> None:
        while True:
            with self._lock:
                now = time.monotonic()
                if (wait := self._next_start - now) <= 0:
                    self._next_start = now + self._interval
                    return
            self._sleep(wait)

    def _sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Abandoned

    def _quote(self, data: bytes) -> str:
        """The server's own words, on one line."""
        text = data.decode(errors="replace")
        with suppress(ValueError, LookupError, TypeError):
            content = json.loads(text)
            text = str(content)  # undoes JSON's escapes, which could disguise the key
            text = str(content["error"]["message"])
        if self._key:
            text = text.replace(self._key, "[key]")
        return repr(" ".join(text.split())[:QUOTED_CHARACTERS])


def _read_key(model: Model) -> str:
    if model.api_key_env is None:
        return ""
    key = os.environ.get(model.api_key_env, "").strip()
    if not re.fullmatch(r"[!-~]+", key):
        fault = "holds spaces or characters that no key has" if key else "is empty or not set"
        raise UserError(f"the environment variable {model.api_key_env} {fault}. Export the API key in it.")
    return key


def _open_pool(url: str, connections: int) -> urllib3.PoolManager:
    """Only HTTPS goes through the environment's proxy, whose tunnel can't read the key."""
    try:
        address = urllib3.util.parse_url(url)
    except ValueError:
        raise UserError(f"{url} is not a valid address. Correct `url`.") from None
    proxy = getproxies().get("https")
    if not proxy or address.scheme != "https" or proxy_bypass(str(address.netloc)):
        return urllib3.PoolManager(maxsize=connections)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers, maxsize=connections)


def _retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a server asks for, as a number or as a date."""
    wish = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", wish):
        return float(wish)
    with suppress(ValueError):
        return parsedate_to_datetime(wish).timestamp() - time.time()
    return 0.0
