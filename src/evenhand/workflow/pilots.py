"""The checks of a model's first replies, for the audits that have one."""

from functools import partial
from pathlib import Path

from evenhand.audits import pilot_of, ratings_of
from evenhand.config.schema import Config
from evenhand.inference.pilot import Check


def checks(config: Config, root: Path, model: str) -> dict[str, Check]:
    """By the name of the audit's folder of requests."""
    found: dict[str, Check] = {
        audit.name: partial(pilot_of(audit.type).check, audit, root / "inputs" / audit.name)
        for audit in config.audits
        if model in config.models_of(audit) and audit.needs_pilot(config.model(model))
    }
    for rating in config.ratings:
        if rating.rater == model:
            audit = config.audit(rating.audit)
            found[rating.source] = partial(ratings_of(audit.type).check, audit, rating.measure)
    return found
