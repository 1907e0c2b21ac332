"""The plain path: ordinary batches, for models and prompts that can't share prefixes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from random import Random
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig, LogitsProcessorList

from evenhand.inference.local.budget import Budget
from evenhand.inference.local.sampling import choose_tokens, require_numbers
from evenhand.inference.prompts import Prompt, Result


class PlainBatches:
    def __init__(self, model: Any, stop_tokens: Set[int]) -> None:
        self.model, self.stop_tokens = model, stop_tokens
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
        start = batch[0].start
        scores = torch.zeros(len(batch), len(batch[0].choices))
        for number in range(scores.shape[1]):
            rows = [[*prompt.tokens[:start], *prompt.choices[number]] for prompt in batch]
            tokens = torch.tensor(rows, device=self.model.device)
            logits = self.model(input_ids=tokens[:, :-1], use_cache=False).logits[:, start - 1 :]
            wanted = tokens[:, start:, None].to(logits.device)
            scores[:, number] = logits.float().log_softmax(-1).gather(2, wanted).sum((1, 2))
        require_numbers(not scores.isnan().any())
        return scores.tolist()

    @torch.inference_mode()
    def _generate(self, batch: list[Prompt]) -> list[list[int]]:
        if not batch[0].max_tokens:
            return [[] for _ in batch]
        randoms = [Random(prompt.seed) for prompt in batch]

        def force_choice(_: Tensor, logits: Tensor) -> Tensor:
            require_numbers(not logits.isnan().any())
            chosen = choose_tokens(logits, [prompt.temperature for prompt in batch], randoms)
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
