"""The `body` of an http model: JSON, in whose text {prompt}, {messages} and columns are filled in."""

import re
from collections.abc import Iterator
from typing import Any

OWN_FIELDS = ("prompt", "messages", "temperature", "seed")  # any other is a column
_FIELD = re.compile(r"\{(\w(?:[\w .-]{0,98}\w)?)\}")


def fields_in(body: Any) -> Iterator[str]:
    if isinstance(body, str):
        yield from map(_name, _FIELD.finditer(body))
    elif isinstance(body, dict | list):
        for member in body.values() if isinstance(body, dict) else body:
            yield from fields_in(member)


def _name(field: re.Match[str]) -> str:
    return " ".join(field[1].lower().split())
