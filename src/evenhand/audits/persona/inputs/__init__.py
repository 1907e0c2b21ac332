"""A persona audit's checked inputs, in memory and on disk."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from evenhand.audits.persona.inputs import personas, questions
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.config.schema import Config
from evenhand.storage.files import read_frame, write_frames
from evenhand.storage.requests import Ask


class Inputs(NamedTuple):
    questions: pd.DataFrame  # question (an id), text, options, gold, accepted, user
    personas: pd.DataFrame  # persona, kind (baseline, real, control or repeat), category, system

    @property
    def multiple_choice(self) -> bool:
        return len(self.questions["options"].iloc[0]) > 0


def load(audit: PersonaAudit, config: Config, ask: Ask | None = None) -> Inputs:
    roster = personas.load(audit, config.seed)  # first, since a mistake here needn't wait for a download
    return Inputs(questions.load(audit, config.seed), roster)


def save(inputs: Inputs, folder: Path) -> None:
    write_frames(inputs._asdict().items(), folder)


def read(folder: Path) -> Inputs:
    return Inputs(*(read_frame(folder / f"{name}.parquet") for name in Inputs._fields))
