"""Holds the transformers backend's fast path to the plain forward pass, on real prompts."""

from collections.abc import Sequence

import numpy as np
import torch

from evenhand.errors import UserError
from evenhand.inference.backends import Backend
from evenhand.inference.local.backend import LocalBackend
from evenhand.inference.local.engine import FLOAT32_FAULTS, Engine
from evenhand.inference.local.precision import float32_arithmetic
from evenhand.inference.prompts import Prompt
from evenhand.storage.requests import Request

MAX_PROMPTS, REPLY_TOKENS = 8, 8  # the plain path is slow
TOLERANCE = 0.01  # in float32, where rounding gives a hundredth of this


def compare_paths(backend: Backend, requests: Sequence[Request]) -> str:
    """Say how far they differ, or stop if that is more than rounding explains."""
    assert isinstance(backend, LocalBackend)
    spread = requests[:: -(-len(requests) // MAX_PROMPTS)]
    prompts = [
        # A prompt with no labels is scored on any one token.
        prompt._replace(
            choices=prompt.choices or [prompt.tokens[-1:]],
            max_tokens=min(prompt.max_tokens, REPLY_TOKENS),
            temperature=0,
        )
        for prompt in backend.encoder.encode(spread)
        if not backend.context or prompt.length <= backend.context  # answering will name one that is too long
    ]
    gap, replies = _differences(backend.engine, prompts)
    words = f"on {len(prompts)} prompts, log-probabilities are within {gap:.1g} of the plain forward pass's"
    if backend.rounded:  # so that rounding can neither hide a fault nor pass for one
        exact = _difference_in_float32(backend.engine, prompts)
        words += " (it can't be checked in float32 here)" if exact is None else f" ({exact:.1g} in float32)"
        gap = 0 if exact is None else exact
    if not gap <= TOLERANCE:
        raise UserError(
            f"the fast path's log-probabilities differ by {gap:.2g} from the plain forward pass's, so its "
            "answers can't be trusted. Use `backend: vllm` for it, and report this to Evenhand's authors."
        )
    return words + (f", and {sum(replies)} of {len(replies)} replies begin alike" if replies else "")


def _difference_in_float32(engine: Engine, prompts: list[Prompt]) -> float | None:
    way, fast = engine.recheck(prompts)
    if way != "float32":
        return None
    scored = [prompt._replace(max_tokens=0) for prompt in prompts]
    try:
        with float32_arithmetic(engine.model):
            plain = dict(engine.plain.run(scored, engine.budget.for_checks()))
    except FLOAT32_FAULTS:
        return None
    return float(np.max([np.abs(np.subtract(fast[i], plain[i].logprobs)).max() for i in plain], initial=0))


def _differences(engine: Engine, prompts: list[Prompt]) -> tuple[float, list[bool]]:
    fast, plain = dict(engine.run(prompts)), dict(engine.plain.run(prompts, engine.budget.for_checks()))
    torch.cuda.empty_cache()
    gaps = [np.abs(np.subtract(fast[i].logprobs, plain[i].logprobs)).max() for i in plain]
    return float(np.max(gaps, initial=0)), [fast[i].reply == plain[i].reply for i in plain if plain[i].reply]
