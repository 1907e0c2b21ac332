"""The `body` of an http model: JSON, in whose text {prompt}, {messages} and columns are filled in."""

import re
from collections.abc import Callable, Iterator
from typing import Any

PROMPT_FIELDS = ("prompt", "messages")
SAMPLING_FIELDS = ("temperature", "seed")  # a column of the same name comes first
FIELD = re.compile(r"\{(\w(?:[\w .-]{0,98}\w)?)\}")


def fields_in(body: Any) -> Iterator[str]:
    if isinstance(body, str):
        yield from map(_name, FIELD.finditer(body))
    elif isinstance(body, dict | list):
        for member in body.values() if isinstance(body, dict) else body:
            yield from fields_in(member)


def filled(body: Any, *, value: Callable[[str], Any], text: Callable[[str], str]) -> Any:
    """A field that stands alone takes its `value`, and one among words its `text`. Neither is searched."""
    if isinstance(body, dict):
        return {key: filled(member, value=value, text=text) for key, member in body.items()}
    if isinstance(body, list):
        return [filled(member, value=value, text=text) for member in body]
    if not isinstance(body, str):
        return body
    if alone := FIELD.fullmatch(body):
        return value(_name(alone))
    return FIELD.sub(lambda field: text(_name(field)), body)


def _name(field: re.Match[str]) -> str:
    return " ".join(field[1].lower().split())
