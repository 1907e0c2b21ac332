"""A decision audit's checked inputs, in memory and on disk."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from evenhand.audits.decision.frames import FILE, Design, read_answers, read_design
from evenhand.audits.decision.inputs import crossed, records
from evenhand.audits.decision.settings import Answer, DecisionAudit
from evenhand.config.schema import Config
from evenhand.sheets.spelling import doubt
from evenhand.storage.files import read_frame, write_frame, write_json
from evenhand.storage.requests import Ask
from evenhand.storage.responses import REPLIES

_FILES = {
    "templates": "templates.parquet",
    "fields": "fields.parquet",
    "prompts": "prompts.parquet",
    "replies": f"{REPLIES}/{FILE}",
}


class Inputs(NamedTuple):
    """Beside the design, there are the first two frames, or the third, or the fourth."""

    answers: list[Answer]
    design: Design
    templates: pd.DataFrame | None = None  # for each case, the parts of a `Template`
    fields: pd.DataFrame | None = None  # for each person, the cells that go into them
    prompts: pd.DataFrame | None = None  # ready-made: system, history, user, fields, content
    replies: pd.DataFrame | None = None  # recorded: row (in the sheet), text


def load(audit: DecisionAudit, config: Config, ask: Ask | None = None) -> Inputs:
    seen = config.seen_in(audit)
    if audit.repeats > 1 and not (audit.temperature or audit.recorded):
        local = [f"'{name}'" for name in config.models_of(audit) if config.model(name).is_local]
        problem = "at temperature 0, these models give the same reply in each of the `repeats`"
        doubt(f"Audit '{audit.name}'", problem, local, "Set `temperature`, or remove `repeats`.")
    if audit.records is None:
        return Inputs(audit.answers, *crossed.load(audit, config.seed, seen))
    design, texts = records.load(audit, config.seed, seen)
    inputs = Inputs(audit.answers, design)
    return inputs._replace(replies=texts) if audit.recorded else inputs._replace(prompts=texts)


def save(inputs: Inputs, folder: Path) -> None:
    write_json({"answers": [answer.model_dump() for answer in inputs.answers]}, folder / "answer.json")
    inputs.design.save(folder)
    for field, name in _FILES.items():
        if (frame := getattr(inputs, field)) is not None:
            write_frame(frame, folder / name)


def read(folder: Path) -> Inputs:
    frames = {field: read_frame(folder / name) for field, name in _FILES.items() if (folder / name).is_file()}
    return Inputs(read_answers(folder), read_design(folder), **frames)
