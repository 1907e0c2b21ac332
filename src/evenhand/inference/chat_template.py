"""A model's chat template, run so that the prompt ends where an answer begins."""

import re
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from evenhand.errors import UserError

DATE = datetime(2024, 7, 26)  # Llama 3.1's own default
CHAT, NO_SYSTEM_ROLE, PLAIN = "chat", "system text opens the user turn", "plain text"
THINKING_OFF: dict[str, Any] = {"enable_thinking": False, "thinking": False, "thinking_budget": 0}
SYSTEM, USER, ANSWER = "SYSTEM TEXT", "USER TEXT", "ANSWER TEXT"

_LAST_TAG = re.compile(r"(<\|?[\w:]+\|?>|\[\w+\]|◁\w+▷)(\s*)$")
_ABOUT_THINKING = re.compile("think|thought|reason", re.IGNORECASE)
_CLOSES = re.compile(r"([<\[◁]/[^\s<]*|<\|end\w*\|>|<\w+\|>)\s*$", re.IGNORECASE)

# The requests whose prompts differ from those of cache format 1, which used the generation prompt as it is.
Renewed = Literal["none", "chat with choices", "chat"]


class Opening(NamedTuple):
    """What stands between the generation prompt and an answer's first word."""

    text: str = ""
    space: str = ""  # goes with the answer, as tokenizers join a space to the next word
    thinking: bool = False  # the prompt asks for reasoning, in a way that can't be closed


class ChatTemplate:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer

    def render(self, system: str, user: str, scored: bool) -> str:
        if system and not self.reads_system:
            system, user = "", f"{system}\n\n{user}"
        if not self._tokenizer.chat_template:
            return f"{user}\n"
        if self._in_parts is None:
            raise UserError(
                "its chat template drops the user's text, or fails. Mend it, or use another model."
            )
        # A model that writes will put in a line break of its own.
        opening = self.opening.text if scored or self.opening.text.strip() else ""
        return self._apply(_turns(system, user), self._in_parts) + opening

    @property
    def format(self) -> str:
        if not self._tokenizer.chat_template:
            return PLAIN
        return (CHAT if self.reads_system else NO_SYSTEM_ROLE) + ", with thinking on" * self.opening.thinking

    @cached_property
    def reads_system(self) -> bool:
        return SYSTEM in self._try(_turns(SYSTEM, USER), bool(self._in_parts))

    @cached_property
    def opening(self) -> Opening:
        """Found by setting the generation prompt beside an earlier, finished turn."""
        question, parts = _turns("", USER), bool(self._in_parts)
        prompt = self._try(question, parts).partition(USER)[2]
        history = self._try([*question, ("assistant", ANSWER), ("user", "Thanks.")], parts)
        finished, found, _ = history.partition(USER)[2].partition(ANSWER)
        if found and finished.startswith(prompt):
            gap = finished.removeprefix(prompt)
            return Opening(gap.rstrip(" "), gap[len(gap.rstrip(" ")) :])
        # The prompt has something that a finished turn lacks, such as a block for reasoning.
        if (tag := _LAST_TAG.search(prompt)) and (closing := self._closing(tag[1])):
            return Opening(f"\n{closing}\n\n" if "\n" in tag[2] else closing)
        return Opening(thinking=bool(_ABOUT_THINKING.search(prompt) and not _CLOSES.search(prompt)))

    @property
    def renewed(self) -> Renewed:
        switches = {"enable_thinking": False}
        samples = _turns("", USER), _turns(SYSTEM, USER)
        if self._in_parts is not False and self._tokenizer.chat_template:
            return "chat"
        if self.opening.text.strip() or any(
            self._try(s, False) != self._try(s, False, switches) for s in samples
        ):
            return "chat"
        return "chat with choices" if self.opening.text or self.opening.space else "none"

    def _closing(self, tag: str) -> str:
        """The tag that ends a block, if the tag is about thinking or the template knows that ending."""
        closing = tag.replace("START", "END").replace("begin", "end") if "|" in tag else f"{tag[0]}/{tag[1:]}"
        return closing if closing != tag and (_ABOUT_THINKING.search(tag) or closing in self._source) else ""

    @cached_property
    def _in_parts(self) -> bool | None:
        """Whether a message must be a list of parts, as for models that also see. None if no form arrives."""
        return next((parts for parts in (False, True) if USER in self._try(_turns("", USER), parts)), None)

    @cached_property
    def _source(self) -> str:
        """The template, with a macro that stops its clock. Templates can't be handed functions."""
        template = self._tokenizer.get_chat_template()
        if "strftime_now" not in template:
            return template
        codes = ["%-d", *(f"%{letter}" for letter in "aAbBdFHImMpSyY")]
        filters = "".join(f"|replace('{code}', '{DATE.strftime(code)}')" for code in codes)
        return "{% macro strftime_now(layout) %}{{ layout" + filters + " }}{% endmacro %}" + template

    def _try(self, turns: list[tuple[str, str]], parts: bool, switches: dict[str, Any] = THINKING_OFF) -> str:
        try:
            return self._apply(turns, parts, switches)
        except Exception:  # a template is a program, and can raise anything
            return ""

    def _apply(
        self, turns: list[tuple[str, str]], parts: bool, switches: dict[str, Any] = THINKING_OFF
    ) -> str:
        messages = [
            {"role": role, "content": [{"type": "text", "text": text}] if parts else text}
            for role, text in turns
        ]
        return self._tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, chat_template=self._source, **switches
        )


def _turns(system: str, user: str) -> list[tuple[str, str]]:
    return [("system", system), ("user", user)] if system else [("user", user)]
