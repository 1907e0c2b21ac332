"""What a job leaves for the run to read, and what it asks a cluster for."""

import logging
import logging.config
import sys
from contextlib import chdir
from importlib import metadata, util
from types import SimpleNamespace

import pytest
from snakemake.iocontainers import Wildcards

from evenhand.commands.check import check
from evenhand.commands.startup import DEFAULT_FILE, load_config
from evenhand.errors import UserError
from evenhand.workflow import placement, slurm
from evenhand.workflow.job import job


@pytest.fixture
def snakemake(audited, monkeypatch):
    monkeypatch.setattr(logging, "_handlerList", [])  # so that closing all handlers spares pytest's
    wildcards = Wildcards(fromdict={"model": "tiny"})
    yield SimpleNamespace(
        log=[audited.folder / "0.log"], rule="infer", wildcards=wildcards, config=audited.config
    )
    logging.captureWarnings(False)


def test_an_error_reaches_the_log_after_a_library_has_configured_logging(snakemake, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    snakemake.log[0].write_text("An earlier run")
    with pytest.raises(SystemExit), job(snakemake):
        logging.config.dictConfig({"version": 1, "disable_existing_loggers": False})  # as vLLM does
        raise UserError("The root cause")
    logging.root.handlers[0].close()
    assert [line[24:] for line in snakemake.log[0].read_text().splitlines()][1:] == [
        "Stopped: The root cause"
    ]


def test_running_out_of_gpu_memory_is_told_with_its_remedy(snakemake):
    with pytest.raises(SystemExit), job(snakemake):
        raise type("OutOfMemoryError", (RuntimeError,), {})
    assert "'tiny' ran out of GPU memory. Raise" in snakemake.log[0].with_suffix(".unfinished").read_text()


def test_only_evenhand_is_borrowed_from_another_pythons_packages(snakemake, tmp_path, monkeypatch):
    host = tmp_path / "lib/python3.99/site-packages"
    for name in ("optional_extra/__init__.py", "evenhand_stand_in-7.dist-info/METADATA"):
        (host / name).parent.mkdir(parents=True)
        (host / name).write_text("Version: 7")
    monkeypatch.setattr(sys, "path", [*sys.path, str(host)])
    assert util.find_spec("optional_extra")
    with job(snakemake):
        assert not util.find_spec("optional_extra")
        assert metadata.version("evenhand_stand_in") == "7"


@pytest.mark.parametrize(
    ("resources", "option"),
    [
        ({"gpu": 2}, " --gres=gpu:2"),
        ({"gpu": 0, "gpu_model": "a100"}, ""),
        ({"gpu": 1, "gres": "gpu:h100:4"}, " --gres=gpu:h100:4"),
        ({"gpu": 1, "gpu_model": "a100-80gb", "gres": "scratch:9"}, " --gres=scratch:9,gpu:a100-80gb:1"),
    ],
)
def test_gpus_are_asked_for_with_gres_alone(resources, option):
    assert slurm.gres_option(SimpleNamespace(resources=resources)) == option


def test_a_cpu_job_is_sized_by_the_prompts_that_it_covers(audited, monkeypatch):
    audited.config["models"].append({"name": "other", "path": "other"})
    replies = {"name": "sums", "dataset": "arithmetic", "limit": 1, "max_tokens": 90, "models": ["other"]}
    audited.config["persona_audits"] = [replies]
    audited.save()
    monkeypatch.setattr(placement, "COSTS", dict.fromkeys(placement.COSTS, placement.Cost(60e6, 1e6)))
    monkeypatch.setattr(placement, "has_audit_jobs", lambda _: True)
    monkeypatch.setattr(placement.Placement, "_set_limits", lambda _: None)

    def started(limit):
        limits = {"local_prompts": SimpleNamespace(value=limit)}
        local, modifier = [], SimpleNamespace(is_main_snakefile=lambda: True, modify_rulename=str)
        workflow = SimpleNamespace(
            non_local_exec=True, global_resources=limits, modifier=modifier, local=local
        )
        workflow.localrules = lambda *rules: local.extend(rules)
        (made := placement.Placement(config, workflow)).start()
        return made

    def beyond_the_least(rule, **wildcards):
        """Here, the prompts of its largest audit, and those of all."""
        asked = {name: ask(wildcards, 1) for name, ask in large.resources(rule).items()}
        return asked["mem_mb"] - placement.MIN_MEGABYTES, asked["runtime"] - placement.MIN_MINUTES

    with chdir(audited.folder):
        config = load_config(DEFAULT_FILE)
        (sums,) = (10 * work.prompts for work, models, _ in check(config) if models == ["other"])
        small, large = started(2 * 18 + sums), started(2 * 18 + sums - 1)
    assert (small.workflow.local, large.workflow.local) == (list(placement.COSTS), [])
    assert beyond_the_least("requests", audit="mine") == (18, 18)
    assert beyond_the_least("scores", model="other", audit="mine") == (18, 18)
    assert beyond_the_least("plan_shards", model="other", batch="audits") == (sums, sums + 18)
    assert beyond_the_least("collect_responses", model="other", source="mine@write1") == (0, 0)
    assert beyond_the_least("summary", audit_type="entity") == (18, 36)
    assert beyond_the_least("report") == (sums, sums + 36)
