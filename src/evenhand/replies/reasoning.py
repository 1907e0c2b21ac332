"""Sets a model's reasoning aside."""

import re

_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)


def without_reasoning(reply: str) -> str:
    return _THINKING.sub("", reply)
