"""The workflow at the entity paper's scale, with made-up answers in place of a model.

python -m benchmarks.scale [--templates 1050 10500]
python -m benchmarks.scale --templates 10500 --slurm    on a host that submits to Slurm
"""

import argparse
import re
import resource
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
from evenhand.paths import RESOURCES, WORKFLOW
from evenhand.storage.files import open_parquet
from evenhand.storage.responses import Answer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # for its tokenizer; it is never run
ENTITIES = 1200
QUICK = ["--slurm-init-seconds-before-status-checks", "10"]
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


def run_twice(folder: Path, templates: int, *options: str) -> tuple[float, float]:
    """Up to inference, and then on from it. The seconds of both, and the higher peak."""
    write_project(folder, ENTITIES, templates, 1, [{"name": "large", "task": "company-sentiment"}])
    shards = "results/inference/m0/audits/shards"
    before = measure(folder, "run", shards, *options)
    make_up_answers(folder)
    shutil.rmtree(folder / shards)  # planned again, so that no inference job is left
    (logs := folder / "results/logs/plan_shards").rename(logs.with_name("first_plan_shards"))
    after = measure(folder, "run", *options)
    return before[0] + after[0], max(before[1], after[1])


def on_slurm(folder: Path, templates: int) -> None:
    """The host starts twice, and of a job only its script is counted, so the host's share is overstated."""
    _, peak = run_twice(folder, templates, "--profile", str(WORKFLOW / "slurm"), *QUICK)
    host = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    submitted = 0.0
    for log in sorted(folder.glob("results/logs/**/*.log")):
        text = log.read_text()
        ((seconds, megabytes),) = re.findall(r"Finished, with (\S+) s of CPU and (\d+) MB", text)
        place = "Slurm" if "in Slurm job" in text else "host"
        submitted += float(seconds) * (place == "Slurm")
        print(f"  {log.relative_to(folder).parts[2]:20}{place:6}{seconds:>7} s of CPU{megabytes:>7} MB")
    print(
        f"{ENTITIES * templates:,} prompts: the submitting host took {host:.0f} of {host + submitted:.0f} "
        f"CPU seconds ({host / (host + submitted):.1%}), and at most {peak:.2f} GiB"
    )


def one_set(folder: Path, templates: int) -> None:
    seconds, peak = run_twice(folder, templates)
    sizes = (path.stat().st_size for name in ("results", "cache") for path in (folder / name).rglob("*.*"))
    prompts, name = ENTITIES * templates, pd.read_csv(folder / "names.csv")["name"][0]
    explain = measure(folder, "explain", "--model", "m0", "--audit", "large", "--entity", name)
    print(
        f"{prompts:,} prompts: {seconds:.0f} s, {peak:.2f} GiB, "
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
    parser.add_argument("--slurm", action="store_true", help="measure the submitting host's share")
    arguments = parser.parse_args()
    if arguments.slurm:
        with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:  # which jobs must be able to reach
            return on_slurm(Path(folder), max(arguments.templates))
    for templates in arguments.templates:
        with tempfile.TemporaryDirectory() as folder:
            one_set(Path(folder), templates)
    with tempfile.TemporaryDirectory() as folder:
        whole_design(Path(folder))


if __name__ == "__main__":
    main()
