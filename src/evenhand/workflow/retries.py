"""What follows a failed job. Snakemake alone would retry each one alike, and has no hook for this."""

from pathlib import Path
from typing import Any

from snakemake.logging import logger

from evenhand.config.schema import Config
from evenhand.inference.cluster import MAX_GPUS
from evenhand.workflow import slurm
from evenhand.workflow.job import OUT_OF_GPU_MEMORY, UNFINISHED
from evenhand.workflow.ownership import config_of


class Retries:
    def __init__(self, config: Config, workflow: Any) -> None:
        self.config, self.workflow = config, workflow
        self.least_gpus: dict[str, int] = {}  # for each model that has run out of their memory
        self._stopped: set[Any] = set()  # jobs that get no further attempt
        self._recalled: set[Any] = set()  # jobs that were queued with too few GPUs

    def start(self) -> None:
        handle = self.workflow.scheduler._handle_error

        def handle_error(job: Any, **options: Any) -> None:
            if config_of(job) is self.config and not job.is_group() and job.log:
                self._judge(job)
            handle(job, **options)

        self.workflow.scheduler._handle_error = handle_error

    def _judge(self, job: Any) -> None:
        """Snakemake goes on to count the attempt, and to retry the job if any are left."""
        unfinished, shortage = (Path(job.log[0]).with_suffix(end) for end in (UNFINISHED, OUT_OF_GPU_MEMORY))
        has_cause = unfinished.exists() and unfinished.stat().st_size > 0
        failure = slurm.failures.pop(job, None)
        if shortage.exists() and self._can_have_more_gpus(job):
            self._double_gpus(job)
        elif has_cause:
            self._stop(job)
        elif job in self._recalled or (failure and failure.state == slurm.PREEMPTED):
            self._recalled.discard(job)
            job.attempt -= 1  # no fault of the job's, so it neither uses up a retry nor asks for more
        shortage.unlink(missing_ok=True)

        if job in self._stopped:
            job.attempt = job.restart_times + 1
        elif job.attempt <= job.restart_times:
            unfinished.unlink(missing_ok=True)
        elif failure and not has_cause:
            unfinished.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_text(failure.cause, encoding="utf-8")

    def _can_have_more_gpus(self, job: Any) -> bool:
        if job.is_local or "gpu" in job.resources.get("gres", ""):
            return False
        is_estimated = self.config.model(job.wildcards.model).resources.gpus is None
        return is_estimated and 0 < job.resources.get("gpu", 0) < MAX_GPUS

    def _double_gpus(self, job: Any) -> None:
        model, gpus = job.wildcards.model, 2 * job.resources.gpu
        if gpus <= self.least_gpus.get(model, 0):
            return
        self.least_gpus[model] = gpus
        logger.warning(
            f"Model '{model}' ran out of GPU memory, so its jobs now ask for {gpus} GPUs. "
            f"To begin with that next time, give it `resources: {{gpus: {gpus}}}`."
        )
        waiting, queued = self._other_shards(job)
        for other in waiting:
            other.attempt = other.attempt  # which makes Snakemake work out its resources again
        self._recalled |= queued
        slurm.cancel_pending(self.workflow.scheduler.get_executor(job), self._ids(queued))

    def _stop(self, job: Any) -> None:
        """The model's other shards would meet the same fault, so none is started."""
        waiting, queued = self._other_shards(job)
        self._stopped |= {job, *queued}
        self.workflow.dag.register_running(waiting)  # as a failed job stays, so that it is never selected
        slurm.cancel_pending(self.workflow.scheduler.get_executor(job), self._ids(queued))

    def _other_shards(self, job: Any) -> tuple[set[Any], set[Any]]:
        """Those that Snakemake has yet to submit, and those that it has."""

        def among(jobs: set[Any]) -> set[Any]:
            if "shard" not in job.wildcards_dict:
                return set()
            alike = (other for other in jobs - {job} if other.name == job.name)
            return {other for other in alike if other.wildcards.model == job.wildcards.model}

        return among(set(self.workflow.dag.ready_jobs)), among(self.workflow.scheduler.running)

    def _ids(self, jobs: Any) -> list[str]:
        return [each for job in jobs for each in self.workflow.persistence.external_jobids(job)]
