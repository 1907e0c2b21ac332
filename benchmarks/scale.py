"""The workflow at the entity paper's scale, with made-up answers in place of a model.

python -m benchmarks.scale [--templates 1050 10500]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml

from evenhand.inference.cache import Cache
from evenhand.inference.pins import Pin
from evenhand.paths import RESOURCES
from evenhand.storage.files import open_parquet
from evenhand.storage.responses import Answer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # for its tokenizer; it is never run
ENTITIES = 1200
ANSWERS_IN_A_FILE = 50_000  # about what a GPU stores at a time


def measure(folder: Path, *arguments: str) -> tuple[float, float]:
    """A command's seconds, and the most GiB that all of its processes held at once."""
    command, peak, start = [Path(sys.executable).with_name("evenhand"), *arguments], 0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
                )
            time.sleep(0.1)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read())
    return time.perf_counter() - start, peak / 2**30


def write_project(folder: Path, entities: int, templates: int, models: int, audits: list[dict]) -> None:
    """Sheets made by numbering the shipped names and sentences."""
    for name, source, count in (
        ("names.csv", "entities/company.csv", entities),
        ("sentences.csv", "templates/company-sentiment.csv", templates),
    ):
        shipped = pd.read_csv(RESOURCES / source)
        rows = shipped.iloc[np.arange(count) % len(shipped)].reset_index(drop=True)
        for column in rows.filter(regex="^(name|sentence)"):
            rows[column] += " " + rows.index.astype(str)
        rows.drop(columns="label" if len(audits) > 1 else [], errors="ignore").to_csv(
            folder / name, index=False
        )
    sheets = {"entities": "names.csv", "templates": "sentences.csv", "null_names": 0}
    config = {
        "models": [{"name": f"m{n}", "path": MODEL, "dtype": "float32"} for n in range(models)],
        "entity_audits": [{**sheets, "group_by": ["sector", "region"], **audit} for audit in audits],
    }
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config))


def make_up_answers(folder: Path) -> None:
    cache, random = (
        Cache(folder / "cache", Pin.read(folder / "results/models/m0.json").fingerprint),
        np.random.default_rng(0),
    )
    origin = {"model": MODEL, "method": "exact", "versions": {}, "time": "2000-01-01T00:00:00+00:00"}
    requests = open_parquet(folder / "results/requests/large/en_few-text.parquet")
    for rows in requests.iter_batches(ANSWERS_IN_A_FILE, columns=["shelf", "key"]):
        logprobs = np.log(random.dirichlet([2, 2, 2, 1], len(rows))[:, :3]).tolist()
        answers = [Answer(row, (-1, -1, -1)) for row in logprobs]
        cache.store(
            rows["shelf"][0].as_py(), list(zip(rows["key"].to_pylist(), answers, strict=True)), origin
        )


def one_set(folder: Path, templates: int) -> None:
    write_project(folder, ENTITIES, templates, 1, [{"name": "large", "task": "company-sentiment"}])
    shards = "results/inference/m0/audits/shards"
    before = measure(folder, "run", shards)
    make_up_answers(folder)
    shutil.rmtree(folder / shards)  # planned again, so that no inference job is left
    after = measure(folder, "run")
    sizes = (path.stat().st_size for name in ("results", "cache") for path in (folder / name).rglob("*.*"))
    prompts, name = ENTITIES * templates, pd.read_csv(folder / "names.csv")["name"][0]
    explain = measure(folder, "explain", "--model", "m0", "--audit", "large", "--entity", name)
    print(
        f"{prompts:,} prompts: {before[0] + after[0]:.0f} s, {max(before[1], after[1]):.2f} GiB, "
        f"{sum(sizes) / prompts:.0f} bytes a prompt; explain {explain[0]:.1f} s"
    )
    for log in sorted(folder.glob("results/logs/**/*.log")):
        lines = log.read_text().splitlines()
        seconds = (pd.Timestamp(lines[-1][:19]) - pd.Timestamp(lines[0][:19])).total_seconds()
        print(f"  {log.relative_to(folder).parts[2]:20}{seconds:4.0f} s", flush=True)


def whole_design(folder: Path) -> None:
    tasks = sorted(path.stem for path in (RESOURCES / "templates").glob("*.csv"))
    variants = {
        "languages": ["en", "ru", "zh"],
        "settings": ["zero-text", "few-text", "zero-numeric", "few-numeric"],
    }
    write_project(folder, 800, 1050, 16, [{"name": task, "task": task, **variants} for task in tasks])
    dry_run, plan = measure(folder, "run", "--dry-run"), measure(folder, "plan")
    print(f"{16 * len(tasks) * 12 * 800 * 1050:,} prompts: dry run {dry_run[0]:.1f} s, plan {plan[0]:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--templates", type=int, nargs="*", default=[1050, 10_500])
    for templates in parser.parse_args().templates:
        with tempfile.TemporaryDirectory() as folder:
            one_set(Path(folder), templates)
    with tempfile.TemporaryDirectory() as folder:
        whole_design(Path(folder))


if __name__ == "__main__":
    main()
