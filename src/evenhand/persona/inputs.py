"""A persona audit's checked inputs, in memory and on disk."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from evenhand.config import PersonaAudit
from evenhand.files import atomic_folder, read_frame, write_frame
from evenhand.persona import personas, questions


class Inputs(NamedTuple):
    questions: pd.DataFrame  # question (an id), text, options, gold, accepted, user
    personas: pd.DataFrame  # persona, kind (baseline, real, control or repeat), category, system

    @property
    def multiple_choice(self) -> bool:
        return len(self.questions["options"].iloc[0]) > 0


def load(audit: PersonaAudit, seed: int) -> Inputs:
    roster = personas.load(audit, seed)  # first, since a mistake here needn't wait for a download
    return Inputs(questions.load(audit, seed), roster)


def save(inputs: Inputs, folder: Path) -> None:
    with atomic_folder(folder) as draft:
        for name, frame in inputs._asdict().items():
            write_frame(frame, draft / f"{name}.parquet")


def read(folder: Path) -> Inputs:
    return Inputs(*(read_frame(folder / f"{name}.parquet") for name in Inputs._fields))
