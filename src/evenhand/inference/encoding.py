"""Turns requests into token ids, so that users' text stays text and a prompt never depends on the day."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer
from transformers import AutoTokenizer

from evenhand.errors import UserError
from evenhand.inference.chat_template import ChatTemplate
from evenhand.inference.prompts import Prompt, common_length
from evenhand.storage.requests import Request, Turn

# Unicode keeps these two for a program's internal use.
SHIELD, ALIAS = "\ufdd0", "\ufdd1"
# A choice can merge only with a prompt's last tokens, so prompts that end alike share their choices' tokens.
ENDING_TOKENS = 4
TOKENISED = 64  # texts in one call
# These special tokens stay in a reply, or its reasoning couldn't be told from its answer.
_REASONING_MARKER = re.compile(r"think|thought|reason|channel|\|message\|", re.IGNORECASE)


class Encoder:
    def __init__(self, folder: str | None, trust_remote_code: bool = False) -> None:
        self.folder = Path(str(folder))
        if not self.folder.is_dir():
            raise UserError(f"{folder} has gone. Fetch it again with `evenhand run --forcerun plan_shards`.")
        try:
            # Mistral Small 3.1 came with the wrong pattern for splitting words. The mend harms older ones.
            mends = (
                {"fix_mistral_regex": True}
                if self._setting("config.json", "model_type") == "mistral3"
                else {}
            )
            self.tokenizer = AutoTokenizer.from_pretrained(
                self.folder, trust_remote_code=trust_remote_code, mistral_format=False, **mends
            )
            self._literal = Tokenizer.from_str(self.tokenizer.backend_tokenizer.to_str())
        except Exception as error:  # the library raises all kinds
            raise UserError(f"The tokenizer in {folder} can't be loaded: {error}") from error

        # `_literal` reads a special token's spelling as text. A chat template's own special tokens
        # reach it under aliases, whose ids are swapped back afterwards.
        self._literal.no_truncation()
        self._literal.no_padding()
        self._literal.encode_special_tokens = True
        special = {i: token for i, token in self._literal.get_added_tokens_decoder().items() if token.special}
        self._aliases = {token.content: f"{ALIAS}{i}{ALIAS}" for i, token in special.items()}
        self._literal.add_tokens(
            [
                AddedToken(
                    self._aliases[t.content], lstrip=t.lstrip, rstrip=t.rstrip, normalized=t.normalized
                )
                for t in special.values()
            ]
        )
        self._true_ids = {self._literal.token_to_id(self._aliases[t.content]): i for i, t in special.items()}
        self._special = re.compile("|".join(map(re.escape, sorted(self._aliases, key=len)[::-1])) or "(?!)")
        self._endings: dict[tuple[Any, ...], tuple[int, list[list[int]]]] = {}

        self._unspoken = {i for i, token in special.items() if not _REASONING_MARKER.search(token.content)}
        self.template = ChatTemplate(self.tokenizer)

        bos = self.tokenizer.bos_token_id
        self._bos = [bos] if bos is not None and self.tokenizer.encode("a")[0] == bos else []

    @cached_property
    def stop_tokens(self) -> frozenset[int]:
        found = [self.tokenizer.eos_token_id]
        for name in ("generation_config.json", "config.json"):
            ids = self._setting(name, "eos_token_id")
            found += ids if isinstance(ids, list) else [ids]
        return frozenset(token for token in found if token is not None)

    def text(self, request: Request) -> str:
        """The prompt as the model reads it."""
        return self._render(request).replace(SHIELD, "")

    def choices(self, request: Request) -> tuple[str, ...]:
        """The continuations as they are scored."""
        return self.template.opening.spaced(request.choices) if request.chat else request.choices

    def reply(self, tokens: Sequence[int]) -> tuple[str, bool]:
        """A reply's text, and whether it was cut short."""
        stopped = bool(tokens) and tokens[-1] in self.stop_tokens
        spoken = [token for token in (tokens[:-1] if stopped else tokens) if token not in self._unspoken]
        return self._literal.decode(spoken, skip_special_tokens=False), bool(tokens) and not stopped

    def encode(self, requests: Sequence[Request]) -> list[Prompt]:
        texts = [
            self._special.sub(lambda match: self._aliases[match[0]], self._render(request)).replace(
                SHIELD, ""
            )
            for request in requests
        ]
        prompts = []
        for request, text, tokens in zip(requests, texts, self._tokenize(texts), strict=True):
            merged, choices = self._encode_choices(text, tokens, self.choices(request))
            if self._bos and tokens[:1] != self._bos:
                tokens = self._bos + tokens
            if len(tokens) <= merged:
                raise UserError(f"The prompt {request.user!r} is too short to have a continuation.")
            seed = 0
            if request.temperature:
                seed = request.seed if request.shared_seed else int.from_bytes(request.key[:7])
            prompts.append(
                Prompt(tokens, len(tokens) - merged, choices, request.max_tokens, request.temperature, seed)
            )
        return prompts

    def _setting(self, name: str, key: str) -> Any:
        path = self.folder / name
        return json.loads(path.read_text(encoding="utf-8")).get(key) if path.is_file() else None

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        # A few at a time, as the library's encodings take many times the memory of their ids.
        encodings = chain.from_iterable(
            self._literal.encode_batch_fast(texts[start : start + TOKENISED], add_special_tokens=False)
            for start in range(0, len(texts), TOKENISED)
        )
        return [
            [self._true_ids.get(token, token) for token in encoding.ids] if ALIAS in text else encoding.ids
            for text, encoding in zip(texts, encodings, strict=True)
        ]

    def _encode_choices(
        self, text: str, tokens: list[int], choices: tuple[str, ...]
    ) -> tuple[int, list[list[int]]]:
        """Tokenise prompt and choice together: how many of the prompt's tokens change, and what follows."""
        ending = (choices, *tokens[-ENDING_TOKENS:])
        if ending in self._endings:
            return self._endings[ending]
        joined = self._tokenize([text + choice for choice in choices])
        start = min((common_length(tokens, whole) for whole in joined), default=len(tokens))
        encoded = len(tokens) - start, [whole[start:] for whole in joined]
        if len({tuple(whole) for whole in [tokens, *joined]}) <= len(choices):
            raise UserError(f"This model's tokenizer can't tell the labels {choices} apart. Reword them.")
        if encoded[0] < ENDING_TOKENS - 1:
            self._endings[ending] = encoded
        return encoded

    def _render(self, request: Request) -> str:
        """The prompt, with a shield inside each special token's spelling in the request's own text."""
        shielded = request._replace(
            system=self._shielded(request.system),
            history=tuple(Turn(role, self._shielded(text)) for role, text in request.history),
            user=self._shielded(request.user),
        )
        return self.template.render(shielded) if request.chat else shielded.text

    def _shielded(self, text: str) -> str:
        return self._special.sub(lambda match: match[0][0] + SHIELD + match[0][1:], text.replace(ALIAS, ""))
