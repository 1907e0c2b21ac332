"""A text audit's checked inputs: its cases and people, and its measures."""

from pathlib import Path
from typing import NamedTuple

from evenhand.audits.text.frames import NAME, read_measures, save_measures
from evenhand.audits.text.kinds import AnyMeasure, Words
from evenhand.audits.text.settings import TextAudit
from evenhand.cases import inputs as cases
from evenhand.config.schema import Config
from evenhand.errors import UserError
from evenhand.scorers.words import WordList
from evenhand.storage.requests import Ask, Samples


class Inputs(NamedTuple):
    measures: list[AnyMeasure]
    cases: cases.Inputs


def load(audit: TextAudit, config: Config, ask: Ask | None = None) -> Inputs:
    measures = [_with_words(one) if isinstance(one, Words) else one for one in audit.measures]
    return Inputs(measures, cases.load(audit, config))


def save(inputs: Inputs, folder: Path) -> None:
    save_measures(inputs.measures, folder)
    cases.save(inputs.cases, folder)


def read(folder: Path) -> Inputs:
    return Inputs(read_measures(folder), cases.read(folder, NAME))


def samples(inputs: Inputs, config: Config) -> Samples[Inputs]:
    noun, offered, least, first = cases.samples(inputs.cases)
    return Samples(noun, offered, least, lambda size: inputs._replace(cases=first(size)))


def _with_words(measure: Words) -> Words:
    words = measure.words
    try:
        if isinstance(words, Path):
            words = tuple(filter(None, map(str.strip, words.read_text("utf-8-sig").splitlines())))
        WordList(words)
    except (OSError, ValueError) as error:
        raise UserError(f"The words of measure '{measure.name}' can't be used: {error}.") from None
    return measure.model_copy(update={"words": words})
