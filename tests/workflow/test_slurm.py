"""On a real Slurm with two dummy GPUs, which slurm.sh starts. EVENHAND_TEST_SLURM names its `in` script."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.conftest import CHECKOUT
from tests.project import EVENHAND

CLUSTER = os.environ.get("EVENHAND_TEST_SLURM")
QUICK = ["--profile", "slurm", "--slurm-init-seconds-before-status-checks", "1"]
pytestmark = [
    pytest.mark.launches,
    pytest.mark.skipif(not CLUSTER, reason="no test Slurm is running; .ci/run starts one"),
    pytest.mark.xdist_group("slurm"),
]


def slurm(*command):
    return subprocess.run([CLUSTER, *command], capture_output=True, text=True, check=True).stdout


def jobs_of(project, rule=""):
    """In the order of their submission. A job's comment has its rule and wildcards."""
    lines = slurm("scontrol", "show", "job", "-o").splitlines()
    jobs = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines]
    ours = [job for job in jobs if job.get("WorkDir") == str(project.folder) and rule in job["Comment"]]
    return sorted(ours, key=lambda job: int(job["JobId"]))


def gres(job):
    assert "TresPerJob" not in job  # which `--gpus` would set
    return re.sub("^gres.", "", job.get("TresPerNode", ""))


def test_a_large_run_submits_all_its_heavy_work(audited):
    audited.call("init", "made")
    shutil.move(audited.folder / "made/slurm", audited.folder)
    audited.config["models"][0]["resources"] = {"gpus": 0, "gpu_model": "a100-80gb"}
    audited.run("results/summary/entity", *QUICK, "--resources", "local_prompts=17", prefix=[CLUSTER])

    jobs = jobs_of(audited)
    rules = ["requests", "plan_shards", "infer", "collect_responses", "scores", "statistics", "summary"]
    assert [job["Comment"].removeprefix("rule_").partition("_wildcards")[0] for job in jobs] == rules
    assert {(job["JobState"], job["Partition"], gres(job)) for job in jobs} == {("COMPLETED", "cpu", "")}
    assert (jobs[-1]["MinMemoryNode"], jobs[-1]["TimeLimit"]) == ("2001M", "00:16:00")
    assert len(pd.read_parquet(audited.results / "summary/entity/entity_bias.parquet")) == 6


def test_a_small_run_submits_inference_alone_and_outlasts_the_queue(audited, tiny_model):
    for name in ("rules", "workflow", "profiles", "slurm"):
        shutil.copytree(CHECKOUT / name, audited.folder / name)
    shutil.copy(CHECKOUT / "Snakefile", audited.folder)
    script = audited.folder / "workflow/scripts/infer.py"
    script.write_text(Path(__file__).with_name("scripted.py").read_text() + script.read_text())
    # A site's own, which knows nothing of Evenhand.
    profile = {"executor": "slurm", "jobs": 100, "retries": 2, "slurm-status-command": "squeue"}
    profile["set-resources"] = {"infer": {"slurm_partition": "gpu"}}
    audited.write("slurm/config.yaml", yaml.safe_dump(profile))
    audited.config["models"][0]["resources"] = {"gpu_model": "a100-80gb", "mem_mb": 3000}
    # A shard for each of three sentences, of which the node has room for one at a time.
    broken = {"shard_tokens": 1, "resources": {"gpus": 0, "mem_mb": 9000}}
    audited.config["models"].append({"name": "broken", "path": str(tiny_model), **broken})
    absent = {"name": "absent", "path": str(tiny_model), "resources": {"gpu_model": "h100"}}
    audited.config["models"].append(absent)
    audited.save()

    def waiting(attempt):
        """The job's id, once it has answered four prompts."""
        path = audited.folder / f"waiting{attempt}"
        while not (path.is_file() and path.read_text()):
            assert run.poll() is None, printed.read_text()
            time.sleep(0.1)
        return path.read_text()

    command, printed = [CLUSTER, EVENHAND.with_name("snakemake"), "responses", *QUICK], audited.folder / "out"
    with printed.open("w") as file, subprocess.Popen(command, cwd=audited.folder, stderr=file) as run:
        slurm("scontrol", "update", f"JobId={waiting(0)}", "EndTime=now+2")
        waiting(1)
        slurm(
            "sbatch", "--partition=urgent", "--gres=gpu:2", "--chdir=/", "--output=/dev/null", "--wrap=true"
        )

    jobs = jobs_of(audited, "infer_wildcards_tiny")
    assert [job["JobState"] for job in jobs] == ["TIMEOUT", "PREEMPTED", "FAILED", "COMPLETED"]
    assert [gres(job) for job in jobs] == [*["gpu:a100-80gb:1"] * 3, "gpu:a100-80gb:2"]
    assert [job["CPUs/Task"] for job in jobs] == ["4", "4", "4", "8"]  # however few this host has
    assert (jobs[0]["Partition"], jobs[0]["Requeue"]) == ("gpu", "0")
    assert jobs[1]["TimeLimit"] == jobs[2]["TimeLimit"] < jobs[3]["TimeLimit"]
    (record,) = pd.read_parquet(audited.results / "inference/tiny/audits/jobs").itertuples()
    assert (record.computed, audited.stored_answers()) == (18 - 3 * 4, 18)  # none was lost
    origins = map(json.loads, pd.read_parquet(audited.results / "responses/tiny/mine")["provenance"])
    assert {origin["dtype"] for origin in origins} == {"mixed"}

    refused = jobs_of(audited, "infer_wildcards_broken")
    assert len(refused) == len({job["Comment"] for job in refused}) == 3  # none was retried
    assert (refused[0]["JobState"], refused[2]["JobState"]) == ("FAILED", "CANCELLED")
    assert all(job["Comment"].startswith("rule_infer") for job in jobs_of(audited))
    assert run.returncode and "Error: Model 'broken': Its driver is too old." in printed.read_text()
    assert re.search("Error: .* infer was refused.*sbatch: error", printed.read_text())
    assert "Error: Model 'tiny'" not in printed.read_text()
