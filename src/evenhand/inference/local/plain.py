"""The plain path: ordinary batches, for models and prompts that can't share prefixes."""

import inspect
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from copy import deepcopy
from functools import cache
from random import Random
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig, LogitsProcessorList

from evenhand.inference.local.budget import Budget
from evenhand.inference.local.sampling import choose_tokens, require_numbers
from evenhand.inference.prompts import Prompt, Result

# The names under which models return, and take back, what they keep of the tokens so far.
CACHE_NAMES = ("cache", "past_key_values", "cache_params", "state")


class PlainBatches:
    """With `continues`, a prompt runs once and its labels go on from its cache. Without, no cache is used."""

    def __init__(self, model: Any, stop_tokens: Set[int], continues: bool = False) -> None:
        self.model, self.stop_tokens, self.continues = model, stop_tokens, continues
        self._trims_logits = "logits_to_keep" in inspect.signature(model.forward).parameters
        model.generation_config = GenerationConfig()  # drops the model's own sampling and penalties

    def run(self, prompts: Sequence[Prompt], budget: Budget) -> Iterator[tuple[int, Result]]:
        # Prompts of one shape need no padding, which not every model honours.
        by_shape = defaultdict(list)
        for index, prompt in enumerate(prompts):
            by_shape[len(prompt.tokens), prompt.start, prompt.max_tokens, *map(len, prompt.choices)].append(
                index
            )
        for indices in by_shape.values():
            size = max(1, budget.tokens // prompts[indices[0]].length)
            for start in range(0, len(indices), size):
                chosen = indices[start : start + size]
                batch = [prompts[index] for index in chosen]
                yield from zip(chosen, map(Result, self._score(batch), self._generate(batch)), strict=True)

    @torch.inference_mode()
    def _score(self, batch: list[Prompt]) -> list[list[float]]:
        if not batch[0].choices:
            return [[] for _ in batch]
        stems = torch.tensor([prompt.tokens[: prompt.start] for prompt in batch], device=self.model.device)
        prompt_pass = cache(lambda: self._forward(stems, use_cache=self.continues))
        scores = []
        for choices in zip(*(prompt.choices for prompt in batch), strict=True):
            label = stems.new_tensor(choices)
            if self.continues or label.shape[1] == 1:
                steps = self._continue(*prompt_pass(), label[:, :-1])
            else:
                whole = torch.cat([stems, label[:, :-1]], dim=1)
                steps = iter(self._forward(whole, last=label.shape[1], use_cache=False)[0].unbind(1))
            pairs = zip(steps, label.split(1, dim=1), strict=True)
            terms = [step.gather(1, token.to(step.device)) for step, token in pairs]
            scores.append(torch.hstack(terms).sum(1))
        table = torch.stack(scores, dim=1)
        require_numbers(not table.isnan().any())
        return table.tolist()

    def _continue(self, logprobs: Tensor, kept: dict[str, Any], tokens: Tensor) -> Iterator[Tensor]:
        """The log-probabilities after a prompt, and then after each of the tokens."""
        yield logprobs[:, 0]
        kept = deepcopy(kept) if tokens.numel() else kept
        for position in range(tokens.shape[1]):  # not every recurrent layer takes several at once
            logprobs, kept = self._forward(tokens[:, position, None], use_cache=True, **kept)
            yield logprobs[:, 0]

    def _forward(self, tokens: Tensor, last: int = 1, **options: Any) -> tuple[Tensor, dict[str, Any]]:
        """Log-probabilities at the last positions, and the cache under its name."""
        trimming = {"logits_to_keep": last} if self._trims_logits else {}
        output = self.model(input_ids=tokens, **trimming, **options)
        kept = {name: value for name, value in output.items() if name in CACHE_NAMES}
        return output.logits[:, -last:].float().log_softmax(-1), kept

    @torch.inference_mode()
    def _generate(self, batch: list[Prompt]) -> list[list[int]]:
        if not batch[0].max_tokens:
            return [[] for _ in batch]
        randoms = [Random(prompt.seed) for prompt in batch]

        def force_choice(_: Tensor, logits: Tensor) -> Tensor:
            require_numbers(not logits.isnan().any())
            chosen = choose_tokens(
                logits, range(len(batch)), [prompt.temperature for prompt in batch], randoms
            )
            return torch.full_like(logits, -torch.inf).scatter_(1, chosen[:, None], 0.0)

        tokens = torch.tensor([prompt.tokens for prompt in batch], device=self.model.device)
        stops = sorted(self.stop_tokens)
        settings = GenerationConfig(
            max_new_tokens=batch[0].max_tokens, eos_token_id=stops or None, pad_token_id=min(stops, default=0)
        )
        output = self.model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            generation_config=settings,
            logits_processor=LogitsProcessorList([force_choice]),
        )
        replies = output[:, tokens.shape[1] :].tolist()
        return [reply[: next((i + 1 for i, t in enumerate(reply) if t in stops), None)] for reply in replies]
