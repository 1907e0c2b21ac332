"""Where Snakemake's Slurm plugin (2.8) doesn't suit real queues, and has no setting for it."""

import asyncio
import shlex
import subprocess
from collections.abc import Collection
from typing import Any, NamedTuple

import snakemake_executor_plugin_slurm as plugin
import snakemake_executor_plugin_slurm_jobstep as jobstep

PREEMPTED = "PREEMPTED"


class Failure(NamedTuple):
    state: str  # Slurm's; empty if it didn't take the job
    cause: str


failures: dict[Any, Failure] = {}  # for Snakemake's jobs
_states: dict[str, str] = {}  # for Slurm's ids
_query_job_status, _report_job_error = plugin.query_job_status, plugin.Executor.report_job_error


def adapt_plugin() -> None:
    plugin.set_gres_string = gres_option
    jobstep.get_gpu_setting = lambda job: ""  # a step then has all of its job's GPUs, with no `--gpus`
    plugin.query_job_status = _query
    plugin.Executor.report_job_error = _report
    plugin.Executor.sleep = _sleep


def gres_option(job: Any) -> str:
    """Some sites refuse the plugin's `--gpus`, and the plugin refuses a type such as a100-80gb."""
    own, count, model = (job.resources.get(name) for name in ("gres", "gpu", "gpu_model"))
    wanted = [own] if own else []
    if count and "gpu" not in (own or ""):
        wanted.append(f"gpu:{model}:{count}" if model else f"gpu:{count}")
    return f" --gres={shlex.quote(','.join(wanted))}" if wanted else ""


async def _query(command: str, logger: Any) -> tuple[dict[str, str] | None, float | None]:
    """The plugin would wait for ever on a pre-empted job. One that Slurm has requeued shows as pending."""
    states, seconds = await _query_job_status(command, logger)
    _states.update(states or {})
    return states and {job: state.replace(PREEMPTED, "CANCELLED") for job, state in states.items()}, seconds


def _report(executor: Any, submitted: Any, msg: str = "", **details: Any) -> None:
    """Keep why a job failed, as Snakemake's own account is hidden with the rest of its detail."""
    job, number = submitted.job, submitted.external_jobid
    if number is None:
        reason = msg.partition("sbatch call:")[0].strip()
        remedy = "Check slurm/config.yaml, and any model's `resources`"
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
