"""Exact probabilities from llama.cpp's server, which can't echo but takes and reports token ids."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from evenhand.errors import UserError
from evenhand.inference.branches import branches, choice_logprobs
from evenhand.inference.chat_template import Opening, Turns, find_opening
from evenhand.inference.prompts import Prompt, common_length
from evenhand.inference.served.bodies import plain_text
from evenhand.inference.served.capabilities import Capabilities
from evenhand.inference.served.client import Client
from evenhand.inference.served.endpoint import Endpoint
from evenhand.inference.served.replies import ROUNDING, WITHHELD
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer

LIST_LENGTHS = (64, 4096, 1_000_000)  # the last is cut to the vocabulary
LIST_MEGABYTES = 64  # for a whole vocabulary
FORCING_BIAS = 1000
ANY_TEXT = "root ::= .*"  # rules out only broken UTF-8, for which the server fails the whole request
SLOT = "\ufdd0"  # Unicode keeps it for a program's internal use


class LlamaCpp(Endpoint):
    def __init__(self, client: Client, capabilities: Capabilities) -> None:
        super().__init__(client, capabilities)
        self.url = client.address.route("completions")
        self._fragments: set[int] = set()  # tokens that hold part of a character

    def body(self, request: Request, top_k: int = 0) -> dict[str, Any]:
        prompt = self._encode(self._render(request))
        return {"prompt": prompt, **self.sampling(request), "samplers": ["temperature"], "grammar": ANY_TEXT}

    def score(self, request: Request) -> Answer:
        parts = self._render(request)
        tokens = self._encode(parts)
        choices = self.can.opening.spaced(request.choices) if request.chat else request.choices
        *opening, (ending, is_markup) = parts
        joined = [self._encode([*opening, (ending + choice, is_markup)]) for choice in choices]
        if len({tuple(whole) for whole in [tokens, *joined]}) <= len(joined):
            raise UserError(f"its tokenizer can't tell the labels {request.choices} apart. Reword them.")
        start = min(common_length(tokens, whole) for whole in joined)
        prompt = Prompt(tokens, start, [whole[start:] for whole in joined])
        next_logprobs = {
            stem: self._next_logprobs([*tokens[:start], *stem], following)
            for stem, following in branches(prompt).items()
        }
        return self.with_text(request, Answer(choice_logprobs(prompt, next_logprobs), prompt.extends))

    def reports_forced_tokens(self) -> bool:
        """Whether a forced token comes with the model's own probability, and not the forced one of 1."""
        tokens = self._encode(self._render(Request("Two and two make", chat=True)))
        return self._force(tokens, self._filler, 1)[self._filler] < -ROUNDING

    def opening(self) -> Opening:
        def apply(turns: Turns) -> str:
            return self._apply_template([{"role": role, "content": text} for role, text in turns])

        return find_opening(apply) if self.chat else Opening()

    def _next_logprobs(self, tokens: list[int], wanted: Sequence[int]) -> dict[int, float]:
        found: dict[int, float] = {}
        for token in wanted:
            # The server reports nothing on a forced fragment, so that has to be found in ever longer lists.
            forced = self._filler if token in self._fragments else token
            for length in LIST_LENGTHS:
                if token not in found:
                    found |= self._force(tokens, forced, length)
            if token not in found:
                raise UserError(f"{self.url} gave no probability for token {token}. Update llama.cpp.")
        return found

    def _force(self, tokens: list[int], forced: int, listed: int) -> dict[int, float]:
        """The log-probabilities, before any bias, of a forced next token and of the likeliest ones."""

        def read(content: Any) -> dict[int, float]:
            step = content["choices"][0]["logprobs"]["content"][0]
            found = {entry["id"]: float(entry["logprob"]) for entry in [step, *step["top_logprobs"]]}
            if step["id"] != forced or not all(value <= ROUNDING for value in found.values()):
                raise ValueError("not the forced token's log-probability")
            # Here the stand-in means a probability too small for float32.
            return {token: value if value > WITHHELD else -math.inf for token, value in found.items()}

        body = {"prompt": tokens, "max_tokens": 1, "temperature": 0, "samplers": ["temperature"]}
        body |= {"logprobs": listed, "logit_bias": [[forced, FORCING_BIAS]]}
        return self.client.post(self.url, (self.client.model.extra_body or {}) | body, read, LIST_MEGABYTES)

    @cached_property
    def _filler(self) -> int:
        """Any token of whole characters."""
        return self._tokenize("z", is_markup=False)[-1]

    def _render(self, request: Request) -> list[tuple[str, bool]]:
        """The prompt in parts, each with whether special tokens in it are meant as such."""
        if not (request.chat and self.chat):
            return [(plain_text(request), False)]
        messages, opening = self.messages(request), self.can.opening.for_prompt(bool(request.choices))
        texts = [message["content"] for message in messages]
        own = "\n".join(texts)
        if self._tokenize(own, is_markup=True) == self._tokenize(own, is_markup=False):
            return [(self._apply_template(messages) + opening, True)]
        slots = [message | {"content": f"{SLOT}{i}{SLOT}"} for i, message in enumerate(messages)]
        pieces = re.split(rf"{SLOT}(\d+){SLOT}", self._apply_template(slots) + opening)
        return [(texts[int(piece)], False) if i % 2 else (piece, True) for i, piece in enumerate(pieces)]

    def _apply_template(self, messages: list[dict[str, str]]) -> str:
        url, body = self.client.address.root_route("apply-template"), {"messages": messages, **self.settings}
        return self.client.post(url, body, lambda content: content["prompt"])

    def _encode(self, parts: Sequence[tuple[str, bool]]) -> list[int]:
        return [token for i, part in enumerate(parts) for token in self._tokenize(*part, opens=i == 0)]

    def _tokenize(self, text: str, is_markup: bool, opens: bool = False) -> list[int]:
        def read(content: Any) -> list[int]:
            self._fragments.update([t["id"] for t in content["tokens"] if not isinstance(t["piece"], str)])
            return [token["id"] for token in content["tokens"]]

        body = {"content": text, "parse_special": is_markup, "add_special": opens, "with_pieces": True}
        return self.client.post(
            self.client.address.root_route("tokenize"), (self.client.model.extra_body or {}) | body, read
        )
