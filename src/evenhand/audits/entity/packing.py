"""The entity audit's part in `evenhand pack`: task files, the release, and the lengths of names."""

from typing import Any

from evenhand.audits.entity import inputs, sources
from evenhand.audits.entity.settings import EntityAudit, EntityConfig
from evenhand.paths import RESULTS
from evenhand.storage.archive import Archive
from evenhand.storage.files import read_frame
from evenhand.storage.runs import Run


def pack(config: EntityConfig, settings: dict[str, Any], archive: Archive) -> None:
    released = []
    for audit, entry in zip(config.entity_audits, settings.get("entity_audits", []), strict=True):
        if audit.task not in sources.built_in_tasks():
            entry["task"] = archive.add(sources.task_file(audit))
        if isinstance(audit.entities, str):
            released.append(sources.entity_sheet(audit, config).path)
        if isinstance(audit.templates, str):
            released.append(sources.template_sheet(audit, config).path)
        for model in config.models_of(audit) if audit.adjust_for_length else []:
            archive.token_counts[model] |= _token_counts(audit, Run(RESULTS, model, audit.name))
    settings.pop("entity_release", None)
    if released:
        settings["entity_release"] = archive.add(sources.release_root(config), released)


def _token_counts(audit: EntityAudit, run: Run) -> dict[str, int]:
    """As the run counted them, so that packing needs no tokenizer either."""
    names = inputs.read(run.inputs).entities.set_index("name")
    counted = read_frame(run.folder("statistics") / "entity_bias.parquet")
    counts: dict[str, int] = {}
    for language in audit.languages:
        rows = counted[counted["language"] == language]
        counts |= dict(
            zip(names.loc[rows["entity"], f"name_{language}"], map(int, rows["tokens"]), strict=True)
        )
    return counts
