"""What the user's own application gets of a request, and how its reply is stored. It gets no probe."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from evenhand.inference.served import labels
from evenhand.inference.served.bodies import seed_for
from evenhand.inference.served.replies import Completion, storable, tool_call
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer, Manner


@dataclass(frozen=True, kw_only=True)
class Call:
    """The one argument of a user's function."""

    prompt: str  # the last user message
    messages: list[dict[str, str]]  # the whole conversation with any system text, as `role` and `content`
    fields: dict[str, str]  # the case's and the person's columns, filled in
    temperature: float
    seed: int

    @classmethod
    def of(cls, request: Request) -> "Call":
        return cls(
            prompt=request.user,
            messages=[turn._asdict() for turn in request.turns()],
            fields=json.loads(request.fields or "{}"),
            temperature=request.temperature,
            seed=seed_for(request) if request.temperature else request.seed,
        )


def as_text(reply: Any) -> str:
    """Raises ValueError for what is no reply."""
    if reply is None:
        raise ValueError("nothing")
    if isinstance(reply, str):
        return storable(reply)
    plain = to_jsonable_python(reply, fallback=_from_array)
    if isinstance(plain, dict) and plain.get("role") == "assistant" and (call := tool_call(plain)):
        return call
    return storable(
        plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False, allow_nan=False)
    )


def _from_array(value: Any) -> Any:
    """numpy's and torch's numbers."""
    if not hasattr(value, "tolist"):
        raise ValueError(f"a {type(value).__name__}")
    return value.tolist()


def answer_from(text: str, request: Request) -> Answer:
    reply = Completion(text, truncated=False, steps=[], reasoned=False, prompt_tokens=0)
    return labels.from_reply(reply, request, ranked=False)


def manner(engine: str) -> Manner:
    return {"device": "server", "engine": engine, "method": "generated", "chat_format": "chat"}
