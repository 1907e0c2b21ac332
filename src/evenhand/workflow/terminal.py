"""What a run prints: its plan, its progress, warnings and errors. Snakemake's own lines go to its log."""

import atexit
import json
import logging
import re
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import get_event, logger
from snakemake.settings.enums import Quietness
from snakemake_interface_logger_plugins.common import LogEvent

from evenhand.paths import ROUNDS, TRIAL
from evenhand.workflow.display import Display, say
from evenhand.workflow.lifeline import Lifeline
from evenhand.workflow.status import Job, Shard, Status, duration

# Warnings and errors that tell a user nothing. A failed job's cause is printed as the run ends.
CHATTER = ("CalledProcessError in file", "Exiting because a job execution failed", "SLURM account")
WORTH_TELLING = ("Creating conda environment",)  # which takes minutes
OTHER_BAR, CURSOR_UP = re.compile(r"(\S+ \[[\d:]+[<,].*(?:/s|s/\w+)[^]]*\])"), "\x1b[A"  # as tqdm draws them


class Terminal:
    def __init__(self, workflow: Any, lifeline: Lifeline, when_up_to_date: Callable[[], None]) -> None:
        self.workflow, self._when_up_to_date = workflow, when_up_to_date
        self._lifeline = lifeline
        self._status = Status()
        self._display: Display | None = None
        self._executing = self._ended = False
        self._announced: set[Path] = set()
        self._graph = (0, 0)

        settings = workflow.output_settings
        self._asked = (
            settings.verbose or settings.printshellcmds or settings.debug_dag or settings.show_failed_logs
        )
        self._quiet = not {Quietness.ALL, Quietness.PROGRESS}.isdisjoint(settings.quiet or ())
        handlers = {handler.name: handler for handler in logger.handlers}
        # There is none where a logger plugin draws the terminal.
        self._stream, self._log = handlers.get("DefaultStreamHandler"), handlers.get("DefaultLogFileHandler")
        if self._stream:
            self._stream.addFilter(self._is_shown)
            logger.addFilter(self._observe)

    @property
    def interrupted(self) -> bool:
        return self._lifeline.stopped_by is not None

    def start(self) -> None:
        if self._stream and not self.workflow.execution_settings.debug:  # a debugger needs the terminal
            self._status.jobs = len(self.workflow.dag)
            self._display = Display(None if self._quiet else self._status.describe, self._relay)
            atexit.register(self._display.close)

    def close(self) -> None:
        """What Snakemake says from here on only repeats the run's own last words."""
        self._ended = True
        if self._display:
            self._display.close()

    def tell(self, text: str) -> None:
        if not self._quiet:
            self._say(text, sys.stdout)

    def _say(self, text: str, stream: TextIO) -> None:
        (self._display.say if self._display else say)(text, stream)

    def _relay(self, line: str) -> None:
        """A job's own output. After Ctrl-C that is a traceback, as it may come while Python still imports."""
        if bar := OTHER_BAR.search(line):
            self._status.download = bar[1] if "B/s" in line else self._status.download
        if bar or not line.replace(CURSOR_UP, ""):
            return
        if line.startswith("Traceback"):
            time.sleep(0.5)  # the job may have had the signal first
        if self._log:
            self._log.handle(logging.makeLogRecord({"msg": line, "levelno": logging.WARNING}))
        if not self.interrupted:
            self._say(line, sys.stderr)

    def _is_shown(self, record: logging.LogRecord) -> bool:
        if getattr(record, "exception", None) == BrokenPipeError.__name__:
            return False
        if not self._executing:  # as for a dry run or a graph
            return True
        if self._asked or self._matters(record):
            assert self._stream
            if text := self._stream.format(record):
                self._say(text, sys.stderr)
        if record.msg == NOTHING_TO_BE_DONE_MSG:
            self._when_up_to_date()
        return False

    def _matters(self, record: logging.LogRecord) -> bool:
        text = str(record.msg)
        if record.levelno < logging.WARNING:
            return text.startswith((*WORTH_TELLING, NOTHING_TO_BE_DONE_MSG))
        is_failure = get_event(record) in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR)
        return not (self._ended or self.interrupted or is_failure or any(words in text for words in CHATTER))

    def _observe(self, record: Any) -> bool:
        match get_event(record):
            case LogEvent.WORKFLOW_STARTED:
                is_dry = self.workflow.output_settings.dryrun
                self._executing = not (is_dry or self.workflow.execution_settings.no_hooks)
            case _ if not self._executing:
                pass
            case LogEvent.JOB_STARTED:
                self._find_shards()
            case LogEvent.JOB_INFO if record.log and record.output:
                job = Job(
                    record.rule_name, dict(record.wildcards), Path(record.log[0]), Path(record.output[0])
                )
                self._status.begin(record.jobid, job)
            case LogEvent.JOB_FINISHED:
                self._finished(record.job_id)
            case LogEvent.JOB_ERROR:
                self._failed(record)
            case LogEvent.PROGRESS:
                self._status.jobs_done, self._status.jobs = record.done, record.total
        return True

    def _finished(self, number: int) -> None:
        if not (job := self._status.end(number, succeeded=True)):
            return
        model, batch = job.wildcards.get("model", ""), job.wildcards.get("batch")
        if job.rule == "plan_shards":
            self._announced.add(job.output)
            plan = _read_plan(job.output)
            if batch == "audits" or plan["tokens"]:  # many steps and rounds have nothing to ask
                part = f"round {ROUNDS.index(batch) + 1}" if batch in ROUNDS else batch
                self.tell(_plan_in_words(model if batch == "audits" else f"{model}, for {part}", plan))
        elif batch == TRIAL and "shard" in job.wildcards:
            from evenhand.storage.files import read_frame  # a dry run needn't wait for pandas

            self._say(read_frame(job.output)["summary"].item(), sys.stdout)

    def _failed(self, record: Any) -> None:
        if (job := self._status.end(record.jobid, succeeded=False)) and not (self.interrupted or self._asked):
            said = (record.rule_msg or "").partition(". ")[0]  # by a cluster's executor
            self._say(f"Warning: A job stopped early{f' ({said})' * bool(said)}; see {job.log}", sys.stderr)

    def _find_shards(self) -> None:
        """A large run starts jobs thousands of times, but its graph changes only with a plan or a failure."""
        if (graph := (len(self.workflow.dag), len(self.workflow.scheduler.failed))) == self._graph:
            return
        self._graph = graph
        failed = {
            job.wildcards_dict.get("model") for job in self.workflow.scheduler.failed if not job.is_group()
        }
        shards = {}
        for job in self.workflow.dag.needrun_jobs():
            model, batch, shard = map(job.wildcards_dict.get, ("model", "batch", "shard"))
            if shard is None or batch == TRIAL or model in failed:
                continue
            plan = _read_plan(folder := Path(job.input.shards))
            shards[Path(job.log[0])] = Shard(model, plan["prompts"][shard], plan["tokens"][shard])
            if plan["recorded_speed"]:
                self._status.speeds.setdefault(model, plan["recorded_speed"])
            if folder not in self._announced:
                self._announced.add(folder)
                self.tell(f"{model}: going on from an earlier run, whose answers are kept.")
        self._status.shards = shards


@cache
def _read_plan(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "plan.json").read_text(encoding="utf-8"))


def _plan_in_words(name: str, plan: dict[str, Any]) -> str:
    if not (jobs := len(plan["tokens"])):
        return f"{name}: all {plan['asked']:,} prompts are cached."
    words = f"{name}: {sum(plan['prompts'].values()):,} of {plan['asked']:,} prompts to run"
    if jobs > 1:
        words += f", in {jobs:,} jobs"
    if plan["recorded_speed"]:
        words += f", for about {duration(sum(plan['tokens'].values()) / plan['recorded_speed'])} in all"
    if plan["cost"]:
        words += (
            f", at a cost of about {plan['cost']:,.2f}" if plan["cost"] >= 0.01 else ", at a cost under 0.01"
        )
    return f"{words}."
