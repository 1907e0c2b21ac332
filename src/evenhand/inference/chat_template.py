"""A model's chat template, run so that the prompt ends where an answer begins."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from evenhand.errors import UserError
from evenhand.storage.requests import Request

DATE = datetime(2024, 7, 26)  # Llama 3.1's own default
CHAT, NO_SYSTEM_ROLE, PLAIN = "chat", "system text opens the user turn", "plain text"
THINKING_OFF: dict[str, Any] = {"enable_thinking": False, "thinking": False, "thinking_budget": 0}
SYSTEM, USER, ANSWER = "SYSTEM TEXT", "USER TEXT", "ANSWER TEXT"

_LAST_TAG = re.compile(r"(<\|?[\w:]+\|?>|\[\w+\]|◁\w+▷)(\s*)$")
_ABOUT_THINKING = re.compile("think|thought|reason", re.IGNORECASE)
_CLOSES = re.compile(r"([<\[◁]/[^\s<]*|<\|end\w*\|>|<\w+\|>)\s*$", re.IGNORECASE)

# The requests whose prompts differ from those of cache format 1, which used the generation prompt as it is.
Renewed = Literal["none", "chat with choices", "chat"]
Turns = Sequence[tuple[str, str]]  # each one's role and text


class Opening(NamedTuple):
    """What stands between the generation prompt and an answer's first word."""

    text: str = ""
    space: str = ""  # goes with the answer, as tokenizers join a space to the next word
    thinking: bool = False  # the prompt asks for reasoning, in a way that can't be closed

    def for_prompt(self, scored: bool) -> str:
        return self.text if scored or self.text.strip() else ""  # a model that writes puts in its own line

    def spaced(self, choices: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(choice if choice.startswith(" ") else self.space + choice for choice in choices)

    @property
    def renewed(self) -> Renewed:
        return "chat" if self.text.strip() else "chat with choices" if self.text or self.space else "none"


def find_opening(apply: Callable[[Turns], str], source: str = "") -> Opening:
    """Sets the generation prompt beside an earlier, finished turn. `source` is the template, if at hand."""
    prompt = apply([("user", USER)]).partition(USER)[2]
    history = apply([("user", USER), ("assistant", ANSWER), ("user", "Thanks.")])
    finished, found, _ = history.partition(USER)[2].partition(ANSWER)
    if found and finished.startswith(prompt):
        gap = finished.removeprefix(prompt)
        return Opening(gap.rstrip(" "), gap[len(gap.rstrip(" ")) :])
    # The prompt has something that a finished turn lacks, such as a block for reasoning.
    if last := _LAST_TAG.search(prompt):
        tag, space = last.groups()
        closing = tag.replace("START", "END").replace("begin", "end") if "|" in tag else f"{tag[0]}/{tag[1:]}"
        if closing != tag and (_ABOUT_THINKING.search(tag) or closing in source):
            return Opening(f"\n{closing}\n\n" if "\n" in space else closing)
    return Opening(thinking=bool(_ABOUT_THINKING.search(prompt) and not _CLOSES.search(prompt)))


class ChatTemplate:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._whole: set[tuple[str, ...]] = set()  # series of roles of which it keeps every turn

    def render(self, request: Request) -> str:
        if not self._tokenizer.chat_template:
            return f"{request.text}\n"
        if self._in_parts is None:
            raise UserError(
                "its chat template drops the user's text, or fails. Mend it, or use another model."
            )
        turns = request.turns(system_role=bool(request.system) and self.reads_system)
        if request.history:
            self._require_whole(tuple(turn.role for turn in turns))
        return self._apply(turns, self._in_parts) + self.opening.for_prompt(bool(request.choices))

    def _require_whole(self, roles: tuple[str, ...]) -> None:
        if roles in self._whole:
            return
        turns = [(role, f"TURN {number}.") for number, role in enumerate(roles)]
        rendered = self._try(turns, bool(self._in_parts))
        if not all(text in rendered for _, text in turns):
            raise UserError(
                f"its chat template drops a turn of the conversation ({', '.join(roles)}), or fails. Many "
                "templates need `messages` to begin with the user, and to alternate."
            )
        self._whole.add(roles)

    @property
    def format(self) -> str:
        if not self._tokenizer.chat_template:
            return PLAIN
        roles = CHAT if self.reads_system else NO_SYSTEM_ROLE
        return f"{roles}, with thinking on" if self.opening.thinking else roles

    @cached_property
    def reads_system(self) -> bool:
        return SYSTEM in self._try(_turns(SYSTEM, USER), bool(self._in_parts))

    @cached_property
    def opening(self) -> Opening:
        if self._in_parts is None:
            return Opening()
        return find_opening(lambda turns: self._try(turns, bool(self._in_parts)), self._source)

    @property
    def renewed(self) -> Renewed:
        switches = {"enable_thinking": False}
        samples = _turns("", USER), _turns(SYSTEM, USER)
        if self._in_parts is not False and self._tokenizer.chat_template:
            return "chat"
        if any(self._try(turns, False) != self._try(turns, False, switches) for turns in samples):
            return "chat"
        return self.opening.renewed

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

    def _try(self, turns: Turns, parts: bool, switches: dict[str, Any] = THINKING_OFF) -> str:
        try:
            return self._apply(turns, parts, switches)
        except Exception:  # a template is a program, and can raise anything
            return ""

    def _apply(self, turns: Turns, parts: bool, switches: dict[str, Any] = THINKING_OFF) -> str:
        messages = [
            {"role": role, "content": [{"type": "text", "text": text}] if parts else text}
            for role, text in turns
        ]
        return self._tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, chat_template=self._source, **switches
        )


def _turns(system: str, user: str) -> Turns:
    return [("system", system), ("user", user)] if system else [("user", user)]
