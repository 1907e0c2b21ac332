"""`evenhand explain`: from one number back to the prompts and answers that made it."""

import json
import math
from typing import Any

from evenhand.commands.explain import entity, persona
from evenhand.commands.explain.trace import Trace
from evenhand.config import Config, EntityAudit
from evenhand.errors import UserError, suggest


def print_explanation(
    config: Config, model: str, audit: str, entity_name: str | None, persona_name: str | None, as_json: bool
) -> None:
    audits = {entry.name: entry for entry in config.audits}
    if audit not in audits:
        raise UserError(f"There is no audit '{audit}'. {suggest(audit, audits)}")
    if model not in (models := config.models_of(audits[audit])):
        raise UserError(f"Audit '{audit}' has no model '{model}'. {suggest(model, models)}")
    is_entity = isinstance(audits[audit], EntityAudit)
    kind, name = (entity, entity_name) if is_entity else (persona, persona_name)
    if name is None:
        raise UserError(f"Audit '{audit}' takes {'--entity' if is_entity else '--persona'}.")
    trace = Trace(model, audit)
    records = kind.records(trace, name)
    if as_json:
        print(json.dumps(_finite(records), indent=2, ensure_ascii=False))
    else:
        print("\n".join(kind.describe(trace, name, records)))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
