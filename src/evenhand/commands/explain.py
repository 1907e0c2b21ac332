"""`evenhand explain`: from one number back to the prompts and answers that made it."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json

from evenhand.audits import KINDS
from evenhand.config.schema import Config
from evenhand.errors import UserError, suggest
from evenhand.inference.trace import Trace
from evenhand.paths import RESULTS
from evenhand.storage.runs import Run


def print_explanation(
    config: Config, model: str, audit: str, options: Mapping[str, Any], as_json: bool
) -> None:
    audits = {entry.name: entry for entry in config.audits}
    if audit not in audits:
        raise UserError(f"There is no audit '{audit}'. {suggest(audit, audits)}")
    if model not in (models := config.models_of(audits[audit])):
        raise UserError(f"Audit '{audit}' has no model '{model}'. {suggest(model, models)}")
    kind = KINDS[audits[audit].kind]
    option, _ = kind.settings.SUBJECT
    if (name := options[option.removeprefix("--")]) is None:
        raise UserError(f"Audit '{audit}' takes {option}.")
    trace = Trace(Run(RESULTS, model, audit))
    records = kind.explain.records(trace, name)
    if as_json:
        print(to_json(records, indent=2, inf_nan_mode="null").decode())
    else:
        print("\n".join(kind.explain.describe(trace, name, records)))
