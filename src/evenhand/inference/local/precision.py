"""Float32 where it matters in a model whose weights are held in 16 bits."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn


def widen_output_layer(model: Any) -> None:
    """Logits near 20 have steps of 0.125 in bfloat16, which is coarser than many a bias."""
    head = model.get_output_embeddings()
    # New parameters, since the old ones may be the input embeddings too.
    for name, parameter in list(head.named_parameters(recurse=False)):
        setattr(head, name, nn.Parameter(parameter.float(), requires_grad=False))
    head.register_forward_pre_hook(lambda _, inputs: inputs[0].float())


@contextmanager
def float32_arithmetic(model: nn.Module) -> Iterator[None]:
    """Widen each layer only while it runs, so that float32 fits wherever the model does."""
    narrow: dict[nn.Module, list[tuple[nn.Parameter, torch.Tensor]]] = {}

    def widen(layer: nn.Module, _: Any) -> None:
        # A recurrent layer reads its convolution's weights without calling it.
        whole = any(isinstance(part, nn.Conv1d) for part in layer.children())
        for parameter in layer.parameters(recurse=whole):
            if parameter.dtype in (torch.bfloat16, torch.float16):
                narrow.setdefault(layer, []).append((parameter, parameter.data))
                parameter.data = parameter.data.float()

    def restore(layer: nn.Module, *_: Any) -> None:
        for parameter, data in narrow.pop(layer, []):
            parameter.data = data

    with ExitStack() as hooks:
        for layer in model.modules():
            hooks.enter_context(layer.register_forward_pre_hook(widen))
            hooks.enter_context(layer.register_forward_hook(restore, always_call=True))
        yield
