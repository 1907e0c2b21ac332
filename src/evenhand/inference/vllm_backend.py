"""vLLM's offline engine, given the token ids that the transformers backend would read."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from evenhand.config.schema import Model
from evenhand.errors import UserError
from evenhand.inference.branches import branches, choice_logprobs
from evenhand.inference.pins import Pin
from evenhand.inference.prompts import Prompt
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer, Manner

# A call returns nothing until all of its prompts are done, so each is sized to last about this long.
CALL_SECONDS = 20
FIRST_CALL_PROMPTS = 64


class VllmBackend:
    def __init__(self, model: Model, pin: Pin) -> None:
        os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
        try:
            import vllm
        except ImportError as error:
            raise UserError(
                f"`backend: vllm` can't import vLLM ({error}). Install evenhand with its `vllm` extra."
            ) from error
        # Counting leaves CUDA unstarted, so vLLM can fork its workers. Spawning would rerun the job's script.
        gpus = torch.cuda.device_count()
        if not gpus:
            raise UserError("`backend: vllm` sees no GPU. Run where there is one, or use `transformers`.")
        self.encoder = pin.encoder()
        self.sampling = vllm.SamplingParams
        batching = {"max_num_batched_tokens": model.batch_tokens} if model.batch_tokens else {}
        try:
            self.engine = vllm.LLM(
                model=pin.folder,
                dtype=pin.dtype,
                trust_remote_code=pin.trust_remote_code,
                tensor_parallel_size=gpus,
                enable_prefix_caching=True,
                max_model_len=-1,  # the model's context, or as much of it as fits
                generation_config="vllm",  # drops the model's own sampling and penalties
                logprobs_mode="raw_logprobs",
                hf_overrides={"head_dtype": "float32"},
                **batching,
            )
        except Exception as error:  # the library raises all kinds
            raise UserError(f"vLLM can't load {pin.path} on {gpus} GPUs: {error}") from error
        self.provenance: Manner = {
            "device": f"{gpus} x {torch.cuda.get_device_name()}",
            "method": "exact",
            "chat_format": self.encoder.template.format,
            "engine": f"vLLM {vllm.__version__}",
        }

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Answer]]:
        start, size = 0, FIRST_CALL_PROMPTS
        while start < len(requests):
            prompts, began = self._encode(requests[start : start + size]), time.monotonic()
            tokens, settings = zip(*(call for prompt in prompts for call in self._calls(prompt)), strict=True)
            inputs = [{"prompt_token_ids": ids} for ids in tokens]
            results = self.engine.generate(inputs, list(settings), use_tqdm=False)
            outputs = (result.outputs[0] for result in results)  # in the order of the inputs
            for index, prompt in enumerate(prompts, start):
                yield index, self._read(prompt, outputs)
            start += size
            size = max(FIRST_CALL_PROMPTS, int(size * min(4, CALL_SECONDS / (time.monotonic() - began))))

    def _encode(self, requests: Sequence[Request]) -> list[Prompt]:
        prompts = self.encoder.encode(requests)
        room = self.engine.model_config.max_model_len - 1  # vLLM counts the last token that it writes
        for request, prompt in zip(requests, prompts, strict=True):
            if prompt.length > room:
                raise UserError(
                    f"vLLM has room for {room:,} tokens, but this prompt and its answer need "
                    f"{prompt.length:,}: {request.user[:60]!r} ... {request.user[-120:]!r}. Nothing is cut, "
                    "so shorten the text, lower `max_tokens`, or give the model more GPUs."
                )
        return prompts

    def _calls(self, prompt: Prompt) -> Iterator[tuple[list[int], Any]]:
        # Prompt log-probabilities would take fewer calls, but they turn off reading the prefix cache.
        for stem, following in branches(prompt).items():
            scoring = self.sampling(
                max_tokens=1, temperature=0, logprob_token_ids=following, detokenize=False
            )
            yield [*prompt.tokens[: prompt.start], *stem], scoring
        if prompt.max_tokens:
            writing = self.sampling(
                max_tokens=prompt.max_tokens,
                temperature=prompt.temperature,
                seed=prompt.seed,
                stop_token_ids=sorted(self.encoder.stop_tokens),
                detokenize=False,
            )
            yield prompt.tokens, writing

    def _read(self, prompt: Prompt, outputs: Iterator[Any]) -> Answer:
        """Take one output for each of the prompt's calls."""
        next_logprobs = {
            stem: {token: entry.logprob for token, entry in next(outputs).logprobs[0].items()}
            for stem in branches(prompt)
        }
        logprobs = choice_logprobs(prompt, next_logprobs)
        if any(map(math.isnan, logprobs)):
            raise UserError("its outputs aren't numbers. Check the weights, or set `dtype` to bfloat16.")
        text, truncated = self.encoder.reply(next(outputs).token_ids if prompt.max_tokens else [])
        return Answer(logprobs, prompt.extends, text=text, truncated=truncated)
