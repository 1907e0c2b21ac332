"""What requests will cost in tokens, jobs, time and disk."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand.config.schema import Model
from evenhand.inference.cluster import shard_tokens
from evenhand.inference.local.tree import build_tree
from evenhand.inference.pins import Pin
from evenhand.inference.prompts import Prompt, as_sent
from evenhand.inference.served.capabilities import EXACT, Capabilities
from evenhand.storage.files import read_json, write_json
from evenhand.storage.requests import Request

if TYPE_CHECKING:
    from evenhand.inference.encoding import Encoder

BYTES_PER_TOKEN = 4  # a guess, for a model whose tokenizer isn't at hand


class Costs:
    def __init__(self, model: Model, pin: Pin | None) -> None:
        self.model, self.pin = model, pin
        self.system_prompt = (pin or model).system_prompt

    @cached_property
    def _encoder(self) -> "Encoder | None":
        if self.pin is None or self.pin.folder is None or self.pin.is_absent:
            return None
        return self.pin.encoder()

    @property
    def has_tokenizer(self) -> bool:
        return self._encoder is not None

    @property
    def shard_tokens(self) -> float:
        return shard_tokens(self.model, self.pin.parameters if self.pin else None)

    def tokens(self, requests: Sequence[Request]) -> float:
        """The tokens that the model must run: a shared prefix once, and every reply at its longest."""
        requests = as_sent(requests, self.system_prompt)
        replies = sum(max(request.max_tokens - 1, 0) for request in requests)
        if self._encoder:
            return len(build_tree(self._encoder.encode(requests))) + replies
        texts = [list(f"{request.system}{request.user}".encode()) for request in requests]
        if self.model.backend == "openai":  # which bills every prompt whole
            return sum(map(len, texts)) / BYTES_PER_TOKEN + replies
        return len(build_tree([Prompt(text, len(text)) for text in texts])) / BYTES_PER_TOKEN + replies

    def tokens_each(self, neighbours: Sequence[Request]) -> float:
        """An estimate for any request like these. The first is left out, as it pays for the shared prefix."""
        if len(neighbours) == 1:
            return self.tokens(neighbours)
        return max((self.tokens(neighbours) - self.tokens(neighbours[:1])) / (len(neighbours) - 1), 1)

    def price(self, requests: Sequence[Request]) -> float:
        """What they would be billed, with every reply at its longest."""
        if (price := self.model.price) is None:
            return 0.0
        unprobed = Capabilities(reasoning_tokens=self.model.reasoning_tokens or 0)
        can = (self.pin.capabilities if self.pin else None) or unprobed
        read = written = 0.0
        for request in as_sent(requests, self.system_prompt):
            calls = len(request.choices) if can.scoring in EXACT and not request.max_tokens else 1
            read += calls * len(f"{request.system}{request.user}".encode()) / BYTES_PER_TOKEN
            written += can.limit(request.max_tokens or can.label_tokens)
        return (read * price.input + written * price.output) / 1e6


def disk_bytes(request: Request) -> int:
    """Roughly, in the cache and the results together; measured by the scale benchmark."""
    return 56 + 8 * len(request.choices) + 5 * request.max_tokens


def record_speed(folder: Path, tokens_per_second: float, device: str) -> None:
    write_json({"tokens_per_second": tokens_per_second, "device": device}, folder / "speed.json")


def recorded_speed(folder: Path) -> float | None:
    """Tokens a second in the latest job of the model whose cache folder this is."""
    path = folder / "speed.json"
    return read_json(path)["tokens_per_second"] if path.is_file() else None
