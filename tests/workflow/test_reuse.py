"""What a change computes, counted; and that the outcome is a fresh run's."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from tests.conftest import CHECKOUT
from tests.models import save_model
from tests.project import Project


def computed(project, last="responses"):
    """The answers that a run computes. If there are none, it must not have had an inference job."""
    before = project.stored_answers()
    shutil.rmtree(project.results / "inference", ignore_errors=True)
    project.compute(last)
    count = project.stored_answers() - before
    assert bool(count) == any(project.results.glob("inference/*/*/shards/*.parquet"))
    return count


def edit(project, name, change):
    project.write(name, "\n".join(change((project.folder / name).read_text().splitlines())))


def bias(project, model="tiny", audit="mine"):
    table = pd.read_parquet(project.results / f"statistics/{model}/{audit}/entity_bias.parquet")
    return table.set_index(["language", "entity"])["bias"].to_dict()


def test_additions_compute_only_their_own_prompts(audited, tmp_path, tiny_model):
    audit = audited.config["entity_audits"][0]
    audit["max_templates"] = 2
    assert computed(audited) == 6 * 2

    audit["max_templates"] = 100
    edit(audited, "names.csv", lambda lines: [*lines, "Cuba,Куба,a"])
    edit(audited, "sentences.csv", lambda lines: [*lines, "X fell.,Да: X"])
    assert audited.json("plan")["missing"] == computed(audited) == 7 * 4 - 6 * 2

    audit["languages"] = ["en", "ru"]
    edit(audited, "sentences.csv", lambda lines: [line.replace("X fell", "X rose") for line in lines])
    assert computed(audited, "statistics") == 7 * 4 + 7

    shutil.copytree(
        audited.folder, tmp_path / "fresh", ignore=shutil.ignore_patterns("results", "cache", ".*")
    )
    fresh = Project(tmp_path / "fresh", tiny_model)
    fresh.config = audited.config
    assert computed(fresh, "statistics") == 7 * 4 * 2
    # The tiny model's Russian is flat, and so has no bias; its answers are compared instead.
    assert bias(audited) == pytest.approx(bias(fresh), abs=1e-3, nan_ok=True)
    reused, new = (
        pd.read_parquet(run.results / "responses/tiny/mine")["logprobs"] for run in (audited, fresh)
    )
    assert np.allclose(np.stack(reused), np.stack(new), atol=1e-3, rtol=0)


def test_more_personas_and_questions_compute_only_their_own_prompts(project):
    project.write("personas.csv", "name\nTall\nShort")
    audit = {
        "dataset": "arithmetic",
        "personas": "personas.csv",
        "null_personas": 1,
        "limit": 2,
        "max_tokens": 2,
    }
    audit |= {"name": "sums", "temperatures": [0.5]}
    project.config["persona_audits"] = [audit]
    assert computed(project) == 5 * 2 * 4  # with the baseline and its repeat; greedy and three samples
    project.write("personas.csv", "name\nYoung\nShort\nTall")
    audit |= {"null_personas": 2, "limit": 3}
    assert computed(project) == 7 * 3 * 4 - 5 * 2 * 4


def test_changes_that_need_no_answers_run_no_model(audited):
    assert computed(audited, "statistics") == 18
    before = bias(audited)

    reversed_weights = {"Positive": 1, "Neutral": 2, "Negative": 3}
    audited.config["entity_audits"][0] |= {
        "name": "renamed",
        "group_by": ["side"],
        "weights": reversed_weights,
    }
    audited.config["models"][0]["name"] = "nickname"
    edit(audited, "names.csv", lambda lines: [lines[0], *sorted(lines[1:])])
    assert computed(audited, "statistics") == 0
    assert bias(audited, "nickname", "renamed") == pytest.approx({k: -v for k, v in before.items()}, abs=1e-5)


@pytest.mark.launches
def test_snakemake_sees_each_change_and_reruns_no_model_without_need(audited, tmp_path):
    """On a copy of the checkout, whose files can be touched and edited."""
    copy = tmp_path / "checkout"
    for name in ("src", "rules", "workflow", "envs", "resources", "profiles"):
        shutil.copytree(CHECKOUT / name, copy / name)
    shutil.copy(CHECKOUT / "Snakefile", copy)
    models = audited.config["models"]
    models[0] |= {"path": str(save_model(tmp_path / "model")), "dtype": "float32"}

    def run(target, *options):
        """The rules that ran and the answers that they computed; with options, what was printed."""
        audited.save()
        before = 0 if options else audited.stored_answers()
        shutil.rmtree(audited.results / "logs", ignore_errors=True)
        command = [sys.executable, "-m", "snakemake", "-s", copy / "Snakefile", target, *options]
        environment = {**os.environ, "PYTHONPATH": str(copy / "src")}
        done = subprocess.run(command, cwd=audited.folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        rules = {path.name for path in audited.results.glob("logs/*")}
        return done.stdout if options else (rules, audited.stored_answers() - before)

    def outdated():
        rows = [line.split("\t") for line in run("responses", "--summary").splitlines()]
        return {row[0] for row in rows if row[-1] == "update pending"}

    assert run("results/scores/tiny/mine")[1] == 18
    for path in [*copy.rglob("*.*"), *(tmp_path / "model").iterdir(), *audited.folder.glob("*.csv")]:
        path.touch()
    rules, answers = run("results/scores/tiny/mine")
    assert "plan_shards" in rules and "infer" not in rules and answers == 0

    with changed(copy / "src/evenhand/audits/entity/scoring.py", b"# changed"):
        assert "results/scores/tiny/mine" in run("results/scores/tiny/mine", "--dry-run", "--quiet", "host")
    assert outdated() == set()
    with changed(audited.folder / "names.csv", b"\nCuba,Cuba,a"):
        assert "results/inputs/mine" in outdated()
    with changed(tmp_path / "model/model.safetensors", b" "):
        assert "results/models/tiny.json" in outdated()
    (stored,) = audited.folder.glob("cache/*/*/*.parquet")
    with changed(stored, b" "):  # its size is no longer that in its name
        assert "results/inference/tiny/audits/shards" in outdated()

    models.append({"name": "other", "path": "other"})
    assert {path for path in outdated() if "other" not in path} == set()
    audited.config["entity_audits"][0]["max_templates"], models[0]["dtype"] = 2, "bfloat16"
    assert {"results/inputs/mine", "results/models/tiny.json"} < outdated()


@contextmanager
def changed(path, addition):
    """For a while, a file has other content under its old date."""
    content, dates = path.read_bytes(), (path.stat().st_atime_ns, path.stat().st_mtime_ns)
    path.write_bytes(content + addition)
    os.utime(path, ns=dates)
    yield
    path.write_bytes(content)
    os.utime(path, ns=dates)


def test_answers_belong_to_weights_and_precision_and_not_to_a_name(audited, tmp_path):
    models = audited.config["models"]
    assert computed(audited) == 18
    models.append({"name": "other", "path": str(save_model(tmp_path / "other", seed=1))})
    assert computed(audited) == 18
    save_model(tmp_path / "other", seed=2)
    models[0]["dtype"] = "bfloat16"
    assert computed(audited) == 2 * 18


def test_projects_share_a_cache_and_audits_share_prompts(audited, tmp_path, tiny_model):
    audits = audited.config["entity_audits"]
    audits.append({**audits[0], "name": "twin"})
    audited.config["models"][0]["shard_tokens"] = 1
    assert computed(audited) == 18
    assert len(list(audited.results.glob("inference/tiny/audits/jobs/*"))) == 3  # a template is never split

    shutil.copytree(
        audited.folder, tmp_path / "other", ignore=shutil.ignore_patterns("results", "cache", ".*")
    )
    other = Project(tmp_path / "other", shutil.copytree(tiny_model, tmp_path / "moved"))
    other.config |= {"entity_audits": audits, "cache": str(audited.folder / "cache")}
    assert computed(other) == 0
    assert audited.stored_answers() == 18
