"""Answers one request through the OpenAI API, by the best method that the server offers."""

from dataclasses import dataclass, field
from typing import Any, Literal

from evenhand.inference.served import labels
from evenhand.inference.served.client import Client
from evenhand.inference.served.replies import Step, read_echo, read_ranked, read_reply
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer

RANKED_TOKENS = 3  # enough to get past a space or a word that several labels begin with
LABEL_TOKENS = 24


@dataclass(frozen=True)
class Capabilities:
    scoring: Literal["echo", "llama.cpp", "top-k", "generated"] = "generated"
    top_k: int = 0
    system_role: bool = False
    seed: bool = False
    length_key: str = "max_tokens"
    settings: dict[str, Any] = field(default_factory=dict)  # sent with every request


class Endpoint:
    def __init__(self, client: Client, capabilities: Capabilities) -> None:
        self.client, self.can = client, capabilities
        self.chat = client.model.api == "chat"
        self.url = f"{client.url}/{'chat/completions' if self.chat else 'completions'}"

    def answer(self, request: Request) -> Answer:
        choices = request.choices
        if request.max_tokens:
            # Only the top k come free with a reply; other scores would multiply its cost.
            ranked = bool(choices) and self.can.scoring == "top-k" and not request.temperature
            body = self.body(request, top_k=self.can.top_k if ranked else 0)
            reply = self.client.post(self.url, body, read_reply)
            scores = labels.from_top(reply.steps, choices) if ranked else labels.unscored(choices)
            return scores._replace(text=reply.text, truncated=reply.truncated)
        greedy = request._replace(temperature=0.0)
        if self.can.scoring == "echo":
            return self._score_by_echo(greedy)
        if self.can.scoring == "top-k":
            body = self.body(greedy._replace(max_tokens=RANKED_TOKENS), top_k=self.can.top_k)
            return labels.from_top(self.client.post(self.url, body, read_ranked).steps, choices)
        reply = self.client.post(self.url, self.body(greedy._replace(max_tokens=LABEL_TOKENS)), read_reply)
        return labels.from_text(reply.text, choices)._replace(text=reply.text, truncated=reply.truncated)

    def body(self, request: Request, top_k: int = 0) -> dict[str, Any]:
        prompt = {"messages": self.messages(request)} if self.chat else {"prompt": plain_text(request)}
        body = prompt | self.sampling(request)
        if top_k:
            body |= {"logprobs": True, "top_logprobs": top_k} if self.chat else {"logprobs": top_k}
        return body

    def echo_body(self, request: Request, choice: str) -> dict[str, Any]:
        body = self.body(request._replace(max_tokens=1), top_k=1)  # some servers read 0 tokens as no limit
        return body | {"prompt": body["prompt"] + choice, "echo": True}

    def sampling(self, request: Request) -> dict[str, Any]:
        body = {self.can.length_key: request.max_tokens, "temperature": request.temperature}
        if request.temperature and self.can.seed:
            body["seed"] = int.from_bytes(request.key[:4]) >> 1  # fits a signed 32-bit integer
        return body | self.can.settings

    def messages(self, request: Request) -> list[dict[str, str]]:
        if request.system and request.chat and self.can.system_role:
            return [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}]
        return [{"role": "user", "content": _joined(request)}]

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
    return _joined(request) + ("\n" if request.chat else "")


def _joined(request: Request) -> str:
    return f"{request.system}\n\n{request.user}" if request.system else request.user
