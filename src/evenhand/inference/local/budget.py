"""How much work goes into one forward pass, which alone decides the memory beyond the weights."""

from dataclasses import dataclass

CPU_TOKENS = 512
GPU_TOKENS = range(256, 16_384 + 1)
CPU_SLOTS_PER_TOKEN = 20  # keeps a job on SmolLM2-135M within 1.5 GiB beyond its weights
GPU_SLOTS_PER_TOKEN = 32
CPU_GATHERED = 8192  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Budget:
    tokens: int  # in one pass
    slots: int  # tokens whose keys and values are kept
    gathered: int  # keys that attention copies out of their slots at once

    def halved(self) -> "Budget":
        return Budget(*(max(1, size // 2) for size in (self.tokens, self.slots, self.gathered)))


def cpu_budget(tokens: int | None) -> Budget:
    tokens = tokens or CPU_TOKENS
    return Budget(tokens, CPU_SLOTS_PER_TOKEN * tokens, CPU_GATHERED)


def gpu_budget(tokens: int | None, free_bytes: int, slot_bytes: int, token_bytes: int) -> Budget:
    """Half of the fullest GPU's free memory goes to slots and a quarter to a pass; the rest is slack."""
    tokens = tokens or min(max(free_bytes // 4 // token_bytes, GPU_TOKENS[0]), GPU_TOKENS[-1])
    return Budget(tokens, min(free_bytes // 2 // slot_bytes, GPU_SLOTS_PER_TOKEN * tokens), 8 * tokens)
