"""Answers one request through the OpenAI API, by the best method that the server offers."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from evenhand.errors import UserError
from evenhand.inference.served import labels
from evenhand.inference.served.capabilities import RANKED_TOKENS, Capabilities
from evenhand.inference.served.client import Client
from evenhand.inference.served.replies import Completion, Step, read_echo, read_ranked, read_reply, read_text
from evenhand.inference.served.truncation import TruncationCheck
from evenhand.scorers.reasoning import without_reasoning
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer

MAX_CUT_OFF_SHARE = 0.2  # of the latest replies, which reasoning may use up
MIN_REPLIES, MAX_REPLIES = 32, 100  # on which that share is judged


class Endpoint:
    def __init__(self, client: Client, capabilities: Capabilities) -> None:
        self.client, self.can = client, capabilities
        self.chat = client.model.api == "chat"
        self.url = client.address.route("chat/completions" if self.chat else "completions")
        self.reasoned = False  # in any reply so far
        self._cut_off: deque[bool] = deque(maxlen=MAX_REPLIES)
        self._lock = threading.Lock()
        self._truncation = TruncationCheck(self._count_tokens)

    def answer(self, request: Request) -> Answer:
        if not request.max_tokens:
            return self.score(request._replace(temperature=0.0))
        # Only the top k come free with a reply; other scores would multiply its cost.
        ranked = bool(request.choices and self.can.top_k and not request.temperature)
        reply = self.complete(request, top_k=self.can.top_k if ranked else 0)
        scores = labels.from_top(reply.steps, request.choices) if ranked else labels.unscored(request.choices)
        return scores._replace(text=reply.text, truncated=reply.truncated)

    def score(self, request: Request) -> Answer:
        if self.can.scoring == "echo":
            return self.with_text(request, self._score_by_echo(request))
        request = request._replace(max_tokens=self.can.label_tokens)
        if self.can.top_k:
            reply = self.complete(request, top_k=self.can.top_k, read=read_ranked)
            scores = labels.from_top(reply.steps[:RANKED_TOKENS], request.choices)
        else:
            reply = self.complete(request)
            scores = labels.from_text(without_reasoning(reply.text), request.choices)
        return scores._replace(text=reply.text, truncated=reply.truncated)

    def with_text(self, request: Request, scores: Answer) -> Answer:
        """Exact scores come with no reply. Where the model would rather say something else, ask what."""
        if np.nansum(np.exp(scores.logprobs)) >= 0.5:
            return scores
        body = self.body(request._replace(max_tokens=self.can.label_tokens))
        return scores._replace(text=self.client.post(self.url, body, read_text) or "")

    def complete(
        self, request: Request, top_k: int = 0, read: Callable[[Any], Completion] = read_reply
    ) -> Completion:
        reply = self.client.post(self.url, self.body(request, top_k), read)
        self.reasoned |= reply.reasoned
        self._truncation.require_whole(request, reply.prompt_tokens)
        self._require_room_to_reason(reply)
        return reply

    def _count_tokens(self, request: Request) -> int:
        return self.client.post(self.url, self.body(request), read_reply).prompt_tokens

    def _require_room_to_reason(self, reply: Completion) -> None:
        """A model may reason on only some prompts, and so have passed the probe."""
        with self._lock:
            self._cut_off.append(reply.spent_on_reasoning)
            cut_off, latest = sum(self._cut_off), len(self._cut_off)
        if reply.spent_on_reasoning and latest >= MIN_REPLIES and cut_off > MAX_CUT_OFF_SHARE * latest:
            raise UserError(
                f"{cut_off} of its last {latest} replies ended while it was still reasoning. Turn that off "
                "in `extra_body`, as with {reasoning_effort: none}, or give it more `reasoning_tokens`."
            )

    def body(self, request: Request, top_k: int = 0) -> dict[str, Any]:
        prompt = {"messages": self.messages(request)} if self.chat else {"prompt": plain_text(request)}
        body = prompt | self.sampling(request)
        if top_k:
            body |= {"logprobs": True, "top_logprobs": top_k} if self.chat else {"logprobs": top_k}
        return body

    def echo_body(self, request: Request, choice: str) -> dict[str, Any]:
        body = self.body(request, top_k=1)
        one_token = {self.can.length_key: 1}  # some servers read 0 as no limit
        return body | one_token | {"prompt": body["prompt"] + choice, "echo": True}

    def sampling(self, request: Request) -> dict[str, Any]:
        body = self.settings | {self.can.length_key: self.can.limit(request.max_tokens)}
        if request.temperature or self.can.greedy:
            body["temperature"] = request.temperature
        if self.can.seed and (request.temperature or not self.can.greedy):
            body["seed"] = seed_for(request)
        return body

    @property
    def settings(self) -> dict[str, Any]:
        """Ours, and over them the user's. A mapping that both give, such as a template's, is merged."""
        ours, theirs = self.can.settings, self.client.model.extra_body or {}
        both = [key for key in ours if isinstance(ours[key], dict) and isinstance(theirs.get(key), dict)]
        return ours | theirs | {key: ours[key] | theirs[key] for key in both}

    def messages(self, request: Request) -> list[dict[str, str]]:
        return [turn._asdict() for turn in request.turns(system_role=request.chat and self.can.system_role)]

    def _score_by_echo(self, request: Request) -> Answer:
        echoes = [self._echo(request, choice) for choice in request.choices]
        spelt = [labels.spelt_start(*pair) for pair in zip(echoes, request.choices, strict=True)]
        starts = [start for start in spelt if start is not None]
        if len(starts) < len(echoes):  # the bare prompt shows where its tokens end
            starts = [labels.shared_start([self._echo(request, ""), *echoes])] * len(echoes)
        return labels.from_echoes(echoes, starts, request.choices)

    def _echo(self, request: Request, choice: str) -> list[Step]:
        return self.client.post(self.url, self.echo_body(request, choice), read_echo)


def plain_text(request: Request) -> str:
    """The prompt as the transformers backend gives it to a model with no chat template."""
    return f"{request.text}\n" if request.chat else request.text


def seed_for(request: Request) -> int:
    """It fits a signed 32-bit integer."""
    return request.seed if request.shared_seed else int.from_bytes(request.key[:4]) >> 1
