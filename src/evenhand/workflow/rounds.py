"""How far a model goes into each request file in a round, for the audits that ask in rounds."""

from pathlib import Path

from evenhand.audits import AUDIT_TYPES
from evenhand.config.schema import Config
from evenhand.inference.collect import planned_answers
from evenhand.inference.pins import Pin
from evenhand.inference.shards import Limits
from evenhand.paths import ROUNDS
from evenhand.storage.runs import Run


def limits(config: Config, root: Path, model: str, batch: str) -> Limits:
    found = {}
    for audit in config.audits:
        if not (audit.in_rounds and batch in ROUNDS and model in config.models_of(audit)):
            continue
        audit_type, run = AUDIT_TYPES[audit.type], Run(root, model, audit.name)
        for work in audit_type.prompts.workloads(audit, config, audit_type.inputs.read(run.inputs)):
            assert work.rounds
            name, rows = f"{audit.name}/{work.name}", work.rounds.pilot
            if batch != ROUNDS[0]:
                earlier = root / f"inference/{model}/{ROUNDS[ROUNDS.index(batch) - 1]}/shards"
                cache = Pin.read(run.pin).cache(config.cache)
                answers, order = planned_answers(root / f"requests/{name}.parquet", cache, earlier)
                rows = work.rounds.grow(answers.take(order))
            found[name] = rows
    return found
