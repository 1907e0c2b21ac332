"""Chooses next tokens. A sample rests on its own request's random numbers, never on its batch."""

from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor

from evenhand.errors import UserError
from evenhand.inference.local.budget import SAMPLED_ROWS


def choose_tokens(
    logits: Tensor, rows: Sequence[int], temperatures: Sequence[float], randoms: Sequence[Random]
) -> Tensor:
    """A token from each of the rows, which may repeat: the likeliest at temperature 0, otherwise a draw."""
    if not rows:
        return logits.new_empty(0, dtype=torch.int64)
    # On a CPU, numpy's is several times as fast.
    likeliest = torch.from_numpy(logits.float().numpy().argmax(-1)) if logits.is_cpu else logits.argmax(-1)
    tokens = likeliest[list(rows)]
    sampled = [index for index, temperature in enumerate(temperatures) if temperature]
    for start in range(0, len(sampled), SAMPLED_ROWS):
        part = sampled[start : start + SAMPLED_ROWS]
        settings = [(temperatures[index], randoms[index].random()) for index in part]
        tokens[part] = _draw(logits, [rows[index] for index in part], settings)
    return tokens


def _draw(logits: Tensor, rows: list[int], settings: list[tuple[float, float]]) -> Tensor:
    temperature, draw = torch.tensor(settings, dtype=torch.float64).to(logits.device).split(1, dim=1)
    cumulative = (logits[rows] / temperature).softmax(-1).cumsum(-1)
    drawn = torch.searchsorted(cumulative, draw * cumulative[:, -1:], right=True)
    return drawn[:, 0].clamp(max=logits.shape[-1] - 1)


class NotNumbers(UserError):
    pass


def require_numbers(all_finite: bool) -> None:
    if not all_finite:
        raise NotNumbers(
            "its outputs aren't numbers. Check the weights, or set `dtype` to bfloat16 or float32."
        )
