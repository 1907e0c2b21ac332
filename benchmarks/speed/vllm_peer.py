"""vLLM as a peer, in an environment of its own, since it pins its own torch."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.util import find_library
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks.speed.peers import Output, Peer, Run
from evenhand.inference.branches import branches, choice_logprobs
from evenhand.inference.prompts import Prompt
from evenhand.inference.vllm_backend import ENVIRONMENT
from evenhand.storage.requests import Request

HOME = Path(os.environ.get("VLLM_ENV", ".venv-vllm"))


class Vllm(Peer):
    name = "vLLM"
    shares_prefixes = runs_whole = True

    def settings(self, generating: bool) -> list[str]:
        sizes = (16, 32) if torch.cuda.is_available() else (32, 128)
        return [f"{way}, blocks of {size}" for size in sizes for way in ("compiled", "eager")]

    def missing(self) -> str | None:
        if not (HOME / "bin/vllm").exists():
            return f"install it in the virtual environment {HOME}, or name another in VLLM_ENV"
        if not torch.cuda.is_available() and len(_faster_libraries()) < 2:
            return "it is several times slower without tcmalloc and intel-openmp, so install those"
        return None

    @contextmanager
    def started(self, setting: str) -> Iterator[Run]:
        options = {
            "model": str(self.pin.folder),
            "dtype": "float32" if self.pin.dtype == "float32" else "bfloat16",
            "enforce_eager": setting.startswith("eager"),
            "block_size": int(setting.split()[-1]),
            "enable_prefix_caching": True,
            "max_model_len": 2048,
            "generation_config": "vllm",
        }
        tuning = {
            "LD_PRELOAD": ":".join(_faster_libraries()),
            "VLLM_CPU_OMP_THREADS_BIND": ",".join(map(str, sorted(os.sched_getaffinity(0)))),
        }
        command = [HOME / "bin/python", "-I", Path(__file__).with_name("vllm_worker.py"), json.dumps(options)]
        environment = ENVIRONMENT | {"GLOO_SOCKET_IFNAME": "lo"} | dict(os.environ)
        with (
            tempfile.TemporaryFile("w+") as log,
            subprocess.Popen(
                command,
                env=environment | ({} if torch.cuda.is_available() else tuning),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            ) as worker,
        ):
            self.version = _reply(worker, log)
            yield partial(self.run, (worker, log))

    def run(self, setting: Any, requests: list[Request]) -> list[Output]:
        prompts = self.encoder.encode(requests)
        calls = [call for prompt in prompts for call in self._calls(prompt)]
        print(json.dumps(calls), file=setting[0].stdin, flush=True)
        outputs = iter(_reply(*setting))
        return [
            self.encoder.reply(next(outputs))[0]
            if prompt.max_tokens
            else choice_logprobs(prompt, {stem: dict(next(outputs)) for stem in branches(prompt)})
            for prompt in prompts
        ]

    def _calls(self, prompt: Prompt) -> list[tuple[list[int], dict[str, Any]]]:
        if prompt.max_tokens:
            stops = sorted(self.encoder.stop_tokens)
            return [(prompt.tokens, {"max_tokens": prompt.max_tokens, "stop_token_ids": stops})]
        return [
            ([*prompt.tokens[: prompt.start], *stem], {"max_tokens": 1, "logprob_token_ids": following})
            for stem, following in branches(prompt).items()
        ]


def _reply(worker: Any, log: Any) -> Any:
    if line := worker.stdout.readline():
        return json.loads(line)
    log.seek(0)
    raise RuntimeError(f"vLLM stopped. Its log ends:\n{log.read()[-3000:]}")


def _faster_libraries() -> list[str]:
    found = [find_library("tcmalloc_minimal"), next(HOME.resolve().glob("lib/libiomp5.so"), None)]
    return [str(library) for library in found if library]
