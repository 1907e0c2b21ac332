"""Loads a transformers model, on GPUs if there are any, and answers requests with it."""

import platform
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import transformers

from evenhand.config.schema import Model
from evenhand.errors import UserError
from evenhand.inference.local.budget import Budget, cpu_budget, gpu_budget
from evenhand.inference.local.engine import Engine
from evenhand.inference.local.kernels import choose_matrix_library, keep_freed_memory
from evenhand.inference.local.precision import widen_output_layer
from evenhand.inference.pins import Pin
from evenhand.inference.prompts import Prompt
from evenhand.progress import log
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer, Manner

TREE_PROMPTS = 2048  # prompts in one tree; the next tree's are tokenised meanwhile
RECHECKED = 48


class LocalBackend:
    def __init__(self, model: Model, pin: Pin) -> None:
        self.encoder = pin.encoder()
        on_gpu = torch.cuda.is_available() and model.resources.gpus != 0
        network = _load(pin, on_gpu)
        self.rounded = pin.dtype != "float32"
        if self.rounded:
            widen_output_layer(network)
        budget = _gpu_budget(network, model.batch_tokens) if on_gpu else cpu_budget(model.batch_tokens)
        self.engine = Engine(network, self.encoder.stop_tokens, budget)
        if on_gpu:
            device = f"{torch.cuda.device_count()} x {torch.cuda.get_device_name()}"
        else:
            # Unfamiliar models may read a layer's weights directly, which packing takes away.
            packs = not self.rounded and self.engine.longest_shared
            library = choose_matrix_library(network) if packs else "default"
            keep_freed_memory()
            device = f"CPU ({platform.machine()}, {library} matrix library)"
        self.context = getattr(network.config.get_text_config(), "max_position_embeddings", None)
        self.provenance: Manner = {
            "device": device,
            "method": "exact",
            "chat_format": self.encoder.template.format,
            "engine": "shared prefixes" if self.engine.longest_shared else "plain batches",
        }
        log.info("Loaded %s in %s on %s, with %s", pin.path, pin.dtype, device, budget)

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Answer]]:
        with ThreadPoolExecutor(1) as tokenising:
            upcoming = tokenising.submit(self._encode, requests[:TREE_PROMPTS])
            for start in range(0, len(requests), TREE_PROMPTS):
                prompts, stop = upcoming.result(), start + TREE_PROMPTS
                upcoming = tokenising.submit(self._encode, requests[stop : stop + TREE_PROMPTS])
                rechecks = self._recheck(prompts) if self.rounded and start == 0 else {}
                for index, (logprobs, reply) in self.engine.run(prompts):
                    text, truncated = self.encoder.reply(reply) if reply else ("", False)
                    recheck = rechecks.get(index, ())
                    yield start + index, Answer(logprobs, prompts[index].extends, 0, recheck, text, truncated)

    def _encode(self, requests: Sequence[Request]) -> list[Prompt]:
        prompts = self.encoder.encode(requests)
        for request, prompt in zip(requests, prompts, strict=True):
            if self.context and prompt.length > self.context:
                raise UserError(
                    f"it reads at most {self.context:,} tokens, but this prompt and its answer need "
                    f"{prompt.length:,}: {request.user[:60]!r} ... {request.user[-120:]!r}. Nothing is "
                    "cut, so shorten the text, lower `max_tokens`, or use another model."
                )
        return prompts

    def _recheck(self, prompts: list[Prompt]) -> dict[int, list[float]]:
        """Measure rounding on the first few prompts that have choices."""
        sample = [index for index, prompt in enumerate(prompts) if prompt.choices][:RECHECKED]
        if not sample:
            return {}
        self.provenance["recheck"], logprobs = self.engine.recheck([prompts[index] for index in sample])
        return dict(zip(sample, logprobs, strict=True))


def _load(pin: Pin, on_gpu: bool) -> Any:
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(pin.folder, trust_remote_code=pin.trust_remote_code)
        soft_capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)
        network, loading = transformers.AutoModelForCausalLM.from_pretrained(
            pin.folder,
            dtype=getattr(torch, str(pin.dtype)),
            device_map="auto" if on_gpu else None,
            trust_remote_code=pin.trust_remote_code,
            attn_implementation="eager" if soft_capped else None,  # the default leaves the cap out
            output_loading_info=True,
        )
    except Exception as error:  # the library raises all kinds
        if "trust_remote_code" in str(error):
            cause = "it runs code of its own. If you trust that code, set `trust_remote_code: true` for it."
        else:
            cause = str(error).strip().partition("\n")[0]
        raise UserError(f"{pin.path} can't be loaded: {cause}") from error
    if missing := sorted(loading["missing_keys"]):
        raise UserError(
            f"{pin.path} lacks {len(missing)} weights, such as {missing[0]}, which would be random."
        )
    if on_gpu and any(parameter.device.type != "cuda" for parameter in network.parameters()):
        raise UserError("it doesn't fit in GPU memory. Raise its `resources: gpus`, or set that to 0.")
    return network.eval().requires_grad_(False)


def _gpu_budget(network: Any, tokens: int | None) -> Budget:
    config = network.config.get_text_config()
    devices = {parameter.device for parameter in network.parameters()}
    heads = getattr(config, "num_attention_heads", 1)
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    key_width = key_heads * (getattr(config, "head_dim", None) or config.hidden_size // heads)
    return gpu_budget(
        tokens,
        free_bytes=min(torch.cuda.mem_get_info(device)[0] for device in devices),
        slot_bytes=2 * key_width * network.dtype.itemsize * config.num_hidden_layers // len(devices),
        # A block's widest activations, and float32 logits, with a copy, for one row in eight.
        token_bytes=32 * config.hidden_size * network.dtype.itemsize + config.vocab_size,
    )
