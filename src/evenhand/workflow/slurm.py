"""Where Snakemake's Slurm plugin (2.8) doesn't suit real queues, and has no setting for it.

The jobs of a workflow that uses Evenhand as a module are submitted as the plugin would submit them.
"""

import asyncio
import math
import shlex
import subprocess
from collections.abc import Collection
from typing import Any, NamedTuple

import snakemake_executor_plugin_slurm as plugin
import snakemake_executor_plugin_slurm_jobstep as jobstep

from evenhand.workflow.ownership import config_of

PREEMPTED = "PREEMPTED"


class Failure(NamedTuple):
    state: str  # Slurm's; empty if it didn't take the job
    cause: str


failures: dict[Any, Failure] = {}  # for Snakemake's jobs
_states: dict[str, str] = {}  # for Slurm's ids
_their_ids: set[str] = set()  # of another workflow's jobs
_query_job_status, _report_job_error = plugin.query_job_status, plugin.Executor.report_job_error
_get_submit_command, _report_job_submission = plugin.get_submit_command, plugin.Executor.report_job_submission
_set_gres_string, _get_gpu_setting = plugin.set_gres_string, jobstep.get_gpu_setting


def adapt_plugin() -> None:
    plugin.get_submit_command = _submit_command
    plugin.set_gres_string = lambda job: gres_option(job) if config_of(job) else _set_gres_string(job)
    # With no `--gpus`, a step has all of its job's.
    jobstep.get_gpu_setting = lambda job: "" if config_of(job) else _get_gpu_setting(job)
    plugin.Executor.report_job_submission = _note_submission
    plugin.query_job_status = _query
    plugin.Executor.report_job_error = _report
    plugin.Executor.sleep = _sleep


def _submit_command(job: Any, *arguments: Any, **options: Any) -> str:
    command: str = _get_submit_command(job, *arguments, **options)
    if not config_of(job):
        return command
    if given := job.resources.get("mem_mb_per_cpu"):
        command = command.replace(f" --mem-per-cpu {given}", f" --mem-per-cpu {memory_per_cpu(job)}", 1)
    return f"{command} --no-requeue"  # the run submits a pre-empted job again, and it mustn't run twice


def memory_per_cpu(job: Any) -> int:
    """Given a site's `mem_mb_per_cpu`, the plugin drops `mem_mb`. Such a site may refuse `--mem`."""
    resources = job.resources
    cpus = resources.get("cpus_per_task") or resources.get("cpus_per_gpu", 0) * resources.get("gpu", 0)
    needed = resources.get("mem_mb", 0) / max(cpus or job.threads, 1)
    return int(max(resources.get("mem_mb_per_cpu") * job.attempt, math.ceil(needed)))


def gres_option(job: Any) -> str:
    """Some sites refuse the plugin's `--gpus`, and the plugin refuses a type such as a100-80gb."""
    own, count, model = (job.resources.get(name) for name in ("gres", "gpu", "gpu_model"))
    wanted = [own] if own else []
    if count and "gpu" not in (own or ""):
        wanted.append(f"gpu:{model}:{count}" if model else f"gpu:{count}")
    return f" --gres={shlex.quote(','.join(wanted))}" if wanted else ""


def _note_submission(executor: Any, submitted: Any, *arguments: Any, **options: Any) -> None:
    if not config_of(submitted.job):
        _their_ids.add(submitted.external_jobid)
    _report_job_submission(executor, submitted, *arguments, **options)


async def _query(command: str, logger: Any) -> tuple[dict[str, str] | None, float | None]:
    """The plugin would wait for ever on a pre-empted job."""
    states, seconds = await _query_job_status(command, logger)
    if not states:
        return states, seconds
    _states.update(states)
    preempted = [number for number in states if states[number] == PREEMPTED and number not in _their_ids]
    return states | dict.fromkeys(preempted, "CANCELLED"), seconds


def _report(executor: Any, submitted: Any, msg: str = "", **details: Any) -> None:
    """Keep why a job failed, as Snakemake's own account is hidden with the rest of its detail."""
    job, number = submitted.job, submitted.external_jobid
    if number is None:
        reason = msg.partition("sbatch call:")[0].strip()
        remedy = "Check the profile, such as slurm/config.yaml, and any model's `resources`"
        failures[job] = Failure(
            state="", cause=f"A job of the rule {job.name} was refused. {reason} {remedy}."
        )
    else:
        state, log = _states.get(number, "FAILED"), submitted.aux["slurm_logfile"]
        cause = f"Slurm job {number} ({job.name}) ended as {state}; see {log}. Run again to go on."
        failures[job] = Failure(state=state, cause=cause)
        msg = msg.replace("CANCELLED", state)  # which may have stood for PREEMPTED
    _report_job_error(executor, submitted, msg, **details)


async def _sleep(executor: Any) -> None:
    """The plugin's pauses grow to three minutes, for which a job's end would go unseen."""
    await asyncio.sleep(executor.workflow.executor_settings.init_seconds_before_status_checks)


def cancel_pending(executor: Any, ids: Collection[str]) -> None:
    """Cancel those of a run's jobs that have yet to start."""
    if ids and isinstance(executor, plugin.Executor):
        command = ["scancel", "--state=PENDING", f"--name={executor.run_uuid}", *ids]
        subprocess.run(command, capture_output=True)  # it complains of those that have started
