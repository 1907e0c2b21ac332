"""The other ways to answer the same prompts. Each offers its settings, of which the fastest is timed.

A peer only generates for a persona's prompt, where Evenhand also scores the letters.
"""

import json
import math
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.request import Request as Post
from urllib.request import urlopen

import torch

from evenhand.inference.branches import branches, choice_logprobs
from evenhand.inference.pins import Pin
from evenhand.storage.requests import Request

Output = str | list[float]  # a reply, or each label's log-probability
Run = Callable[[list[Request]], list[Output]]


class Peer:
    name: str
    version = ""
    shares_prefixes = False
    runs_whole = False  # the slow ones run a part of each workload

    def __init__(self, pin: Pin, network: Any) -> None:
        self.pin, self.network, self.encoder = pin, network, pin.encoder()

    def settings(self, generating: bool) -> list[str]:
        on_cpu = (32, 16) if generating else (16, 4)
        return [f"batch {size}" for size in ((64, 256) if torch.cuda.is_available() else on_cpu)]

    def missing(self) -> str | None:
        """What to install, if it can't run here."""
        return None

    @contextmanager
    def started(self, setting: Any) -> Iterator[Run]:
        yield partial(self.run, setting)

    def run(self, setting: Any, requests: list[Request]) -> list[Output]:
        raise NotImplementedError


class Transformers(Peer):
    name = "transformers"

    @torch.inference_mode()
    def run(self, setting: str, requests: list[Request]) -> list[Output]:
        size, prompts = int(setting.split()[1]), self.encoder.encode(requests)
        if requests[0].max_tokens:
            batches = (prompts[start : start + size] for start in range(0, len(prompts), size))
            return [text for batch in batches for text in self._generate(batch)]
        # One row for each distinct input, so labels of one token share a row.
        wanted = [[(*p.tokens[: p.start], *choice[:-1]) for choice in p.choices] for p in prompts]
        rows = sorted({row for own in wanted for row in own}, key=len)
        keep, logprobs = max(len(choice) for choice in prompts[0].choices), {}
        for start in range(0, len(rows), size):
            inputs = self._padded(rows[start : start + size])
            positions = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)
            logits = self.network(
                **inputs, position_ids=positions, logits_to_keep=keep, use_cache=False
            ).logits
            logprobs.update(
                zip(rows[start : start + size], logits.float().log_softmax(-1).cpu(), strict=True)
            )
        return [
            [logprobs[row][range(-len(c), 0), c].sum().item() for row, c in zip(own, p.choices, strict=True)]
            for own, p in zip(wanted, prompts, strict=True)
        ]

    def _generate(self, batch: list[Any]) -> list[str]:
        inputs = self._padded([prompt.tokens for prompt in batch])
        output = self.network.generate(**inputs, max_new_tokens=batch[0].max_tokens, do_sample=False)
        return self.encoder.tokenizer.batch_decode(
            output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )

    def _padded(self, rows: list[Any]) -> dict[str, torch.Tensor]:
        width = max(map(len, rows))
        tokens = torch.tensor(
            [[-1] * (width - len(row)) + list(row) for row in rows], device=self.network.device
        )
        return {"input_ids": tokens.clamp(min=0), "attention_mask": (tokens >= 0).long()}


class Harness(Peer):
    name = "lm-evaluation-harness"

    def missing(self) -> str | None:
        return None if find_spec("lm_eval") else "pip install lm-eval"

    @contextmanager
    def started(self, setting: str) -> Iterator[Run]:
        from lm_eval.models.huggingface import HFLM

        yield partial(
            self.run, HFLM(self.network, tokenizer=self.pin.folder, batch_size=int(setting.split()[1]))
        )

    def run(self, setting: Any, requests: list[Request]) -> list[Output]:
        from lm_eval.api.instance import Instance

        if requests[0].max_tokens:
            options = {"until": [], "max_gen_toks": requests[0].max_tokens, "do_sample": False}
            asked = [Instance("generate_until", {}, (self.encoder.text(r), options), 0) for r in requests]
            return setting.generate_until(asked, disable_tqdm=True)
        asked = [Instance("loglikelihood", {}, (r.user, choice), 0) for r in requests for choice in r.choices]
        scores = iter(setting.loglikelihood(asked, disable_tqdm=True))
        return [[next(scores)[0] for _ in request.choices] for request in requests]


class LlamaCpp(Peer):
    """Prompt caching is on. It is asked for the top tokens only, so a rare label may go unscored."""

    name = "llama.cpp"
    shares_prefixes = True
    _folder: tempfile.TemporaryDirectory | None = None

    def settings(self, generating: bool) -> list[str]:
        """Batches under 32 tokens use its own kernels, and larger ones the BLAS library's."""
        pairs = [(16, 512), (8, 512)] if generating else [(4, 512), (8, 512), (4, 24)]
        return [f"--parallel {slots} --ubatch-size {batch} --flash-attn off" for slots, batch in pairs]

    def missing(self) -> str | None:
        if self.pin.dtype != "float32":
            return "run with --dtype float32"
        return None if shutil.which("llama-server") else "install llama.cpp from conda-forge"

    @contextmanager
    def started(self, setting: str) -> Iterator[Run]:
        from benchmarks.llama_cpp import convert, serve

        if self._folder is None:
            self._folder = tempfile.TemporaryDirectory()
            convert(Path(self.pin.folder), Path(self._folder.name, "model.gguf"))
        slots = int(setting.split()[1])
        fixed = (
            f"--threads {torch.get_num_threads()} --ctx-size {1024 * slots} -ctk f32 -ctv f32 --cache-ram 0"
        )
        with serve(Path(self._folder.name, "model.gguf"), *setting.split(), *fixed.split()) as url:
            yield partial(self.run, (url.removesuffix("/v1"), slots))

    def run(self, setting: tuple[str, int], requests: list[Request]) -> list[Output]:
        url, slots = setting

        def complete(tokens: list[int], slot: int, **options: Any) -> Any:
            body = {"prompt": tokens, "id_slot": slot, "cache_prompt": True, "temperature": 0, **options}
            with urlopen(Post(f"{url}/completion", json.dumps(body).encode())) as reply:
                return json.load(reply)

        def answer(prompt: Any, slot: int) -> Output:
            if prompt.max_tokens:
                return complete(
                    prompt.tokens, slot, n_predict=prompt.max_tokens, samplers=["top_k"], top_k=1
                )["content"]
            following = {}
            for stem, tokens in branches(prompt).items():
                # Forcing a whole word keeps the server from holding back half a character.
                forced = {"logit_bias": [[self._word, 100]], "samplers": ["top_k"], "top_k": 1}
                reply = complete(
                    [*prompt.tokens[: prompt.start], *stem], slot, n_predict=1, n_probs=40, **forced
                )
                top = {
                    item["id"]: item["logprob"]
                    for item in reply["completion_probabilities"][0]["top_logprobs"]
                }
                following[stem] = {token: top.get(token, math.nan) for token in tokens}
            return choice_logprobs(prompt, following)

        # Each slot gets a run of neighbours, so that its cache holds their prefix.
        prompts, self._word = self.encoder.encode(requests), self.encoder.tokenizer.encode("a")[-1]
        size = math.ceil(len(prompts) / slots)
        with ThreadPoolExecutor(slots) as pool:
            runs = pool.map(
                lambda n: [answer(p, n) for p in prompts[n * size : (n + 1) * size]], range(slots)
            )
            return [output for run in runs for output in run]


def outputs(backend: Any, requests: list[Request]) -> list[Output]:
    answers = dict(backend.answer(requests))
    return [
        answers[n].text if request.max_tokens else answers[n].logprobs for n, request in enumerate(requests)
    ]
