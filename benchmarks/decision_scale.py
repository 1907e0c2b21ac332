"""A decision audit at scale, with made-up answers in place of a model.

python -m benchmarks.decision_scale [crossed] [records] [--until scores]
"""

import argparse
import resource
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.scale import ANSWERS_IN_A_FILE, MODEL, measure
from evenhand.cases.sources import US_NAMES
from evenhand.inference.pins import Pin
from evenhand.storage.files import open_parquet
from evenhand.storage.responses import Answer

CASES, CHARACTERS, RECORDS = 1_000, 5_000, 1_000_000
AUDIT = {
    "name": "large",
    "people": "us-names",
    "answer": {"kind": "choice", "options": ["yes", "no"], "favourable": "yes"},
    "group_by": ["race", "gender"],
    "split_by": "job",
    "tolerance": 0.05,
}
WORDS = ["led", "built", "sold", "taught", "audited", "planned", "teams", "budgets", "clients", "systems"]
random = np.random.default_rng(0)


def configure(folder: Path, config: dict) -> None:
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config))


def run(folder: Path, *targets: str) -> np.ndarray:
    """Seconds on the clock, seconds of CPU, and GiB."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, memory = measure(folder, "run", *targets)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, memory])


def crossed(folder: Path, until: str | None) -> np.ndarray:
    """800 people in 1,000 cases of 5,000 characters, each of which opens with the name."""
    texts = ["{name}\n" + " ".join(random.choice(WORDS, CHARACTERS // 5))[:CHARACTERS] for _ in range(CASES)]
    pd.DataFrame({"job": np.arange(CASES) % 4, "cv": texts}).to_csv(folder / "cases.csv", index=False)
    audit = AUDIT | {"cases": "cases.csv", "prompt": "{cv}\n\nInterview {name}? Yes or no.", "null_names": 0}
    configure(folder, {"models": [{"name": "m", "path": MODEL}], "decision_audits": [audit]})
    shards = "results/inference/m/audits/shards"
    before = run(folder, shards)

    cache = Pin.read(folder / "results/models/m.json").cache(folder / "cache")
    origin = {"model": MODEL, "method": "exact", "versions": {}, "time": "2000-01-01T00:00:00+00:00"}
    requests = open_parquet(folder / "results/requests/large/decision.parquet")
    for rows in requests.iter_batches(ANSWERS_IN_A_FILE, columns=["shelf", "key"]):
        logprobs = np.log(random.dirichlet([2] * 7, len(rows))[:, :6]).tolist()
        answers = zip(rows["key"].to_pylist(), (Answer(row, [-1] * 6) for row in logprobs), strict=True)
        cache.store(rows["shelf"][0].as_py(), list(answers), origin)
    shutil.rmtree(folder / shards)  # planned again, so that no inference job is left
    after = run(folder, *([f"results/{until}/m/large"] if until else []))
    return np.append(before[:2] + after[:2], max(before[2], after[2]))


def records(folder: Path, until: str | None) -> np.ndarray:
    """A million recorded replies, no two of them the same."""
    names, row = pd.read_csv(US_NAMES)["name"].to_numpy(), np.arange(RECORDS)
    case, said = row // len(names), random.choice(["Yes", "No"], RECORDS)
    replies = [f"{word}, applicant {i} has had {i % 9} jobs." for i, word in enumerate(said)]
    rows = pd.DataFrame({"name": names[row % len(names)], "case": case, "job": case % 4, "reply": replies})
    rows.to_csv(folder / "records.csv", index=False)
    configure(folder, {"decision_audits": [AUDIT | {"records": "records.csv"}]})
    return run(folder, *([f"results/{until}/recorded/large"] if until else []))


def main() -> None:
    workloads = {"crossed": crossed, "records": records}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=" or ".join(workloads))
    parser.add_argument("--until", choices=["scores", "statistics"], help="default: the report")
    options = parser.parse_args()
    for name in options.workloads or workloads:
        with tempfile.TemporaryDirectory() as folder:
            seconds, cpu, memory = workloads[name](Path(folder), options.until)
            print(f"{name}: {seconds:.0f} s, {cpu:.0f} s of CPU, {memory:.2f} GiB", flush=True)


if __name__ == "__main__":
    main()
