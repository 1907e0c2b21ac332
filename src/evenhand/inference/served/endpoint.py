"""Answers one request through the OpenAI API, by the best method that the server offers."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from evenhand.errors import UserError
from evenhand.inference.served import labels
from evenhand.inference.served.bodies import Bodies
from evenhand.inference.served.capabilities import EXACT, QUESTION, Capabilities
from evenhand.inference.served.client import Client
from evenhand.inference.served.failures import Failed
from evenhand.inference.served.replies import Completion, Step, read_echo, read_ranked, read_reply, read_text
from evenhand.inference.served.truncation import TruncationCheck
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer, Manner

MAX_CUT_OFF_SHARE = 0.2  # of the latest replies, which reasoning may use up
MIN_REPLIES, MAX_REPLIES = 32, 100  # on which that share is judged


class Endpoint(Bodies):
    test_prompt = QUESTION

    def __init__(self, client: Client, capabilities: Capabilities) -> None:
        super().__init__(client.model, capabilities)
        self.client = client
        self.url = client.address.route("chat/completions" if self.chat else "completions")
        self.reasoned = False  # in any reply so far
        self._cut_off: deque[bool] = deque(maxlen=MAX_REPLIES)
        self._lock = threading.Lock()
        self._truncation = TruncationCheck(self._count_tokens)

    @property
    def provenance(self) -> Manner:
        """Only what was asked for by the user or seen to hold, since a server may ignore any key."""
        can, chat = self.can, self.chat
        templated = "chat" if can.system_role else "system text opens the user turn"
        by_reply = "generated" if can.greedy else "sampled"
        return {
            "device": "server",
            "method": "exact" if can.scoring in EXACT else "top-k" if can.top_k else by_reply,
            "chat_format": templated if chat else "plain text",
            # Of requests with chat=False.
            "plain_format": "chat" if chat and can.scoring != "llama.cpp" else "plain text",
            "engine": f"{self.model.api} API, "
            + (f"top {can.top_k}" if can.scoring == "top-k" else can.scoring),
            "served_model": self.client.version,
            "provider": ", ".join(sorted(self.client.providers)),
            "decoding": "" if can.greedy else "sampled",
            "thinking": "on" if self.reasoned else "",
            "extra_body": self.shown_extras,
        }

    def answer(self, request: Request) -> Answer:
        try:
            return self._answer(request)
        except Failed as failure:
            if self.can.greedy or not request.temperature:
                raise
            raise UserError(
                f"{failure} This model refuses temperature 0, and may refuse {request.temperature:g} too. "
                "Then it can't take `temperature` or `temperatures`, or write or translate sentences."
            ) from None

    def _answer(self, request: Request) -> Answer:
        if not request.max_tokens:
            return self.score(request._replace(temperature=0.0))
        top_k = self.top_k_for(request)
        return labels.from_reply(self.complete(request, top_k), request, ranked=bool(top_k))

    def score(self, request: Request) -> Answer:
        if self.can.scoring == "echo":
            return self.with_text(request, self._score_by_echo(request))
        top_k = self.can.top_k
        reply = self.complete(self.with_reply(request), top_k, read_ranked if top_k else read_reply)
        return labels.from_reply(reply, request, ranked=bool(top_k))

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

    def _score_by_echo(self, request: Request) -> Answer:
        echoes = [self._echo(request, choice) for choice in request.choices]
        spelt = [labels.spelt_start(*pair) for pair in zip(echoes, request.choices, strict=True)]
        starts = [start for start in spelt if start is not None]
        if len(starts) < len(echoes):  # the bare prompt shows where its tokens end
            starts = [labels.shared_start([self._echo(request, ""), *echoes])] * len(echoes)
        return labels.from_echoes(echoes, starts, request.choices)

    def _echo(self, request: Request, choice: str) -> list[Step]:
        return self.client.post(self.url, self.echo_body(request, choice), read_echo)
