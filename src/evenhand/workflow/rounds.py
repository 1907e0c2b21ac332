"""The workflow's side of the audits that ask in rounds."""

from pathlib import Path

from evenhand.audits import AUDIT_TYPES
from evenhand.commands.rounds import Schedule
from evenhand.config.schema import Audit, Config
from evenhand.inference.collect import planned_answers
from evenhand.inference.pins import Pin
from evenhand.inference.shards import Limits, read_limits
from evenhand.paths import ROUNDS
from evenhand.storage.runs import Run


def limits(config: Config, root: Path, model: str, batch: str) -> Limits:
    """How far a model goes into each request file in a round."""
    found: dict[str, int] = {}
    for audit in config.audits:
        if not (audit.in_rounds and batch in audit.batches and model in config.models_of(audit)):
            continue
        schedule, round_, answers = _schedule(config, root, audit), ROUNDS.index(batch), []
        pin = Pin.read(Run(root, model, audit.name).pin)
        for name in schedule.names if round_ else []:
            earlier = root / f"inference/{model}/{ROUNDS[round_ - 1]}/shards"
            stored, order = planned_answers(
                root / f"requests/{name}.parquet", pin.cache(config.cache), earlier
            )
            answers.append(stored.take(order))
        found.update(zip(schedule.names, schedule.rows(round_, answers, pin), strict=True))
    return found


def record_stop(config: Config, root: Path, model: str, source: str, plan: Path) -> None:
    """After the responses to an audit are collected, by the plan of its last round."""
    for audit in config.audits:
        if audit.name == source and audit.stop_early:
            schedule, rows = _schedule(config, root, audit), read_limits(plan)
            schedule.save_asked([rows[name] for name in schedule.names], Run(root, model, source))


def _schedule(config: Config, root: Path, audit: Audit) -> Schedule:
    return Schedule(config, audit, AUDIT_TYPES[audit.type].inputs.read(root / "inputs" / audit.name))
