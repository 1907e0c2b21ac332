"""On a real Slurm with two dummy GPUs, which slurm.sh starts. EVENHAND_TEST_SLURM names its `in` script."""

import os
import re
import shutil
import subprocess
import time

import pandas as pd
import pytest
import yaml

from tests.conftest import CHECKOUT
from tests.project import EVENHAND

CLUSTER = os.environ.get("EVENHAND_TEST_SLURM")
QUICK = ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
pytestmark = [
    pytest.mark.launches,
    pytest.mark.skipif(not CLUSTER, reason="no test Slurm is running; .ci/run starts one"),
    pytest.mark.xdist_group("slurm"),
]


def slurm(*command):
    return subprocess.run([CLUSTER, *command], capture_output=True, text=True, check=True).stdout


def jobs_of(project):
    jobs = [
        dict(re.findall(r"(\S+?)=(\S*)", line))
        for line in slurm("scontrol", "show", "job", "-o").splitlines()
    ]
    return [job for job in jobs if job.get("WorkDir") == str(project.folder)]


def test_the_profile_in_a_clone_submits_inference_alone(audited):
    for name in ("rules", "workflow", "profiles", "slurm"):
        shutil.copytree(CHECKOUT / name, audited.folder / name)
    shutil.copy(CHECKOUT / "Snakefile", audited.folder)
    audited.save()
    command = [CLUSTER, EVENHAND.with_name("snakemake"), "--profile", "slurm", *QUICK]
    done = subprocess.run(command, cwd=audited.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (job,) = jobs_of(audited)
    assert (job["JobState"], job["Partition"], job["TresPerJob"]) == ("COMPLETED", "cpu", "gres:gpu:1")
    assert set(audited.table("provenance")["dtype"]) == {"bfloat16"}
    assert (audited.results / "report.html").is_file()


def test_a_cancelled_job_keeps_its_answers_and_its_retry_asks_for_more(project):
    project.command("init", "made")
    shutil.move(project.folder / "made/slurm", project.folder)
    profile = yaml.safe_load((project.folder / "slurm/config.yaml").read_text())
    profile["set-resources"]["infer"]["slurm_partition"] = "gpu"
    project.write("slurm/config.yaml", yaml.safe_dump(profile))
    project.config["models"][0] |= {"dtype": "float32", "batch_tokens": 4, "resources": {"gpus": 2}}
    project.config["entity_audits"] = [{"name": "all", "task": "country-sentiment", "max_templates": 1}]
    project.save()

    command = [CLUSTER, EVENHAND, "run", "responses", "--profile", "slurm", *QUICK]
    with subprocess.Popen(command, cwd=project.folder, stderr=subprocess.PIPE, text=True) as run:
        log = project.results / "logs/infer/tiny/audits/0.log"
        while not (log.is_file() and "Loaded" in log.read_text()):
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.1)
        time.sleep(2)
        slurm("scancel", jobs_of(project)[0]["JobId"])
        printed = run.communicate()[1]
    assert run.returncode == 0, printed

    first, retry = sorted(jobs_of(project), key=lambda job: int(job["JobId"]))
    assert (first["JobState"], retry["JobState"]) == ("CANCELLED", "COMPLETED")
    assert (retry["Partition"], retry["TresPerJob"]) == ("gpu", "gres:gpu:2")
    assert retry["TimeLimit"] > first["TimeLimit"]
    assert int(retry["MinMemoryNode"].rstrip("M")) > int(first["MinMemoryNode"].rstrip("M"))
    (record,) = pd.read_parquet(project.results / "inference/tiny/audits/jobs").itertuples()
    assert 0 < record.computed < record.prompts == project.stored_answers() == 216
