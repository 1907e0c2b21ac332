"""The request folders in which models make an audit's templates. Rules import this, so it stays light."""

from itertools import takewhile

from evenhand.config import EntityAudit


def steps(audit: EntityAudit) -> dict[str, str]:
    """Each step's model, in the order that the steps run."""
    models = {}
    if audit.generate:
        for attempt in range(1, audit.generate.attempts + 1):
            models[f"write{attempt}"] = audit.generate.model
            if audit.generate.judge:
                models[f"judge{attempt}"] = audit.generate.judge
    if audit.translate:
        for attempt in range(1, audit.translate.attempts + 1):
            models[f"translate{attempt}"] = audit.translate.model
    return models


def answered(audit: EntityAudit, before: str | None = None) -> list[str]:
    """The responses to the steps before one, or to all, as paths inside the folder of all responses."""
    earlier = takewhile(lambda item: item[0] != before, steps(audit).items())
    return [f"{model}/{audit.name}@{step}" for step, model in earlier]
