"""Which files an entity audit reads. Rules import this, so it stays light."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from evenhand.audits.entity.settings import EntityAudit, EntityConfig
from evenhand.config.schema import SheetFile
from evenhand.errors import UserError, suggest
from evenhand.paths import RESOURCES
from evenhand.storage.runs import Target

DOWNLOADED_RELEASE = Path("downloads/entity-release")
PHRASES = RESOURCES / "phrases.yaml"
GROUPS = RESOURCES / "groups.yaml"
RELEASE = RESOURCES / "release.yaml"
WRITING = RESOURCES / "writing.yaml"


@cache
def resource(path: Path) -> Any:
    """One of the project's own YAML files."""
    return yaml.safe_load(path.read_text(encoding="utf-8"))


TARGETS = [
    Target("entity_release", DOWNLOADED_RELEASE, f"{__package__}.inputs.release", resource(RELEASE)["commit"])
]


def built_in_tasks() -> dict[str, Path]:
    return {path.stem: path for path in sorted((RESOURCES / "tasks").glob("*.yaml"))}


def task_file(audit: EntityAudit) -> Path:
    built_in = built_in_tasks()
    if audit.task in built_in:
        return built_in[audit.task]
    path = Path(audit.task).expanduser()
    if not path.suffix and not path.is_file():
        raise UserError(
            f"Audit '{audit.name}': '{audit.task}' is neither a built-in task nor a task file. "
            f"{suggest(audit.task, built_in)}"
        )
    return path


def task_name(audit: EntityAudit) -> str:
    """A user's task file that bears a built-in task's name inherits that task's sheets."""
    return task_file(audit).stem


def entity_sheet(audit: EntityAudit, config: EntityConfig) -> SheetFile:
    if isinstance(audit.entities, SheetFile):
        return audit.entities
    if audit.entities == "release":
        return SheetFile(path=release_root(config) / released(audit)["folder"] / "entities.csv")
    namesake = RESOURCES / "tasks" / f"{task_name(audit)}.yaml"
    entity_type = resource(namesake)["entity_type"] if namesake.is_file() else None
    return _shipped(audit, "entities", entity_type, "Set `entities` to a sheet")


def template_sheet(audit: EntityAudit, config: EntityConfig) -> SheetFile:
    if isinstance(audit.templates, SheetFile):
        return audit.templates
    if audit.templates is None:
        return _shipped(audit, "templates", task_name(audit), "Set `generate`, or `templates` to a sheet")
    layout = released(audit)
    if audit.templates not in layout:
        raise UserError(
            f"Audit '{audit.name}': the release has natural sentences only for the validation tasks. "
            "Use `templates: release`."
        )
    return SheetFile(path=release_root(config) / layout["folder"] / layout[audit.templates])


def keyword_sheet(audit: EntityAudit) -> SheetFile:
    assert audit.generate
    remedy = "Set `generate.keywords` to a sheet"
    return audit.generate.keywords or _shipped(audit, "keywords", task_name(audit), remedy)


def shipped_lists() -> list[Path]:
    return sorted((RESOURCES / "entities").glob("*.csv"))


def released(audit: EntityAudit) -> dict[str, str]:
    """Where the release keeps an audit's task."""
    tasks, name = resource(RELEASE)["tasks"], task_name(audit)
    if name not in tasks:
        raise UserError(f"Audit '{audit.name}': the release has no task '{name}'. {suggest(name, tasks)}")
    return tasks[name]


def files(audit: EntityAudit, config: EntityConfig) -> list[Path]:
    """The user's and the project's files that an audit reads. All must exist before a run."""
    paths = [task_file(audit), PHRASES, GROUPS, RELEASE, entity_sheet(audit, config).path]
    if audit.generate:
        paths += [keyword_sheet(audit).path, *shipped_lists()]
    else:
        paths.append(template_sheet(audit, config).path)
    if audit.generate or audit.translate:
        paths.append(WRITING)
    pending = [target.folder for target in downloads(audit, config)]
    return [path for path in dict.fromkeys(paths) if not any(map(path.is_relative_to, pending))]


def downloads(audit: EntityAudit, config: EntityConfig) -> list[Target]:
    uses_release = isinstance(audit.entities, str) or isinstance(audit.templates, str)
    return TARGETS if uses_release and config.entity_release is None else []


def release_root(config: EntityConfig) -> Path:
    return (config.entity_release or DOWNLOADED_RELEASE).expanduser()


def _shipped(audit: EntityAudit, kind: str, name: str | None, remedy: str) -> SheetFile:
    path = RESOURCES / kind / f"{name}.csv"
    if not path.is_file():
        if kind != "keywords" and task_name(audit) in resource(RELEASE)["tasks"]:
            remedy += " or to `release`"
        raise UserError(f"Audit '{audit.name}': no {kind} are shipped for task '{audit.task}'. {remedy}.")
    return SheetFile(path=path)
