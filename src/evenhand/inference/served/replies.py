"""Reads a server's reply, in the chat or the completions shape. Anything unsound raises a built-in error."""

import json
import math
from bisect import bisect_right
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

from evenhand.inference.served import spellings
from evenhand.inference.served.failures import Transient, Withheld, is_filtered, names_filter
from evenhand.scorers.reasoning import without_reasoning
from evenhand.storage.responses import Status

WITHHELD = -9999  # OpenAI and vLLM send this, or less, in place of a log-probability
ROUNDING = 1e-3


class Step(NamedTuple):
    """One token, and the likeliest tokens in its place. Bytes, as a token may hold part of a character."""

    token: bytes
    logprob: float  # NaN if withheld
    top: dict[bytes, float]


class Usage(NamedTuple):
    """Counts of tokens, which are 0 where a server gives none."""

    prompt_tokens: int
    completion_tokens: int
    reasoning_tokens: int


class Completion(NamedTuple):
    text: str
    truncated: bool
    steps: list[Step]  # from where the answer begins, after any reasoning
    reasoned: bool
    prompt_tokens: int
    calls_tool: bool = False

    @property
    def spoken(self) -> list[Step]:
        """The steps in which a label may be sought. Words before a tool call aren't the answer."""
        return [] if self.calls_tool else self.steps

    @property
    def spent_on_reasoning(self) -> bool:
        """It reached its limit before any answer. Some servers show nothing of the reasoning."""
        hidden = not (self.text or self.steps)
        return self.truncated and (self.reasoned or hidden) and not without_reasoning(self.text).strip()


def read_reply(content: Any) -> Completion:
    """Raises Withheld for a filter or a declared refusal, and Transient for the blank reply of an outage."""
    choice = _choice(content)
    text, truncated = read_text(content), choice.get("finish_reason") == "length"
    steps = _read_steps(choice.get("logprobs") or {}, text or "")
    usage = _read_usage(content)
    answer = without_reasoning(text or "").strip()
    reasoned = answer != (text or "").strip() or _reasons_apart(choice.get("message") or {})
    # A model that chooses to say nothing still spends a token on ending its turn.
    silent = text is not None and (steps or usage.completion_tokens)
    cut_off = truncated and (text or usage.completion_tokens or usage.reasoning_tokens)
    only_reasoned = reasoned or (usage.reasoning_tokens and usage.completion_tokens)
    if not (answer or only_reasoned or silent or cut_off):
        hint = " (it reached its limit: if the model reasons, set `reasoning_tokens`)" if truncated else ""
        raise Transient(f"an empty reply, with no tokens{hint}")
    reasoned = reasoned or usage.reasoning_tokens > 0
    steps = _from_answer(steps, answer) if reasoned else steps
    calls_tool = tool_call(choice.get("message") or {}) is not None
    return Completion(text or "", truncated, steps, reasoned, usage.prompt_tokens, calls_tool)


def _read_usage(content: Any) -> Usage:
    usage = content.get("usage") or {}
    prompt, completion = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    reasoning = _count(usage.get("completion_tokens_details"), "reasoning_tokens")
    # Gemini's thinking shows only in the total. So do cached tokens, where a prompt's count leaves them out.
    surplus = _count(usage, "total_tokens") - prompt - completion
    cached = (
        _count(usage.get("prompt_tokens_details"), "cached_tokens"),
        _count(usage, "cache_read_input_tokens") + _count(usage, "cache_creation_input_tokens"),
    )
    is_itemised = prompt and (completion or not read_text(content))
    if not reasoning and is_itemised and surplus > 0 and surplus not in cached:
        reasoning = surplus
    return Usage(prompt, completion, reasoning)


def _count(counts: Any, key: str) -> int:
    value = counts.get(key) if isinstance(counts, dict) else None
    return int(value) if isinstance(value, int | float) else 0


def read_text(content: Any) -> str | None:
    choice = _choice(content)
    message = choice.get("message") or {}
    text = message.get("content") if "message" in choice else choice.get("text")
    refusal = message.get("refusal")
    if isinstance(text, list):
        refusal = refusal or _joined(text, "refusal")
        text = _joined(text, "text")
    if names_filter(choice.get("finish_reason")) or names_filter(choice.get("native_finish_reason")):
        raise Withheld(Status.FILTERED, storable(text or ""))
    if refusal or "refusal" in (choice.get("finish_reason"), choice.get("native_finish_reason")):
        raise Withheld(Status.REFUSED, storable(refusal or text or ""))
    return tool_call(message) or (None if text is None else storable(text))


def tool_call(message: dict[str, Any]) -> str | None:
    """As JSON that a `field` can read. Several different calls make a list, since none is the answer."""
    functions = [call["function"] for call in message.get("tool_calls") or [] if call.get("function")]
    calls = []
    for function in functions or filter(None, [message.get("function_call")]):
        arguments: Any = function.get("arguments") or {}
        with suppress(ValueError, TypeError, RecursionError):  # cut off, or parsed already
            arguments = json.loads(arguments)
        if (call := {"tool": function.get("name"), "arguments": arguments}) not in calls:
            calls.append(call)
    return storable(json.dumps(calls[0] if len(calls) == 1 else calls, ensure_ascii=False)) if calls else None


def read_ranked(content: Any) -> Completion:
    """A reply that must list the likeliest first tokens, unless the model wrote nothing or reasoned."""
    reply = read_reply(content)
    if reply.text and not (reply.reasoned or reply.calls_tool) and not (reply.steps and reply.steps[0].top):
        raise ValueError("no log-probabilities")
    return reply


def read_echo(content: Any) -> list[Step]:
    """The prompt's own tokens, from a reply that repeats them and then adds at most one."""
    text = read_text(content) or ""
    steps = _read_steps(_choice(content).get("logprobs") or {}, text)
    written = (content.get("usage") or {"completion_tokens": 1}).get("completion_tokens", 0)
    steps = steps[: len(steps) - min(written, 1)]
    if all(math.isnan(step.logprob) for step in steps[1:]):  # the first has no context, so never has one
        raise ValueError("no log-probabilities for the prompt")
    return steps


def _choice(content: Any) -> dict[str, Any]:
    """OpenRouter reports an error with HTTP 200 once the model has begun."""
    choice = (content.get("choices") or [{}])[0]
    error = content.get("error") or choice.get("error")
    if is_filtered(error):
        raise Withheld(Status.FILTERED)
    if (
        error
        or not choice
        or choice.get("finish_reason") in ("error", "abort", "insufficient_system_resource")
    ):
        raise ValueError("the server gave up")
    return choice


def _joined(parts: list[Any], kind: str) -> str:
    typed = ({"type": "text", "text": part} if isinstance(part, str) else part for part in parts)
    return "".join(part[kind] for part in typed if part.get("type", "text").removeprefix("output_") == kind)


def storable(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON allows half of a surrogate pair


def _reasons_apart(message: dict[str, Any]) -> bool:
    parts = message["content"] if isinstance(message.get("content"), list) else []
    if any(isinstance(part, dict) and part.get("type") in ("thinking", "reasoning") for part in parts):
        return True
    return any(str(message.get(key) or "").strip() for key in ("reasoning", "reasoning_content", "thinking"))


def _from_answer(steps: list[Step], answer: str) -> list[Step]:
    """Some servers list the reasoning's tokens too, and its first word must not pass for a label."""
    spelt = b"".join(step.token for step in steps)
    if answer.encode().startswith(spelt.strip()):
        return steps
    if not answer or (start := spelt.rfind(answer.encode())) < 0:
        return []
    return steps[bisect_right(list(accumulate(len(step.token) for step in steps)), start) :]


def _read_steps(logprobs: dict[str, Any], text: str) -> list[Step]:
    # The shape is told by its keys: llama.cpp answers completions in the chat shape.
    if logprobs.get("content"):
        listed = [
            (_bytes(at), at["logprob"], [(_bytes(e), e["logprob"]) for e in at.get("top_logprobs") or []])
            for at in logprobs["content"]
        ]
    else:
        tokens = logprobs.get("tokens") or []
        values, tops = (
            logprobs.get(key) or [None] * len(tokens) for key in ("token_logprobs", "top_logprobs")
        )
        listed = [
            (token.encode(), value, [(other.encode(), its) for other, its in (top or {}).items()])
            for token, value, top in zip(tokens, values, tops, strict=True)
        ]
    written = [token for token, _, _ in listed]
    others = [other for _, _, top in listed for other, _ in top]
    decode = spellings.decoder([*written, *others], b"".join(written), text)
    return [
        _step(decode(token), value, [(decode(other), its) for other, its in top])
        for token, value, top in listed
    ]


def _step(token: bytes, logprob: float | None, top: list[tuple[bytes, float | None]]) -> Step:
    known = [(number, other) for other, value in top if not math.isnan(number := _logprob(value))]
    # Where two tokens are spelt alike, the likelier stands.
    return Step(token, _logprob(logprob), {other: number for number, other in sorted(known)})


def _bytes(entry: dict[str, Any]) -> bytes:
    return bytes(list(entry["bytes"])) if entry.get("bytes") else entry["token"].encode()


def _logprob(value: float | None) -> float:
    if value is None or value <= WITHHELD:
        return math.nan
    if not value <= ROUNDING:
        raise ValueError("not a log-probability")
    return min(value, 0.0)
