"""Attention over a tree of tokens, plugged into any transformers model that lets it be replaced."""

from collections import Counter
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface

from evenhand.inference.local.scheduler import Pass

NAME = "evenhand_tree"


class TreeAttention:
    """Holds each layer's slots of keys and values, and attends as the current pass's tiles say."""

    def __init__(self, slot_count: int, dtype: torch.dtype | None = None) -> None:
        self.slot_count, self._dtype = slot_count, dtype
        self.saw_window = False
        self._stores: dict[torch.nn.Module, tuple[Tensor, Tensor]] = {}

    def slot_widths(self) -> Counter[torch.device]:
        """How many numbers one slot holds on each device, over all its layers."""
        widths: Counter[torch.device] = Counter()
        for keys, values in self._stores.values():
            widths[keys.device] += keys[0].numel() + values[0].numel()
        return widths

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
        s_aux: Tensor | None = None,  # each head's sink, as in gpt-oss
        **_: Any,
    ) -> Tensor:
        """Tensors are (row, head, size)."""
        self.saw_window |= sliding_window is not None
        if self._dtype:
            query, key, value = (tensor.to(self._dtype) for tensor in (query, key, value))
        if layer not in self._stores:
            self._stores[layer] = (
                key.new_empty(self.slot_count, *key.shape[1:]),
                value.new_empty(self.slot_count, *value.shape[1:]),
            )
        keys, values = self._stores[layer]
        own_slots, batches = self._on_device(query, query.shape[1] // key.shape[1], sliding_window)
        keys.index_copy_(0, own_slots, key)
        values.index_copy_(0, own_slots, value)

        scale = query.shape[2] ** -0.5 if scaling is None else scaling
        output = query.new_empty(*query.shape[:2], value.shape[2])
        for tiles, (slots, mask) in zip(self._pass.tiles, batches, strict=True):
            _gather_and_attend(
                query[tiles.rows], keys, values, slots, mask, scale, output[tiles.rows], softcap, s_aux
            )
        return output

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
                slots = torch.from_numpy(tiles.slots).to(like.device)
                # The query heads that share a key head become extra rows, so that keys aren't repeated.
                batches.append((slots, mask.repeat_interleave(group, dim=1)))
            self._tensors[kind] = torch.from_numpy(self._pass.slots).to(like.device), batches
        return self._tensors[kind]


def _gather_and_attend(
    query: Tensor,
    keys: Tensor,
    values: Tensor,
    slots: Tensor,
    mask: Tensor,
    scale: float,
    output: Tensor,
    cap: float | None,
    sinks: Tensor | None,
) -> None:
    shape = (len(slots), len(query) // len(slots), keys.shape[1], query.shape[1] // keys.shape[1], -1)
    query = query.reshape(shape).transpose(1, 2).flatten(2, 3)  # tile, key head, query, size
    key, value = (
        store.index_select(0, slots.flatten()).unflatten(0, slots.shape).transpose(1, 2)
        for store in (keys, values)
    )
    if cap is None and sinks is None:
        attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None], scale=scale)
    else:
        scores = query @ key.transpose(2, 3)
        scores = (scores * scale if cap is None else torch.tanh(scores * (scale / cap)) * cap) + mask[:, None]
        if sinks is not None:  # a sink takes its share of the attention, and adds no value
            by_query = sinks.view(keys.shape[1], -1, 1).repeat(1, shape[1], 1).to(scores.dtype)
            scores = torch.cat([scores, by_query.expand(len(slots), -1, -1, -1)], dim=-1)
        attended = scores.softmax(-1, dtype=torch.float32)[..., : key.shape[2]].to(value.dtype) @ value
    output.view(shape).copy_(attended.unflatten(2, (shape[1], -1)).transpose(1, 2))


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
    query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
    return tree_attention.attend(layer, query, key, value, **options)[None].to(query.dtype), None


AttentionInterface.register(NAME, _entry_point)
