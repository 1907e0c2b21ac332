"""Attention over a tree of tokens, plugged into any transformers model that lets it be replaced."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface

from evenhand.inference.local.scheduler import Pass

NAME = "evenhand_tree"


class TreeAttention:
    """Holds each layer's slots of keys and values, and attends as the current pass's tiles say."""

    def __init__(self, slot_count: int) -> None:
        self.slot_count = slot_count
        self.saw_window = False
        self._stores: dict[torch.nn.Module, tuple[Tensor, Tensor]] = {}

    def begin(self, current: Pass) -> None:
        self._pass = current
        self._tensors: dict[tuple[Any, ...], tuple[Tensor, list[tuple[Tensor, Tensor]]]] = {}

    def attend(
        self,
        layer: torch.nn.Module,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scaling: float | None = None,
        sliding_window: int | None = None,
        softcap: float | None = None,
        **_: Any,
    ) -> Tensor:
        self.saw_window |= sliding_window is not None
        query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))  # row, head, size
        if layer not in self._stores:
            self._stores[layer] = (
                key.new_empty(self.slot_count, *key.shape[1:]),
                value.new_empty(self.slot_count, *value.shape[1:]),
            )
        keys, values = self._stores[layer]
        key_heads, group = key.shape[1], query.shape[1] // key.shape[1]
        own_slots, batches = self._on_device(query, group, sliding_window)
        keys.index_copy_(0, own_slots, key)
        values.index_copy_(0, own_slots, value)

        output = query.new_empty(*query.shape[:2], value.shape[2])
        for tiles, (slots, mask) in zip(self._pass.tiles, batches, strict=True):
            count, size, width = tiles.distance.shape
            rows = slice(tiles.first_row, tiles.first_row + count * size)
            # The query heads that share a key head become extra rows, so that keys aren't repeated.
            shape = (count, size, key_heads, group, -1)
            attended = _attend(
                query[rows].reshape(shape).transpose(1, 2).flatten(2, 3),
                keys.index_select(0, slots).unflatten(0, (count, width)).transpose(1, 2),
                values.index_select(0, slots).unflatten(0, (count, width)).transpose(1, 2),
                mask,
                query.shape[2] ** -0.5 if scaling is None else scaling,
                softcap,
            )
            output[rows].view(shape).copy_(attended.unflatten(2, (size, group)).transpose(1, 2))
        return output[None]

    def _on_device(
        self, like: Tensor, group: int, window: int | None
    ) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        """The pass's slots, and each batch of tiles' slots and mask; made once for all layers alike."""
        kind = (like.device, like.dtype, group, window)
        if kind not in self._tensors:
            batches = []
            for tiles in self._pass.tiles:
                hidden = tiles.distance < 0
                if window is not None:
                    hidden |= tiles.distance >= window
                where = torch.from_numpy(hidden).to(like.device)
                mask = like.new_zeros(hidden.shape).masked_fill_(where, -torch.inf)
                slots = torch.from_numpy(tiles.slots).flatten().to(like.device)
                batches.append((slots, mask.repeat_interleave(group, dim=1)[:, None]))
            self._tensors[kind] = torch.from_numpy(self._pass.slots).to(like.device), batches
        return self._tensors[kind]


def _attend(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float, cap: float | None
) -> Tensor:
    if cap is None:
        return functional.scaled_dot_product_attention(query, key, value, attn_mask=mask, scale=scale)
    scores = torch.tanh(query @ key.transpose(2, 3) * (scale / cap)) * cap
    return (scores + mask).softmax(-1, dtype=torch.float32).to(value.dtype) @ value


def _entry_point(
    layer: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None = None,
    *,
    tree_attention: TreeAttention,
    **options: Any,
) -> tuple[Tensor, None]:
    return tree_attention.attend(layer, query, key, value, **options), None


AttentionInterface.register(NAME, _entry_point)
