"""What a run prints: its plan, its progress, warnings and errors. Snakemake's own lines go to its log.

Snakemake finds this logger plugin by its package's name, and the default profile turns it on.
"""

import atexit
import json
import logging
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TextIO

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import ColorizingTextHandler, DefaultFilter, DefaultFormatter, get_event, logger
from snakemake.settings.enums import Quietness
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from evenhand.paths import ROUNDS, TRIAL
from evenhand.workflow.display import Display, say
from evenhand.workflow.status import Job, Status, duration

# Warnings and errors that tell a user nothing. A failed job's cause is printed as the run ends.
CHATTER = ("CalledProcessError in file", "Exiting because a job execution failed", "SLURM account")
WORTH_TELLING = (NOTHING_TO_BE_DONE_MSG, "Creating conda environment")  # the latter takes minutes
OTHER_BAR, CURSOR_UP = re.compile(r"(\S+ \[[\d:]+[<,].*(?:/s|s/\w+)[^]]*\])"), "\x1b[A"  # as tqdm draws them


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.is_in_charge = False  # until then, as in a dry run, Snakemake's own lines are shown
        self._is_interrupted: Callable[[], bool] = lambda: False
        self._status = Status()
        self._display: Display | None = None
        self._ended = False

        asked: Any = self.common_settings
        self._verbose = asked.verbose or asked.printshellcmds or asked.debug_dag or asked.show_failed_logs
        self._quiet = not {Quietness.ALL, Quietness.PROGRESS}.isdisjoint(asked.quiet or ())
        self._usual = ColorizingTextHandler(
            nocolor=asked.nocolor,
            stream=sys.stdout if asked.stdout else sys.stderr,
            formatter=DefaultFormatter(asked.quiet, asked.show_failed_logs),
            filter=DefaultFilter(
                asked.quiet, asked.debug_dag, asked.verbose, asked.dryrun, asked.printshellcmds
            ),
        )

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "from_job") or getattr(record, "exception", None) == BrokenPipeError.__name__:
            return
        try:
            if not self.is_in_charge:
                self._usual.handle(record)
                return
            self._observe(record)
            is_shown = (self._verbose or self._matters(record)) and self._usual.filter(record)
            if is_shown and (text := self._usual.format(record)) not in ("", "None", None):
                self._say(text, sys.stderr)
        except BrokenPipeError:
            pass
        except Exception:  # which would end the thread that hands out Snakemake's records
            self.handleError(record)

    def start(self, jobs: Sequence[Any], is_interrupted: Callable[[], bool]) -> None:
        self._is_interrupted, self._status.jobs = is_interrupted, len(jobs)
        for job in jobs:
            if "shard" in job.wildcards_dict and job.wildcards.batch != TRIAL:  # an earlier run planned it
                folder = Path(job.input.shards)
                self._status.expect(folder, _read_plan(folder), [job.wildcards.shard])
        for model in dict.fromkeys(shard.model for shard in self._status.shards.values()):
            self.tell(f"{model}: going on from an earlier run, whose answers are kept.")
        self._display = Display(None if self._quiet else self._status.describe, self._relay)
        atexit.register(self._display.close)

    def end(self) -> None:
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
        logger.info(line, extra={"from_job": True})  # for Snakemake's log
        if not self._is_interrupted():
            self._say(line, sys.stderr)

    def _matters(self, record: logging.LogRecord) -> bool:
        text = str(record.msg)
        if record.levelno < logging.WARNING:
            return text.startswith(WORTH_TELLING)
        is_failure = get_event(record) in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR)
        is_chatter = any(words in text for words in CHATTER)
        return not (self._ended or self._is_interrupted() or is_failure or is_chatter)

    def _observe(self, record: Any) -> None:
        match get_event(record):
            case LogEvent.JOB_INFO if record.log and record.output:
                log, output = Path(record.log[0]), Path(record.output[0])
                job = Job(rule=record.rule_name, wildcards=dict(record.wildcards), log=log, output=output)
                self._status.begin(record.jobid, job)
            case LogEvent.JOB_FINISHED if finished := self._status.end(record.job_id, succeeded=True):
                self._finished(finished)
            case LogEvent.JOB_ERROR if failed := self._status.end(record.jobid, succeeded=False):
                self._failed(failed, message=record.rule_msg or "")
            case LogEvent.PROGRESS:
                self._status.jobs_done, self._status.jobs = record.done, record.total

    def _finished(self, job: Job) -> None:
        model, batch = job.wildcards.get("model", ""), job.wildcards.get("batch")
        if job.rule == "plan_shards":
            plan = _read_plan(job.output)
            self._status.expect(job.output, plan, plan["tokens"])
            if batch == "audits" or plan["tokens"]:  # many steps and rounds have nothing to ask
                part = f"round {ROUNDS.index(batch) + 1}" if batch in ROUNDS else batch
                self.tell(_plan_in_words(model if batch == "audits" else f"{model}, for {part}", plan))
        elif batch == TRIAL and "shard" in job.wildcards:
            from evenhand.storage.files import read_frame  # a dry run needn't wait for pandas

            self._say(read_frame(job.output)["summary"].item(), sys.stdout)

    def _failed(self, job: Job, message: str) -> None:
        if self._is_interrupted() or self._verbose:
            return
        said = message.partition(". ")[0]  # by a cluster's executor
        cause = f" ({said})" if said else ""
        self._say(f"Warning: A job stopped early{cause}; see {job.log}", sys.stderr)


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
