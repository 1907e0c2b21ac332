"""How much work goes into one forward pass, which alone decides the memory beyond the weights."""

from collections.abc import Sequence
from dataclasses import dataclass

CPU_TOKENS = 1024
GPU_TOKENS = range(256, 16_384 + 1)
CPU_SLOTS_PER_TOKEN = 10  # keeps a job on SmolLM2-135M within 1.5 GiB beyond its weights
GPU_SLOTS_PER_TOKEN = 32
CPU_GATHERED = 2048  # few enough to stay in the processor's cache
MAX_CHECKED_TOKENS = 512
SAMPLED_ROWS = 64  # of logits at once
SAMPLING_BYTES = 24  # for each logit: three copies in float64


@dataclass(frozen=True)
class Budget:
    tokens: int  # in one pass
    slots: int  # tokens whose keys and values are kept
    gathered: int  # keys that attention copies out of their slots at once

    def for_checks(self) -> "Budget":
        """Small passes, and no more slots than they need, since one in float32 takes twice the room."""
        return Budget(tokens=min(self.tokens, MAX_CHECKED_TOKENS), slots=0, gathered=self.gathered)

    def halved(self) -> "Budget":
        return Budget(*(max(1, size // 2) for size in (self.tokens, self.slots, self.gathered)))


def cpu_budget(tokens: int | None) -> Budget:
    tokens = tokens or CPU_TOKENS
    return Budget(tokens, CPU_SLOTS_PER_TOKEN * tokens, CPU_GATHERED)


def gpu_budget(
    tokens: int | None, cards: Sequence[tuple[int, int]], activation_bytes: int, vocabulary: int
) -> Budget:
    """From each card's free bytes, and those that a slot takes on it.

    Once sampling has its room, half of a card goes to slots and a quarter to a pass; the rest is slack.
    """
    room = [(max(free - SAMPLED_ROWS * SAMPLING_BYTES * vocabulary, 0), slot) for free, slot in cards]
    # While replies are written, every row has float32 logits, which are copied once.
    fitting = min(free for free, _ in room) // 4 // (activation_bytes + 8 * vocabulary)
    tokens = tokens or min(max(fitting, GPU_TOKENS[0]), GPU_TOKENS[-1])
    slots = min([GPU_SLOTS_PER_TOKEN * tokens, *(free // 2 // slot for free, slot in room if slot)])
    return Budget(tokens, slots, 8 * tokens)
