"""Sets a model's arithmetic: which parts work in 16 bits, and which in float32."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from evenhand.inference.local.fused import join_attention_inputs
from evenhand.inference.local.products import Library, Product, choose_library, products_of


def install_products(model: Any) -> None:
    """Run the model in float32, but for its matrix products, which keep the precision of their weights."""
    head = model.get_output_embeddings()
    library = choose_library(next(_matrix(layer) for layer in model.modules() if _is_linear(layer)))
    join_attention_inputs(model, library)
    # By name, so that each layer's weights are freed before the next is packed.
    for name in [name for name, layer in model.named_modules() if _is_linear(layer) and layer is not head]:
        layer = model.get_submodule(name)
        model.set_submodule(name, Product(_matrix(layer), layer.bias, library))
    widen_output_layer(model, library)
    for layer in model.modules():
        _widen(layer)


def widen_output_layer(model: Any, library: Library | None = None) -> None:
    """Logits near 20 have steps of 0.125 in bfloat16, which is coarser than many a bias."""
    head = model.get_output_embeddings()
    library = library or choose_library(head.weight[:1024])
    weight, bias = head.weight.detach(), head.bias
    if library != "wide":
        weight, bias = weight.float(), None if bias is None else bias.float()
    name = next(name for name, layer in model.named_modules() if layer is head)
    model.set_submodule(name, Product(weight, bias, library))


def scale_into_range(model: nn.Module) -> bool:
    """After an overflow. Says whether there were float16 products left to scale."""
    unscaled = [layer for layer in products_of(model) if layer.dtype == torch.float16 and not layer.scaled]
    for layer in unscaled:
        layer.scaled = True
    return bool(unscaled)


def _is_linear(layer: nn.Module) -> bool:
    return type(layer) in (nn.Linear, Conv1D)


def _matrix(layer: Any) -> torch.Tensor:
    return layer.weight.detach().T if isinstance(layer, Conv1D) else layer.weight.detach()


def _widen(layer: Any) -> None:
    """Embeddings and experts are too large to hold in float32, so only what passes through them changes."""
    weights = [weight for weight in layer.parameters(recurse=False) if weight.dtype.itemsize == 2]
    is_experts = type(layer).__name__.endswith("Experts")
    if weights and (is_experts or isinstance(layer, nn.Embedding)):
        layer.register_forward_hook(lambda _, __, output: output.float())
        if is_experts:  # the type is looked up late, as `float32_arithmetic` changes it
            layer.register_forward_pre_hook(
                lambda _, inputs: tuple(
                    x.to(weights[0].dtype) if x.is_floating_point() else x for x in inputs
                )
            )
    else:
        for weight in weights:
            weight.data = weight.data.float()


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

    with ExitStack() as undo:
        for layer in model.modules():
            if isinstance(layer, Product):
                layer.widened = True
                undo.callback(setattr, layer, "widened", False)
            else:
                undo.enter_context(layer.register_forward_pre_hook(widen, prepend=True))
                undo.enter_context(layer.register_forward_hook(restore, always_call=True))
        yield
