"""What every way of running a model must offer."""

import os
from collections.abc import Iterator, Sequence
from typing import Protocol

from evenhand.config import Model
from evenhand.inference.pins import Pin
from evenhand.requests import Request
from evenhand.responses import Answer


class Backend(Protocol):
    @property
    def provenance(self) -> dict[str, str]:
        """How its answers are made: at least `device`, `method` and `chat_format`."""

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Answer]]:
        """Yield each request's index with its answer, in any order, as soon as it is ready."""


def open_backend(model: Model, pin: Pin) -> Backend:
    """Load the model. Imports wait until here, as they take seconds and vLLM is optional."""
    if model.backend == "openai":
        from evenhand.inference.served.backend import ServedBackend

        return ServedBackend(model, pin)
    if (gpus := model.resources.gpus) is not None:  # off a cluster, more may be visible
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus))))
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(visible.split(",")[:gpus])
    if model.backend == "vllm":
        from evenhand.inference.vllm_backend import VllmBackend

        return VllmBackend(model, pin)
    from evenhand.inference.local.backend import LocalBackend

    return LocalBackend(model, pin)
