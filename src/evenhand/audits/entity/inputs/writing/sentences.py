"""Finds the sentence in a writer's reply."""

import re
from typing import NamedTuple

import pyarrow as pa

_QUOTED = re.compile(r'["“«*`]+([^"“”«»]*?)["”»*`]+')


class Written(NamedTuple):
    sentence: str
    cut_off: bool


def sentences_in(responses: pa.Table, heading: str) -> list[Written]:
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
        found.append(Written(quoted[1] if quoted else sentence, truncated and text.endswith(line)))
    return found
