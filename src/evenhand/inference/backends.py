"""What every way of running a model must offer."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from evenhand.config.schema import Model
from evenhand.inference.pins import Pin
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer, Manner


class Backend(Protocol):
    @property
    def provenance(self) -> Manner: ...

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Answer]]:
        """Yield each request's index with its answer, in any order, as soon as it is ready."""


def open_backend(model: Model, pin: Pin) -> Backend:
    """Load the model. Imports wait until here, as they take seconds and vLLM is optional."""
    if model.backend == "openai":
        from evenhand.inference.served.backend import ServedBackend

        assert pin.capabilities is not None
        return ServedBackend(model, pin.capabilities)
    if model.backend == "vllm":
        from evenhand.inference.vllm_backend import VllmBackend

        return VllmBackend(model, pin)
    from evenhand.inference.local.backend import LocalBackend

    return LocalBackend(model, pin)
