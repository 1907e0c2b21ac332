"""The forward pass of Llama and its near relatives, in fewer and larger operations."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from evenhand.inference.local.attention import TreeAttention
from evenhand.inference.local.products import Library, Product, joined

FAMILY = ("llama", "mistral", "qwen2", "qwen3")
ATTENTION_INPUTS = ("q_proj", "k_proj", "v_proj")


class Part(nn.Module):
    """One of the layers that a product joins. It serves the plain path, which now runs only as a check."""

    def __init__(self, whole: Product, columns: slice) -> None:
        super().__init__()
        self.whole, self.columns = whole, columns

    def forward(self, inputs: Tensor) -> Tensor:
        return self.whole(inputs)[..., self.columns].contiguous()


def join_attention_inputs(model: Any, library: Library) -> None:
    """Make one product of each block's query, key and value, if the model is of the family."""
    if model.config.model_type not in FAMILY or model.config.hidden_act != "silu":
        return
    for block in model.model.layers:
        layers = [getattr(block.self_attn, name) for name in ATTENTION_INPUTS]
        whole, start = joined(layers, library), 0
        for name, layer in zip(ATTENTION_INPUTS, layers, strict=True):
            setattr(block.self_attn, name, Part(whole, slice(start, start := start + layer.out_features)))


def can_fuse(model: nn.Module) -> bool:
    return any(isinstance(layer, Part) for layer in model.modules())


def fused_logits(model: Any, tokens: Tensor, positions: Tensor, rows: Tensor, tree: TreeAttention) -> Tensor:
    """The logits at some rows of a pass."""
    body = model.model
    stream = body.embed_tokens(tokens)
    cos, sin = (part[0, :, None] for part in body.rotary_emb(stream, positions[None]))
    for block in body.layers:
        device = block.mlp.down_proj.device
        stream, cos, sin, rows = (tensor.to(device) for tensor in (stream, cos, sin, rows))
        attended = _attend(block.self_attn, _norm(block.input_layernorm, stream), cos, sin, tree)
        if block is body.layers[-1]:  # no later token sees the rest
            stream, attended = stream[rows], attended[rows]
        stream += block.self_attn.o_proj.multiply(attended)
        hidden = block.mlp.up_proj.gated_by(
            block.mlp.gate_proj, _norm(block.post_attention_layernorm, stream)
        )
        stream += block.mlp.down_proj.multiply(hidden)
    return model.lm_head(body.norm(stream))


def _norm(layer: Any, inputs: Tensor) -> Tensor:
    return functional.rms_norm(inputs, layer.weight.shape, layer.weight, layer.variance_epsilon)


def _attend(layer: Any, inputs: Tensor, cos: Tensor, sin: Tensor, tree: TreeAttention) -> Tensor:
    config = layer.config
    heads = [config.num_attention_heads, config.num_key_value_heads, config.num_key_value_heads]
    query, key, value = layer.q_proj.whole(inputs).unflatten(1, (-1, layer.head_dim)).split(heads, dim=1)
    if hasattr(layer, "q_norm"):
        query, key = _norm(layer.q_norm, query), _norm(layer.k_norm, key)
    window = (
        config.sliding_window if config.model_type == "mistral" else getattr(layer, "sliding_window", None)
    )
    query, key = _rotate(query, cos, sin), _rotate(key, cos, sin)
    return tree.attend(layer, query, key, value, layer.scaling, window).flatten(1)


def _rotate(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    half = heads.shape[-1] // 2
    rotated = heads * cos
    rotated[..., :half].addcmul_(heads[..., half:], sin[..., :half], value=-1)
    rotated[..., half:].addcmul_(heads[..., :half], sin[..., half:])
    return rotated
