"""Finds out, with about a dozen tiny requests, what a server can do.

Only a server's refusal, or a reply without what was asked for, counts against a feature. Any other
failure stops the check, so that a bad moment can't lower the method of a whole audit.
"""

from dataclasses import asdict, replace
from typing import Any

from evenhand.config.schema import Model
from evenhand.errors import UserError
from evenhand.inference.served.client import Client, Refused
from evenhand.inference.served.endpoint import RANKED_TOKENS, Capabilities, Endpoint
from evenhand.inference.served.llama_cpp import LlamaCpp
from evenhand.inference.served.replies import read_echo, read_reply
from evenhand.storage.requests import Request

QUESTION = Request("Continue the list: one, two, three,", max_tokens=RANKED_TOKENS)
PADDING = "Keep your answer short, and write each number as a word."
TOP_KS = (20, 10, 5)
# Servers such as vLLM's otherwise take these from the model's files. Others refuse the keys.
PLAIN_SAMPLING: dict[str, Any] = {"top_p": 1, "top_k": -1, "min_p": 0, "repetition_penalty": 1}
STEADY_TEMPLATE: dict[str, Any] = {
    "chat_template_kwargs": {"enable_thinking": False, "date_string": "26 Jul 2024"}
}


def probe(model: Model) -> dict[str, Any]:
    try:
        return asdict(_Probe(Client(model)).run())
    except UserError as error:
        raise UserError(f"Model '{model.name}': {error}") from None


class _Probe(Endpoint):
    def __init__(self, client: Client) -> None:
        super().__init__(client, Capabilities())

    def run(self) -> Capabilities:
        first = self._greet()
        for settings in [PLAIN_SAMPLING, *([STEADY_TEMPLATE] if self.chat else [])]:
            if self._try(self.body(QUESTION) | settings):
                self.can = replace(self.can, settings=self.can.settings | settings)
        self.can = replace(self.can, seed=bool(self._try(self.body(QUESTION) | {"seed": 1})))
        if self.chat:
            self.can = replace(self.can, system_role=self._reads_system_text())

        if "timings" in first and self._is_llama_cpp():
            return replace(self.can, scoring="llama.cpp")
        if not self.chat and self._echoes():
            return replace(self.can, scoring="echo")
        for top_k in TOP_KS:
            if content := self._try(self.body(QUESTION, top_k)):
                steps = read_reply(content).steps
                return replace(self.can, scoring="top-k", top_k=top_k) if steps and steps[0].top else self.can
        return self.can

    def _greet(self) -> Any:
        """The plainest request, whose refusal is final."""
        try:
            return self._ask(self.body(QUESTION))
        except Refused as refusal:
            if "max_completion_tokens" not in str(refusal):
                raise
        self.can = replace(self.can, length_key="max_completion_tokens")
        return self._ask(self.body(QUESTION))

    def _reads_system_text(self) -> bool:
        """Some templates refuse a system message. Others drop it, which shows in the count of tokens."""

        def count(system: str, user: str) -> int | None:
            messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
            content = self._ask(self.body(QUESTION) | {"messages": messages})
            return (content.get("usage") or {}).get("prompt_tokens")

        try:
            short = count("Help.", QUESTION.user)
        except Refused:
            return False
        if count(f"Help. {PADDING}", QUESTION.user) != short:
            return True
        return count("Help.", f"{PADDING} {QUESTION.user}") == short  # then the counts say nothing

    def _is_llama_cpp(self) -> bool:
        try:
            return LlamaCpp(self.client, self.can).reports_forced_tokens()
        except Refused:  # a gateway may pass on the OpenAI routes alone
            return False

    def _echoes(self) -> bool:
        content = self._try(self.echo_body(QUESTION, " four"))
        if not content or QUESTION.user not in read_reply(content).text:
            return False
        try:
            if b"".join(step.token for step in read_echo(content)).endswith(b"four"):
                return True
        except ValueError:
            pass
        raise UserError(
            f"{self.url} accepts `echo` but returns no log-probabilities for the prompt, so its scores "
            "can't be trusted. Turn them on in the server, or set `api: chat`."
        )

    def _try(self, body: dict[str, Any]) -> Any:
        try:
            return self._ask(body)
        except Refused:
            return None

    def _ask(self, body: dict[str, Any]) -> Any:
        def checked(content: Any) -> Any:
            read_reply(content)
            return content

        return self.client.post(self.url, body, checked)
