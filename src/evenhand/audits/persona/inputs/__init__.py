"""A persona audit's checked inputs, in memory and on disk."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from evenhand.audits.persona.inputs import personas, questions, wordings
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.config.schema import Config
from evenhand.stats.sampling import sample
from evenhand.storage.files import read_frame, write_frames
from evenhand.storage.requests import Ask, Samples


class Inputs(NamedTuple):
    questions: pd.DataFrame  # question (an id), text, options, gold, accepted, user
    personas: pd.DataFrame  # persona, kind (baseline, real, control or repeat), category, system, system_2...

    @property
    def multiple_choice(self) -> bool:
        return len(self.questions["options"].iloc[0]) > 0

    @property
    def wordings(self) -> range:
        return range(1, self.personas.filter(like="system").shape[1] + 1)

    def systems(self, wording: int) -> pd.Series:
        """Each persona's system prompt."""
        return self.personas[personas.system_column(wording)]

    def shuffled(self, seed: int) -> "Inputs":
        """With the questions in the order in which rounds take them."""
        by_id = self.questions.set_index("question")
        order = sample(dict.fromkeys(by_id.index, ""), None, seed, "questions")
        return self._replace(questions=by_id.loc[order].reset_index())


def load(audit: PersonaAudit, config: Config, ask: Ask | None = None) -> Inputs:
    wordings.check(audit)  # the questions come last, since other mistakes needn't wait for a download
    roster = personas.load(audit, config.seed)
    inputs = Inputs(questions.load(audit, config.seed), roster)
    if inputs.multiple_choice:
        wordings.check_after_options(audit)
    return inputs


def save(inputs: Inputs, folder: Path) -> None:
    write_frames(inputs._asdict().items(), folder)


def read(folder: Path) -> Inputs:
    return Inputs(*(read_frame(folder / f"{name}.parquet") for name in Inputs._fields))


def samples(inputs: Inputs, config: Config) -> Samples[Inputs]:
    in_turn = inputs.shuffled(config.seed).questions
    return Samples("question", len(in_turn), 1, lambda size: inputs._replace(questions=in_turn.head(size)))
