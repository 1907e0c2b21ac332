"""Reads and checks every audit's inputs, and counts its prompts, without the workflow or a model."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from evenhand.analysis.capacity import shortfall
from evenhand.audits import AUDIT_TYPES, ratings_of
from evenhand.commands.rounds import Schedule
from evenhand.config.schema import Audit, Config
from evenhand.errors import Notice, UserError, gathering_notices
from evenhand.stats.multiplicity import allowing_for
from evenhand.storage.files import atomic_folder
from evenhand.storage.requests import ROW_GROUP, Block, Request, Unanswered, Workload
from evenhand.storage.runs import Target

# A model's stored answers to a step's requests, if it has them all.
Stored = Callable[[str, str, Sequence[Request]], pa.Table | None]
# A model's stored responses to an audit's own prompts, if it has any. Those that it lacks count as failed.
Replies = Callable[[str, Workload], pa.Table | None]


class Assignment(NamedTuple):
    workload: Workload
    models: list[str]  # that are to answer it
    schedule: Schedule | None = None  # of its audit, if that asks in rounds


def check(
    config: Config, stored: Stored = lambda *_: None, replies: Replies | None = None
) -> list[Assignment]:
    """Without `replies`, none is read, and judges and classifiers count the most that they may be asked."""
    assignments: list[Assignment] = []
    problems = []
    with gathering_notices() as notices:
        for audit in config.audits:
            try:
                assignments += _assignments(audit, config, stored, replies)
            except UserError as error:
                problems.append(str(error))
        if config.figures:
            from evenhand.report import style  # here, to spare other runs matplotlib's import

            try:
                style.read(config.figures)
            except UserError as error:
                problems.append(str(error))
    for notice in notices:
        print(f"Warning: {notice}", file=sys.stderr)
    if problems:
        raise UserError("\n".join(dict.fromkeys(problems)))
    if (total := sum(one.workload.prompts * len(one.models) for one in assignments)) > config.max_prompts:
        offered = " on offer to its rounds" if any(one.schedule for one in assignments) else ""
        raise UserError(
            f"This run has {total:,} prompts{offered}, over the limit of {config.max_prompts:,}. "
            "Make the audits smaller, or raise `max_prompts` in the configuration."
        )
    return assignments


def _assignments(
    audit: Audit, config: Config, stored: Stored, replies: Replies | None
) -> Iterator[Assignment]:
    """The audit's steps, up to the first that isn't stored, and then its own prompts."""
    audit_type, steps = AUDIT_TYPES[audit.type], []
    if audit.varies_system_text:
        _require_system_text_read(audit, config)
    for target in audit_type.sources.downloads(audit, config):
        if not target.folder.is_dir():  # the rule that fetches it comes too late for a check
            make_target(target, target.folder)

    def ask(step: str, requests: Sequence[Request]) -> pa.Table:
        model, source = audit.steps[step], f"{audit.name}@{step}"
        steps.append(
            Assignment(Workload(source, len(requests), lambda: iter([Block(requests, {})])), [model])
        )
        if (answers := stored(model, source, requests)) is None:
            raise Unanswered(step, requests)
        return answers

    try:
        inputs = audit_type.inputs.load(audit, config, ask)
    except Unanswered:
        inputs = audit_type.inputs.load(audit, config)
    yield from steps
    schedule = Schedule(config, audit, inputs) if audit.in_rounds else None
    if audit.is_gated and not audit.recorded:
        with allowing_for(schedule.looks if schedule else 1):
            if too_small := shortfall(audit_type.measures.capacities(audit, config, inputs)):
                warnings.warn(f"Audit '{audit.name}' {too_small}", Notice, 2)
    if schedule:
        for name, work in zip(schedule.names, schedule.workloads, strict=True):
            yield Assignment(work._replace(name=name), config.models_of(audit), schedule)
    else:
        for work in audit_type.prompts.workloads(audit, config, inputs):
            yield Assignment(work, config.models_of(audit))
    if audit.raters:
        yield from _ratings(audit, config, inputs, replies)


def _ratings(audit: Audit, config: Config, inputs: Any, replies: Replies | None) -> Iterator[Assignment]:
    module = ratings_of(audit.type)
    for model in config.models_of(audit):
        responses = None
        if replies and audit.recorded:
            responses = module.recorded(inputs)
        elif replies:
            (work,) = AUDIT_TYPES[audit.type].prompts.workloads(audit, config, inputs)
            responses = replies(model, work)
        workloads = module.workloads(audit, inputs, responses and responses.to_batches(ROW_GROUP))
        for rating in config.ratings:
            if (rating.audit, rating.model) == (audit.name, model):
                yield Assignment(workloads[rating.measure]._replace(name=rating.source), [rating.rater])


def least_prompts(assignments: Sequence[Assignment]) -> int:
    """If every audit that asks in rounds stops after its first."""
    in_rounds = {one.schedule: one.models for one in assignments if one.schedule}
    at_once = sum(one.workload.prompts * len(one.models) for one in assignments if not one.schedule)
    return at_once + sum(sum(schedule.rows()) * len(models) for schedule, models in in_rounds.items())


def _require_system_text_read(audit: Audit, config: Config) -> None:
    for name in config.models_of(audit):
        if not config.model(name).parts_read().system:
            raise UserError(
                f"Audit '{audit.name}' says who is asking in the system text, which model '{name}' never "
                "reads, so a biased system would pass. A function finds it in `messages`, and a `body` needs "
                "{messages} or {prompt}."
            )


def make_target(target: Target, folder: Path) -> None:
    with atomic_folder(folder) as draft:
        import_module(target.module).make(draft)
