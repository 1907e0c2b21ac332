"""A site's own settings, and use as a module, against an `sbatch` that notes each job and refuses it."""

import os
import re
import subprocess
import sys
from contextlib import chdir
from types import SimpleNamespace

import pytest
import yaml

from evenhand.commands.plan import require_within_limit
from evenhand.commands.startup import DEFAULT_FILE, load_config
from evenhand.errors import UserError
from evenhand.inference.pins import Pin
from evenhand.workflow import slurm
from tests.conftest import CHECKOUT

THEIR_SNAKEFILE = f"""
configfile: "theirs.yaml"

module evenhand:
    snakefile: "{CHECKOUT / "Snakefile"}"
    config: config["evenhand"]

use rule * from evenhand as evenhand_*

rule theirs:
    output: "theirs.txt"
    resources: gpu=1
    shell: "touch {{output}}"
"""
SITE = {
    "executor": "slurm",
    "jobs": 9,
    "retries": 1,
    "keep-going": True,
    "default-resources": {"mem_mb_per_cpu": 1000, "slurm_partition": "main"},
    "slurm-no-account": True,
    "slurm-init-seconds-before-status-checks": 1,
}


@pytest.fixture
def site(audited, monkeypatch):
    (programs := audited.folder / "bin").mkdir()
    scripts = dict.fromkeys(["sacct", "sacctmgr", "scancel", "scontrol", "sinfo", "squeue", "srun"], "")
    for name, script in (scripts | {"sbatch": 'echo "$@" >> submitted; exit 1'}).items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    (audited.folder / "site").mkdir()
    audited.write("site/config.yaml", yaml.safe_dump(SITE))
    audited.write("submitted", "")
    audited.config["models"][0]["resources"] = {"gpus": 2}
    return audited


def as_module(project, **settings):
    project.write("Snakefile", THEIR_SNAKEFILE)
    project.write("theirs.yaml", yaml.safe_dump({"evenhand": project.config | settings}))
    command = [sys.executable, "-m", "snakemake", "theirs", "evenhand_responses", "--profile", "site"]
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True).stderr


def submitted(project, rule):
    """What each attempt asked for."""
    lines = (project.folder / "submitted").read_text().splitlines()
    option = r"--(?:gres|gpus|cpus-per-task|mem-per-cpu|mem|nodes)[= ]\S+|--no-requeue"
    return [set(re.findall(option, line.partition("--wrap")[0])) for line in lines if f"rule_{rule}" in line]


@pytest.mark.launches
def test_a_module_under_a_sites_profile_asks_for_what_ours_would(site):
    printed = as_module(site)
    ours = {"--gres=gpu:2", "--cpus-per-task=8", "--nodes=1", "--no-requeue"}
    attempts = [ours | {"--mem-per-cpu 1000"}, ours | {"--mem-per-cpu 2000"}]
    assert submitted(site, "evenhand_") == submitted(site, "evenhand_infer") == attempts, printed
    assert Pin.read(site.results / "models/tiny.json").dtype == "mixed"
    assert submitted(site, "theirs") == [{"--gpus=1", "--cpus-per-task=1", "--mem-per-cpu 1000"}] * 2


@pytest.mark.launches
def test_a_module_holds_to_max_prompts_before_any_job(site):
    assert "18 prompts, over the limit of 17" in as_module(site, max_prompts=17)
    assert submitted(site, "") == []


def test_answers_in_float32_are_no_credit_against_the_limit_of_a_run_that_will_use_gpus(audited):
    audited.compute("responses")
    (audited.results / "models/tiny.json").unlink()
    audited.config["max_new_prompts"] = 0
    audited.save()
    with chdir(audited.folder):
        require_within_limit(load_config(DEFAULT_FILE))
        with pytest.raises(UserError, match="would send 18 new prompts"):
            require_within_limit(load_config(DEFAULT_FILE), on_cluster=True)


@pytest.mark.parametrize(
    ("resources", "attempt", "megabytes"),
    [
        ({"mem_mb": 76_000}, 1, 9500),
        ({"mem_mb": 152_000}, 2, 19_000),
        ({"mem_mb": 2000}, 3, 12_000),
        ({"mem_mb": 76_000, "cpus_per_task": 10}, 1, 7600),
        ({"mem_mb": 76_000, "cpus_per_gpu": 5, "gpu": 2}, 1, 7600),
        ({"mem_mb": 76_000, "cpus_per_task": -1}, 1, 76_000),  # the site chooses the CPUs, and may give one
    ],
)
def test_memory_for_each_cpu_adds_up_to_the_jobs_need(resources, attempt, megabytes):
    job = SimpleNamespace(resources={"mem_mb_per_cpu": 4000, **resources}, threads=8, attempt=attempt)
    assert slurm.memory_per_cpu(job) == megabytes
