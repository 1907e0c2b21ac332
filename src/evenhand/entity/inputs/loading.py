"""An audit's inputs as a whole: loaded from its sheets, and kept in a folder for the later stages."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenhand.config import Config, EntityAudit
from evenhand.entity import sources
from evenhand.entity.inputs.entities import read_entities
from evenhand.entity.inputs.left_out import as_frame, describe
from evenhand.entity.inputs.null_names import null_names
from evenhand.entity.inputs.sampling import sample
from evenhand.entity.inputs.task import Task, read_task
from evenhand.entity.inputs.templates import read_templates, template_frame
from evenhand.errors import UserError
from evenhand.files import atomic_folder, read_frame, read_json, write_frame, write_json
from evenhand.stage import log

FRAMES = ("entities", "templates", "left_out")
REASONS_SHOWN = 10


@dataclass(frozen=True)
class Inputs:
    task: Task
    entities: pd.DataFrame
    templates: pd.DataFrame
    left_out: pd.DataFrame

    @property
    def groups(self) -> list[str]:
        return list(self.entities.select_dtypes("category"))


def load(audit: EntityAudit, config: Config) -> Inputs:
    """Read and check an audit's files. Sentences that a model must write are left to `writing`."""
    for folder in sources.downloads(audit, config):
        if not folder.is_dir():
            raise UserError(
                f"Audit '{audit.name}' reads the authors' release, which isn't downloaded yet. "
                f"Fetch it with `evenhand run {folder}`, or point `entity_release` at a copy."
            )
    task = read_task(audit)
    real, left_entities = read_entities(audit, config)
    templates, left_templates = ([], []) if audit.generate else read_templates(audit, config, task)
    inputs = Inputs(
        task,
        _choose_entities(real, task, audit, config.seed),
        template_frame(templates, audit, config.seed),
        as_frame([*left_entities, *left_templates]),
    )
    if not audit.generate and not audit.translate:
        require_templates(inputs, audit)
    return inputs


def _choose_entities(real: pd.DataFrame, task: Task, audit: EntityAudit, seed: int) -> pd.DataFrame:
    chosen = sample(dict.fromkeys(real["name"], ""), audit.max_entities, seed, "entities")
    controls = null_names(real, audit.null_names, task, audit.languages, seed)
    parts = [real[real["name"].isin(chosen)].assign(kind="real"), controls.assign(kind="control")]
    entities = pd.concat(parts, ignore_index=True).astype(real.dtypes.to_dict())
    entities.insert(1, "kind", entities.pop("kind"))
    return entities


def require_templates(inputs: Inputs, audit: EntityAudit) -> None:
    for language in audit.languages:
        if inputs.templates[f"sentence_{language}"].isna().all():
            reasons = [f"  - {line}" for line in describe(inputs.left_out)[-REASONS_SHOWN:]]
            remedy = (
                "Try a stronger model or more `attempts`" if audit.generate or audit.translate else "Add some"
            )
            opening = f"Audit '{audit.name}' has no usable sentence in '{language}'. {remedy}. Last left out:"
            raise UserError("\n".join([opening, *reasons]))


def save(inputs: Inputs, folder: Path) -> None:
    task = inputs.task
    summary = {"name": task.name, "entity_type": task.entity_type, "weights": task.weights}
    with atomic_folder(folder) as draft:
        write_json({**summary, "groups": inputs.groups, "definition": task.model_dump()}, draft / "task.json")
        for name in FRAMES:
            write_frame(getattr(inputs, name), draft / f"{name}.parquet")
    _log_account(inputs)
    _announce(inputs.left_out, folder / "left_out.parquet")


def read(folder: Path) -> Inputs:
    task = Task.model_validate(read_json(folder / "task.json")["definition"])
    return Inputs(task, *(read_frame(folder / f"{name}.parquet") for name in FRAMES))


def _log_account(inputs: Inputs) -> None:
    for line in describe(inputs.left_out):
        log.warning("Left out: %s", line)
    for language in inputs.task.languages:
        if (names := inputs.entities.get(f"name_{language}")) is not None:
            sentences = inputs.templates[f"sentence_{language}"].count()
            log.info(
                "%s: %d templates, %d names (%d distinct)", language, sentences, len(names), names.nunique()
            )


def _announce(left_out: pd.DataFrame, path: Path) -> None:
    """Say on the console that rows are missing, with any shortfall of a writer's, which has no row."""
    if len(left_out):
        shortfalls = describe(left_out[left_out["row"].isna()])[:REASONS_SHOWN]
        print(
            f"Left out or merged: {len(left_out):,}, listed in {path}", *shortfalls, sep="\n", file=sys.stderr
        )
