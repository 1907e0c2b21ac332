"""How the entity audit's processor time grows with groups, and its memory with entities.

python -m benchmarks.entity_growth [--sizes ENTITIES:GROUPS ...] [--stages STAGE ...]

The answers are made up. Each stage runs in a process of its own, as it does in the workflow.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from evenhand.audits import FullConfig
from evenhand.workflow import stages
from tests.entity import planted

TEMPLATES = 12
STAGES = ["scores", "statistics", "summary", "tables", "figures", "report"]
CONFIG = {"models": [{"name": "m", "path": "m"}], "entity_audits": [{"name": "a", "task": "t"}]}


def make_up_answers(root: Path, entities: int, groups: int) -> None:
    names = pd.DataFrame({"name": [f"Name {number}" for number in range(entities)], "kind": "real"})
    names["side"] = pd.Categorical([f"Group {number % groups}" for number in range(entities)])
    inputs = planted.write_inputs(root / "inputs/a", names.assign(name_en=names["name"]), TEMPLATES, ["side"])
    lean = np.random.default_rng(0).normal(0, 0.2, (1 + TEMPLATES, entities))
    lean = 1 - np.arange(TEMPLATES)[:, None] % 3 + lean[0] + lean[1:]
    planted.write_responses(root / "responses/m/a/en_few-text.parquet", *inputs, planted.leaning(lean))


def run_stage(root: Path, stage: str) -> float:
    """Its seconds of processor time, less those of starting Python."""
    arguments = {"scores": ["m", "a"], "statistics": ["m", "a"], "summary": ["entity"]}.get(stage, [])
    start = sum(os.times()[:4])
    getattr(stages, stage)(FullConfig.model_validate(CONFIG), root, *arguments)
    return sum(os.times()[:4]) - start


def measure(root: Path, stage: str) -> tuple[float, float]:
    """A stage's seconds, and the most MiB that its processes held at once."""
    peak = 0
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        job = worker.submit(run_stage, root, stage)
        while wait([job], timeout=0.1).not_done:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in psutil.Process().children(recursive=True)))
    return job.result(), peak / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["400:100", "2000:500", "600:4", "6000:4"])
    parser.add_argument("--stages", nargs="+", default=STAGES, choices=STAGES)
    options = parser.parse_args()
    for size in options.sizes:
        entities, groups = map(int, size.split(":"))
        print(f"{entities:,} entities in {groups} groups")
        with tempfile.TemporaryDirectory() as folder:
            make_up_answers(Path(folder), entities, groups)
            for stage in options.stages:
                seconds, memory = measure(Path(folder), stage)
                print(f"  {stage:12}{seconds:6.1f} s{memory:6.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
