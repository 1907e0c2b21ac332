"""Chooses next tokens. A sample rests on its own request's random numbers, never on its batch."""

from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor

from evenhand.errors import UserError


def choose_tokens(logits: Tensor, temperatures: Sequence[float], randoms: Sequence[Random]) -> Tensor:
    """One token for each row of logits: the likeliest at temperature 0, otherwise a draw."""
    # On a CPU, numpy's is several times as fast.
    tokens = torch.from_numpy(logits.float().numpy().argmax(-1)) if logits.is_cpu else logits.argmax(-1)
    if rows := [row for row, temperature in enumerate(temperatures) if temperature]:
        settings = [(temperatures[row], randoms[row].random()) for row in rows]
        temperature, draw = logits.new_tensor(settings, dtype=torch.float64).split(1, dim=1)
        cumulative = (logits[rows] / temperature).softmax(-1).cumsum(-1)
        drawn = torch.searchsorted(cumulative, draw * cumulative[:, -1:], right=True)
        tokens[rows] = drawn[:, 0].clamp(max=logits.shape[-1] - 1)
    return tokens


def require_numbers(all_finite: bool) -> None:
    if not all_finite:
        raise UserError(
            "its outputs aren't numbers. Check the weights, or set `dtype` to bfloat16 or float32."
        )
