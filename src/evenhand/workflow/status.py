"""What a run is doing and how long it has left, from Snakemake's events and its jobs' own reports."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from evenhand.progress import PROGRESS, Progress

# A job's pace says little at first, and least while its first batch of replies is still being written.
SETTLING_SECONDS, SETTLING_SHARE, SETTLED_SECONDS = 5, 0.02, 120
DOINGS = {
    "pin_model": "Fetching",
    "inputs": "Reading",
    "step": "Preparing",
    "requests": "Filling",
    "plan_shards": "Looking up answers of",
    "plan_trial": "Sampling prompts for",
    "infer": "Waiting for",
    "infer_served": "Waiting for",
    "collect_responses": "Collecting answers of",
    "rating_requests": "Masking replies of",
    "scores": "Scoring",
    "statistics": "Analysing",
    "summary": "Summing up",
    "tables": "Writing tables",
    "figures": "Drawing figures",
    "report": "Writing the report",
}


class Job(NamedTuple):
    rule: str
    wildcards: dict[str, str]
    log: Path
    output: Path

    @property
    def doing(self) -> str:
        subject = self.wildcards.get("model") or self.wildcards.get("audit", "")
        return f"{DOINGS.get(self.rule, f'Making {self.rule}')} {subject}".strip()


class Shard(NamedTuple):
    model: str
    prompts: int
    tokens: float


class Status:
    """Snakemake's threads tell it what happens while the display's reads it, so it loops over copies."""

    def __init__(self) -> None:
        self.running: dict[int, Job] = {}
        self.shards: dict[Path, Shard] = {}  # those still to finish, by their logs
        self.speeds: dict[str, float] = {}  # each model's tokens a second
        self.jobs_done = self.jobs = 0
        self.download = ""  # how far the Hub's own progress bar has come
        self._failed: set[str | None] = set()  # models whose shards won't run, unless one is retried
        self._finished: list[Shard] = []
        self._latest: dict[Path, Progress] = {}  # a shard's report goes some seconds before its job ends

    def expect(self, folder: Path, plan: dict[str, Any], shards: Iterable[str]) -> None:
        """Some shards of the plan in this folder."""
        root, model, batch = folder.parents[3], folder.parents[1].name, folder.parent.name
        for shard in shards:
            size = Shard(model=model, prompts=plan["prompts"][shard], tokens=plan["tokens"][shard])
            self.shards[root / f"logs/infer/{model}/{batch}/{shard}.log"] = size
        if plan["recorded_speed"]:
            self.speeds.setdefault(model, plan["recorded_speed"])

    def begin(self, number: int, job: Job) -> None:
        job.log.with_suffix(PROGRESS).unlink(missing_ok=True)  # a killed job's
        self._latest.pop(job.log, None)
        self._failed.discard(job.wildcards.get("model"))
        self.running[number] = job

    def end(self, number: int, succeeded: bool) -> Job | None:
        job = self.running.pop(number, None)
        if job and succeeded and job.log in self.shards:
            self._finished.append(self.shards.pop(job.log))
        elif job and not succeeded:
            self._failed.add(job.wildcards.get("model"))
        return job

    def describe(self) -> tuple[str, float, str]:
        """What is being done, the share of it that is, and the same in words."""
        jobs = list(self.running.values())
        shards = {log: shard for log, shard in dict(self.shards).items() if shard.model not in self._failed}
        reports = {job.log: report for job in jobs if (report := Progress.beside(job.log))}
        if answering := [job for job in jobs if job.log in shards]:
            self._latest |= {log: report for log, report in reports.items() if log in shards}
            reports = {job.log: latest for job in answering if (latest := self._latest.get(job.log))}
            doings = [reports[job.log].what for job in answering if job.log in reports]
            return _first(doings or [job.doing for job in answering]), *self._inference(shards, reports)
        for report in reports.values():
            if report.total:
                left = _time_left((report.work - report.worked) / pace) if (pace := _pace(report)) else ""
                counts = f"{report.done:,} of {report.total:,} {report.unit}"
                return report.what, report.done / report.total, counts + left
        doings = [reports[job.log].what if job.log in reports else job.doing for job in jobs]
        is_fetching = self.download and any(job.rule == "pin_model" for job in jobs)
        words = self.download if is_fetching else f"{self.jobs_done} of {self.jobs} jobs"
        return _first(doings), self.jobs_done / max(self.jobs, 1), words

    def _inference(self, shards: dict[Path, Shard], reports: dict[Path, Progress]) -> tuple[float, str]:
        begun = {log: report for log, report in reports.items() if log in shards and report.total}
        self.speeds |= {shards[log].model: pace for log, report in begun.items() if (pace := _pace(report))}
        left = {log: shard.tokens for log, shard in shards.items()}
        left |= {log: max(report.work - report.worked, 0) for log, report in begun.items()}
        everything = [*self._finished, *shards.values()]
        done = sum(shard.prompts for shard in self._finished) + sum(report.done for report in begun.values())
        words = f"{done:,} of {sum(shard.prompts for shard in everything):,} prompts"

        speeds = [(left[log], self.speeds.get(shard.model)) for log, shard in shards.items()]
        if begun and (seconds := [tokens / speed for tokens, speed in speeds if speed]):
            # As many jobs are taken to run at once as do now, and a job can't be split.
            longest = max(sum(seconds) / len(begun), *seconds)
            words += _time_left(longest, "about" if len(seconds) == len(shards) else "over")
        return 1 - sum(left.values()) / max(sum(shard.tokens for shard in everything), 1), words


def _pace(report: Progress) -> float:
    needed = SETTLING_SECONDS if report.worked >= SETTLING_SHARE * report.work else SETTLED_SECONDS
    return report.worked / report.seconds if report.seconds >= needed else 0


def _first(doings: Iterable[str]) -> str:
    first, *others = list(dict.fromkeys(doings)) or ["Working"]
    return f"{first} (+{len(others)})" if others else first


def _time_left(seconds: float, roughly: str = "about") -> str:
    return f", {roughly} {duration(seconds)} left"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
