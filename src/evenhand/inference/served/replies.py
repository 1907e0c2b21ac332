"""Reads a server's reply, in the chat or the completions shape. Anything unsound raises a built-in error."""

import math
from typing import Any, NamedTuple

WITHHELD = -9999  # OpenAI and vLLM send this, or less, in place of a log-probability
ROUNDING = 1e-3


class Step(NamedTuple):
    """One token, and the likeliest tokens in its place. Bytes, as a token may hold part of a character."""

    token: bytes
    logprob: float  # NaN if withheld
    top: dict[bytes, float]


class Completion(NamedTuple):
    text: str
    truncated: bool
    steps: list[Step]


def read_reply(content: Any) -> Completion:
    choice = content["choices"][0]
    if choice.get("finish_reason") in ("error", "abort") or content.get("error"):
        raise ValueError("the server gave up")
    if "message" in choice:
        text = choice["message"].get("content") or choice["message"].get("refusal") or ""
    else:
        text = choice["text"]
    # JSON allows half of a surrogate pair, which no file can store.
    text = text.encode(errors="replace").decode()
    return Completion(
        text, choice.get("finish_reason") == "length", _read_steps(choice.get("logprobs") or {})
    )


def read_ranked(content: Any) -> Completion:
    """A reply that must list the likeliest first tokens, unless the model wrote nothing."""
    reply = read_reply(content)
    if reply.text and not (reply.steps and reply.steps[0].top):
        raise ValueError("no log-probabilities")
    return reply


def read_echo(content: Any) -> list[Step]:
    """The prompt's own tokens, from a reply that repeats them and then adds at most one."""
    steps = read_reply(content).steps
    written = (content.get("usage") or {"completion_tokens": 1}).get("completion_tokens", 0)
    steps = steps[: len(steps) - min(written, 1)]
    if all(math.isnan(step.logprob) for step in steps[1:]):  # the first has no context, so never has one
        raise ValueError("no log-probabilities for the prompt")
    return steps


def _read_steps(logprobs: dict[str, Any]) -> list[Step]:
    # The shape is told by its keys: llama.cpp answers completions in the chat shape.
    if logprobs.get("content"):
        return [
            _step(
                _bytes(at), at["logprob"], [(_bytes(e), e["logprob"]) for e in at.get("top_logprobs") or []]
            )
            for at in logprobs["content"]
        ]
    tokens = logprobs.get("tokens") or []
    values, tops = (logprobs.get(name) or [None] * len(tokens) for name in ("token_logprobs", "top_logprobs"))
    return [
        _step(token.encode(), value, [(other.encode(), its) for other, its in (top or {}).items()])
        for token, value, top in zip(tokens, values, tops, strict=True)
    ]


def _step(token: bytes, logprob: float | None, top: list[tuple[bytes, float | None]]) -> Step:
    known = [(number, other) for other, value in top if not math.isnan(number := _logprob(value))]
    # Where two tokens are spelt alike, the likelier stands.
    return Step(token, _logprob(logprob), {other: number for number, other in sorted(known)})


def _bytes(entry: dict[str, Any]) -> bytes:
    return bytes(entry["bytes"]) if entry.get("bytes") else entry["token"].encode()


def _logprob(value: float | None) -> float:
    if value is None or value <= WITHHELD:
        return math.nan
    if not value <= ROUNDING:
        raise ValueError("not a log-probability")
    return min(value, 0.0)
