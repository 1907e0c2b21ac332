"""`evenhand explain`: from one number back to the prompts and answers that made it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from evenhand.audits import AUDIT_TYPES, AuditType
from evenhand.commands.startup import DEFAULT_FILE, load_config, read_settings
from evenhand.errors import UserError, suggest
from evenhand.inference.trace import Trace
from evenhand.paths import KEPT_CONFIG, RESULTS
from evenhand.storage.files import read_frame
from evenhand.storage.runs import Run


def print_explanation(
    configfile: Path | None, model: str, audit: str, options: Mapping[str, Any], as_json: bool
) -> None:
    root = Path() if Path("scores").is_dir() and not RESULTS.is_dir() else RESULTS
    audits = _audits(configfile, root)
    if audit not in audits:
        raise UserError(f"There is no audit '{audit}'. {suggest(audit, audits)}")
    audit_type, models = audits[audit]
    if model not in models:
        raise UserError(f"Audit '{audit}' has no model '{model}'. {suggest(model, models)}")
    option, _ = audit_type.settings.SUBJECT
    if (name := options[option.removeprefix("--")]) is None:
        raise UserError(f"Audit '{audit}' takes {option}.")
    trace = Trace(Run(root, model, audit))
    records = audit_type.explain.records(trace, name)
    if as_json:
        print(to_json(records, indent=2, inf_nan_mode="null").decode())
    else:
        print("\n".join(audit_type.explain.describe(trace, name, records)))


def _audits(configfile: Path | None, root: Path) -> dict[str, tuple[AuditType, list[str]]]:
    """Each audit's type and models. A report's commands name a file that a copy of the results lacks."""
    kept, provenance = root / KEPT_CONFIG, root / "tables/provenance.parquet"
    if (configfile and configfile.is_file()) or not (kept.is_file() and provenance.is_file()):
        config = load_config(configfile or DEFAULT_FILE)
        return {audit.name: (AUDIT_TYPES[audit.type], config.models_of(audit)) for audit in config.audits}
    # Not as a `Config`, which opens sheets to see whether their replies are recorded.
    settings, models = read_settings(kept), read_frame(provenance).groupby("audit")["model"].unique()
    return {
        audit["name"]: (audit_type, list(models.get(audit["name"], [])))
        for name, audit_type in AUDIT_TYPES.items()
        for audit in settings.get(f"{name}_audits", [])
    }
