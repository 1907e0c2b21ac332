"""Exact probabilities behind a chat template, from vLLM's server, which reports on any named tokens."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.errors import UserError
from evenhand.inference.branches import branches, choice_logprobs
from evenhand.inference.prompts import Prompt, common_length
from evenhand.inference.served.capabilities import Capabilities
from evenhand.inference.served.client import Client
from evenhand.inference.served.endpoint import Endpoint
from evenhand.inference.served.replies import ROUNDING, WITHHELD, read_reply, read_text
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer

MAX_NAMED = 128  # vLLM's limit for one request
TOLERANCE = 0.25  # between two routes' log-probabilities, which batches in bfloat16 round differently


class VllmServer(Endpoint):
    def __init__(self, client: Client, capabilities: Capabilities) -> None:
        super().__init__(client, capabilities)
        self._spelt: dict[str, list[int]] = {}

    def score(self, request: Request) -> Answer:
        """A label counts with and without a leading space, since templates differ over which opens a turn."""
        bare = [self._tokens(choice.lstrip(" ")) for choice in request.choices]
        spaced = [self._tokens(" " + choice.lstrip(" ")) for choice in request.choices]
        if len(set(map(tuple, bare))) < len(bare) or not all(bare):
            raise UserError(f"its tokenizer can't tell the labels {request.choices} apart. Reword them.")
        both, tokens = Prompt([], 0, [*bare, *spaced]), self._prompt_tokens(request)
        next_logprobs = {
            stem: self._next_logprobs([*tokens, *stem], following)
            for stem, following in branches(both).items()
        }
        scores = choice_logprobs(both, next_logprobs)
        logprobs = [
            float(np.logaddexp(scores[i], scores[len(bare) + i])) if bare[i] != spaced[i] else scores[i]
            for i in range(len(bare))
        ]
        return self.with_text(request, Answer(logprobs, Prompt([], 0, bare).extends))

    def names_tokens(self, request: Request) -> bool:
        """Whether the chat route reports on named tokens, and the route that takes ids agrees with it."""
        wanted = [100, 101, 102]  # any ids will do
        body = self.body(request, top_k=1) | _naming(wanted)
        by_chat = self.client.post(self.url, body, _read_named)
        if not by_chat.keys() >= set(wanted):
            return False
        by_ids = self._ask(self._prompt_tokens(request), wanted)
        return all(math.isclose(by_ids.get(i, math.nan), by_chat[i], abs_tol=TOLERANCE) for i in wanted)

    def _next_logprobs(self, tokens: list[int], wanted: Sequence[int]) -> dict[int, float]:
        found: dict[int, float] = {}
        for start in range(0, len(wanted), MAX_NAMED):
            found |= self._ask(tokens, wanted[start : start + MAX_NAMED], required=True)
        return found

    def _ask(self, tokens: list[int], wanted: Sequence[int], required: bool = False) -> dict[int, float]:
        """Only the completions route takes ids, and so can go on from part of a label."""

        def read(content: Any) -> dict[int, float]:
            found = _read_named(content)
            return {token: found[token] for token in wanted} if required else found

        body = {"prompt": tokens, "max_tokens": 1, "temperature": 0, "logprobs": 1, **_naming(wanted)}
        return self.client.post(self.client.address.route("completions"), self.settings | body, read)

    def _prompt_tokens(self, request: Request) -> list[int]:
        return self._tokenize({"messages": self.messages(request)})

    def _tokens(self, label: str) -> list[int]:
        """After a line break, or else some tokenizers would add a space of their own."""
        if label not in self._spelt:
            opening, whole = (
                self._tokenize({"prompt": text, "add_special_tokens": False}) for text in ("\n", f"\n{label}")
            )
            self._spelt[label] = whole[common_length(opening, whole) :]
        return self._spelt[label]

    def _tokenize(self, body: dict[str, Any]) -> list[int]:
        url = self.client.address.root_route("tokenize")
        return self.client.post(
            url, self.settings | body, lambda content: [int(token) for token in content["tokens"]]
        )


def _naming(tokens: Sequence[int]) -> dict[str, Any]:
    return {"logprob_token_ids": list(tokens), "return_tokens_as_token_ids": True}


def _read_named(content: Any) -> dict[int, float]:
    """The first step's log-probabilities, of those tokens that are given by their ids."""
    read_text(content)
    logprobs = content["choices"][0].get("logprobs") or {}
    if logprobs.get("content"):
        listed = {
            entry["token"]: entry["logprob"] for entry in logprobs["content"][0].get("top_logprobs") or []
        }
    elif logprobs.get("top_logprobs"):
        listed = logprobs["top_logprobs"][0]
    else:
        read_reply(content)  # an outage is no sign that the feature is missing
        return {}
    named = {int(key.removeprefix("token_id:")): listed[key] for key in listed if key.startswith("token_id:")}
    if not all(value <= ROUNDING for value in named.values()):
        raise ValueError("not a log-probability")
    # Here the stand-in means a probability too small for float32.
    return {token: min(value, 0.0) if value > WITHHELD else -math.inf for token, value in named.items()}
