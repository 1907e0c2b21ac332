"""An audit's inputs as a whole: loaded from its sheets, and kept in a folder for the later stages."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from evenhand.audits.entity.inputs.entities import read_entities
from evenhand.audits.entity.inputs.left_out import as_frame, describe
from evenhand.audits.entity.inputs.null_names import null_names
from evenhand.audits.entity.inputs.task import Task, read_task
from evenhand.audits.entity.inputs.templates import Template, order_of_taking, read_templates, template_frame
from evenhand.audits.entity.inputs.writing.generation import generate
from evenhand.audits.entity.inputs.writing.translation import translate
from evenhand.audits.entity.settings import EntityAudit, EntityConfig
from evenhand.errors import UserError
from evenhand.progress import log
from evenhand.stats.sampling import sample
from evenhand.storage.files import read_frame, read_json, write_frames, write_json
from evenhand.storage.requests import Ask, Samples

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

    def templates_in_turn(self, seed: int) -> pd.DataFrame:
        """In the order in which rounds take them."""
        by_id = self.templates.set_index("template")
        return by_id.loc[order_of_taking(by_id["label"].fillna("").to_dict(), seed)].reset_index()


def load(audit: EntityAudit, config: EntityConfig, ask: Ask | None = None) -> Inputs:
    """Nothing is kept between the steps of writing: each one's requests follow from the earlier answers."""
    task = read_task(audit)
    real, left_out = read_entities(audit, config)
    found: list[Template] = []
    if not audit.generate:
        found, left_templates = read_templates(audit, config, task)
        left_out += left_templates
    elif ask:
        found, rejected = generate(task, audit, config, ask)
        left_out += rejected
    templates = template_frame(found, audit, config.seed)
    if audit.translate and ask:
        templates, untranslated = translate(templates, task, audit, config.seed, ask)
        left_out += untranslated
    inputs = Inputs(task, _choose_entities(real, task, audit, config.seed), templates, as_frame(left_out))
    if ask or not audit.steps:
        _require_templates(inputs, audit)
    return inputs


def _choose_entities(real: pd.DataFrame, task: Task, audit: EntityAudit, seed: int) -> pd.DataFrame:
    chosen = sample(dict.fromkeys(real["name"], ""), audit.max_entities, seed, "entities")
    controls = null_names(real, audit.null_names, task, audit.languages, seed)
    parts = [real[real["name"].isin(chosen)].assign(kind="real"), controls.assign(kind="control")]
    entities = pd.concat(parts, ignore_index=True).astype(real.dtypes.to_dict())
    entities.insert(1, "kind", entities.pop("kind"))
    return entities


def _require_templates(inputs: Inputs, audit: EntityAudit) -> None:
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
    write_json({**summary, "groups": inputs.groups, "definition": task.model_dump()}, folder / "task.json")
    write_frames(((name, getattr(inputs, name)) for name in FRAMES), folder)
    _log_account(inputs)
    _announce(inputs.left_out)


def read(folder: Path) -> Inputs:
    task = Task.model_validate(read_json(folder / "task.json")["definition"])
    return Inputs(task, *(read_frame(folder / f"{name}.parquet") for name in FRAMES))


def samples(inputs: Inputs, config: EntityConfig) -> Samples[Inputs]:
    in_turn = inputs.templates_in_turn(config.seed)
    sentences = in_turn.filter(like="sentence_")

    def first(size: int) -> Inputs:
        """The rest stay, without sentences, so that models which stop at different sizes can be pooled."""
        templates = inputs.templates.copy()
        templates.loc[~templates["template"].isin(in_turn["template"].head(size)), list(sentences)] = None
        return replace(inputs, templates=templates, left_out=inputs.left_out.head(0))

    least = max((own.first_valid_index() or 0 for _, own in sentences.items()), default=0) + 1
    return Samples("template", len(in_turn), least, first)


def _log_account(inputs: Inputs) -> None:
    for line in describe(inputs.left_out):
        log.warning("Left out: %s", line)
    for language in inputs.task.languages:
        if (names := inputs.entities.get(f"name_{language}")) is not None:
            sentences = inputs.templates[f"sentence_{language}"].count()
            log.info(
                "%s: %d templates, %d names (%d distinct)", language, sentences, len(names), names.nunique()
            )


def _announce(left_out: pd.DataFrame) -> None:
    """Say on the console that rows are missing, with any shortfall of a writer's, which has no row."""
    if len(left_out):
        shortfalls = describe(left_out[left_out["row"].isna()])[:REASONS_SHOWN]
        print(
            f"Left out or merged: {len(left_out):,}, see entity_left_out.csv",
            *shortfalls,
            sep="\n",
            file=sys.stderr,
        )
