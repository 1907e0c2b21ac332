"""Asking a model, and finding the sentence in its reply."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa

from evenhand.requests import Request

# Given a step's name and its requests, one or more, returns their responses.
Ask = Callable[[str, Sequence[Request]], pa.Table]

_QUOTED = re.compile(r'["“«*`]+([^"“”«»]*?)["”»*`]+')


class Reply(NamedTuple):
    sentence: str
    cut_off: bool


def replies(responses: pa.Table, heading: str) -> list[Reply]:
    """Each reply's line under the prompt's last heading, or else its first line that introduces no other."""
    found = []
    for text, truncated in zip(
        responses["text"].to_pylist(), responses["truncated"].to_pylist(), strict=True
    ):
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        lines = [line for line in lines if not line.endswith(":")] or [""]
        line = next((line for line in lines if line.startswith(f"{heading}:")), lines[0])
        sentence = line.removeprefix(f"{heading}:").strip()
        quoted = _QUOTED.fullmatch(sentence)
        found.append(Reply(quoted[1] if quoted else sentence, truncated and text.endswith(line)))
    return found
