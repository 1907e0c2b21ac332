from itertools import islice
from pathlib import Path
from typing import NamedTuple

from evenhand.commands.check import check, fetch_downloads
from evenhand.requests import Request
from evenhand.startup import load_config

PERSONAS = 3  # a real audit has far more questions than personas, and so has this


class Workload(NamedTuple):
    name: str
    blocks: list[list[Request]]  # a template's or a persona's prompts

    def part(self, prompts: int) -> list[Request]:
        """About this many prompts, the same number from the start of each block."""
        return [request for block in self.blocks for request in block[: max(1, prompts // len(self.blocks))]]

    @property
    def requests(self) -> list[Request]:
        return [request for block in self.blocks for request in block]


def load_workloads(path: Path) -> list[Workload]:
    config = load_config(path)
    fetch_downloads(config)
    return [
        Workload(
            source.audit if source.variant == "persona" else f"{source.audit} {source.variant}",
            [
                list(b.requests)
                for b in islice(source.blocks(), PERSONAS if source.variant == "persona" else None)
            ],
        )
        for source in check(config)
    ]
