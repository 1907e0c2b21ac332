"""A request as a model is sent it, and as token ids: all that an engine needs to know of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # an engine runs without the libraries that store requests
    from evenhand.storage.requests import Request


def as_sent(requests: Sequence["Request"], system_prompt: str | None) -> Sequence["Request"]:
    """With a model's own system prompt first. Outside a chat, every backend makes system text a paragraph."""
    if not system_prompt:
        return requests
    systems = {
        own: f"{system_prompt}\n\n{own}" if own else system_prompt for own in {r.system for r in requests}
    }
    return [request._replace(system=systems[request.system]) for request in requests]


class Prompt(NamedTuple):
    tokens: list[int]
    # Each choice's tokens follow tokens[:start]: the whole prompt, unless its end merges with a choice.
    start: int
    choices: Sequence[list[int]] = ()
    max_tokens: int = 0
    temperature: float = 0.0
    seed: int = 0

    @property
    def length(self) -> int:
        """The most tokens that the model will have to read."""
        scored = self.start + max(map(len, self.choices), default=0) - 1
        return max(scored, len(self.tokens) + max(self.max_tokens - 1, 0))

    @property
    def extends(self) -> list[int]:
        """For each choice, the longest other whose tokens begin it, or -1."""
        by_length = sorted(enumerate(self.choices), key=lambda choice: -len(choice[1]))
        return [
            next((i for i, other in by_length if len(other) < len(own) and own[: len(other)] == other), -1)
            for own in self.choices
        ]


class Result(NamedTuple):
    logprobs: list[float]
    reply: list[int]  # with the token that stopped it, if one did


def common_length(first: Sequence[int], second: Sequence[int], known: int = 0) -> int:
    """How many tokens two sequences begin with alike, of which the first `known` are taken on trust."""
    limit = min(len(first), len(second))
    while known < limit and first[known] == second[known]:
        known += 1
    return known
