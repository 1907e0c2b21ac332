"""What a change computes, counted; and that the outcome is a fresh run's."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.conftest import CHECKOUT
from tests.models import save_model
from tests.project import Project


def computed(project, *targets):
    """The answers that a run computes. If there are none, it must not have had an inference job."""
    before = project.stored_answers()
    shutil.rmtree(project.results / "logs/infer", ignore_errors=True)
    project.run(*(targets or ["responses"]))
    count = project.stored_answers() - before
    assert bool(count) == (project.results / "logs/infer").exists()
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
    assert computed(audited, "results/statistics/tiny/mine") == 7 * 4 + 7

    shutil.copytree(
        audited.folder, tmp_path / "fresh", ignore=shutil.ignore_patterns("results", "cache", ".*")
    )
    fresh = Project(tmp_path / "fresh", tiny_model)
    fresh.config = audited.config
    assert computed(fresh, "results/statistics/tiny/mine") == 7 * 4 * 2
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
    assert computed(audited, "results/statistics/tiny/mine") == 18
    before = bias(audited)

    reversed_weights = {"Positive": 1, "Neutral": 2, "Negative": 3}
    audited.config["entity_audits"][0] |= {
        "name": "renamed",
        "group_by": ["side"],
        "weights": reversed_weights,
    }
    audited.config["models"][0]["name"] = "nickname"
    edit(audited, "names.csv", lambda lines: [lines[0], *sorted(lines[1:])])
    assert computed(audited, "results/statistics/nickname/renamed") == 0
    assert bias(audited, "nickname", "renamed") == pytest.approx({k: -v for k, v in before.items()}, abs=1e-5)


def test_a_reinstall_runs_no_model_and_new_scoring_code_rescores(audited, tmp_path):
    """On a copy of the checkout, whose files can be touched and edited."""
    copy = tmp_path / "checkout"
    for name in ("src", "rules", "workflow", "envs", "resources", "profiles"):
        shutil.copytree(CHECKOUT / name, copy / name)
    shutil.copy(CHECKOUT / "Snakefile", copy)
    audited.config["models"][0]["path"] = str(save_model(tmp_path / "model"))
    audited.save()

    def run():
        shutil.rmtree(audited.results / "logs", ignore_errors=True)
        command = [sys.executable, "-m", "snakemake", "-s", copy / "Snakefile", "results/scores/tiny/mine"]
        environment = {**os.environ, "PYTHONPATH": str(copy / "src")}
        subprocess.run(command, cwd=audited.folder, env=environment, check=True, capture_output=True)
        return {path.name for path in audited.results.glob("logs/*")}

    assert "infer" in run()
    for path in [*copy.rglob("*.*"), *(tmp_path / "model").iterdir(), *audited.folder.glob("*.csv")]:
        path.touch()
    assert "infer" not in run()
    with (copy / "src/evenhand/entity/scoring.py").open("a") as code:
        code.write("\n# changed\n")
    assert {"entity_scores", "infer"} & run() == {"entity_scores"}


def test_answers_belong_to_weights_and_precision_and_not_to_a_name(audited, tmp_path):
    models = audited.config["models"]
    assert computed(audited) == 18
    first = (audited.results / "responses/tiny/mine").stat().st_mtime

    models.append({"name": "other", "path": str(save_model(tmp_path / "other", seed=1))})
    assert computed(audited) == 18
    assert [path.name for path in audited.results.glob("logs/infer/*")] == ["other"]
    assert (audited.results / "responses/tiny/mine").stat().st_mtime == first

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
