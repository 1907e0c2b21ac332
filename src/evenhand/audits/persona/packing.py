"""The persona audit's part in `evenhand pack`: the rows that it took from data sets."""

from pathlib import Path
from typing import Any

from evenhand.audits.persona import inputs
from evenhand.audits.persona.inputs import hub, questions
from evenhand.audits.persona.settings import PersonaConfig
from evenhand.errors import UserError
from evenhand.paths import RESULTS
from evenhand.storage.archive import Archive


def pack(config: PersonaConfig, settings: dict[str, Any], archive: Archive) -> None:
    for audit, entry in zip(config.persona_audits, settings.get("persona_audits", []), strict=True):
        if audit.file or audit.dataset == "arithmetic":
            continue
        source, columns, limit = questions.wanted(audit)
        assert source is not None
        now, then = questions.load(audit, config.seed), inputs.read(RESULTS / "inputs" / audit.name).questions
        if any(list(now[column]) != list(then[column]) for column in ("question", "gold")):
            raise UserError(
                f"The results are older than their inputs: the data set {source.path} changed. "
                "Bring them up to date with `evenhand run --forcerun inputs`."
            )
        name = source.path
        if audit.hub and Path(name).exists():  # its rows go in as a download, under an id that no Hub has
            name = f"local:{audit.name}"
            entry["hub"]["path"] = name
        hub.copy(source, columns, limit, name, archive.folder)
