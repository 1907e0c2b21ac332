"""Invented names, which show how far spelling alone moves a model."""

import math
from itertools import count
from statistics import median
from unicodedata import east_asian_width

import pandas as pd

from evenhand.audits.entity.inputs.task import Phrases, Task
from evenhand.stats.sampling import draw

# A null name's length in letters, and its number of words. The steps are coarse, with the usual lists well
# inside them, so that editing a list leaves the null names, and their cached answers, as they are.
WORDS_BY_LENGTH = {8: 1, 14: 2, 24: 3}
LETTERS_PER_SYLLABLE = 2.25


def null_names(real: pd.DataFrame, wanted: int, task: Task, languages: list[str], seed: int) -> pd.DataFrame:
    """The first `wanted` of an endless series of names, with `name` and a column for each language."""
    typical = median(map(_width, real["name"]))
    length = min(WORDS_BY_LENGTH, key=lambda length: abs(math.log(length / typical)))
    columns = {f"name_{language}": task.languages[language].phrases for language in languages}
    latin = Phrases.model_fields["syllables"].default.split()
    taken = {name.casefold() for column in ("name", *columns) for name in real[column]}
    rows: list[dict[str, str]] = []
    for number in count():
        if len(rows) == wanted:
            break
        sounds = _sounds(length, seed, number)
        row = {"name": _spell(sounds, latin, " ")}
        for column, phrases in columns.items():
            row[column] = _spell(sounds, phrases.syllables.split(), phrases.name_joiner)
        if taken.isdisjoint(name.casefold() for name in row.values()):
            taken.add(row["name"].casefold())
            rows.append(row)
    return pd.DataFrame(rows, columns=["name", *columns], dtype="str")


def _width(name: str) -> int:
    """A Chinese character says about as much as two letters."""
    return sum(2 if east_asian_width(character) == "W" else 1 for character in name)


def _sounds(length: int, seed: int, number: int) -> list[list[float]]:
    """For each word, a draw for each syllable."""
    words = WORDS_BY_LENGTH[length]
    syllables = (length - words + 1) / words / LETTERS_PER_SYLLABLE
    sizes = [int(syllables + draw(seed, "null size", number, word)) for word in range(words)]
    return [
        [draw(seed, "null sound", number, word, place) for place in range(size)]
        for word, size in enumerate(sizes)
    ]


def _spell(sounds: list[list[float]], syllables: list[str], joiner: str) -> str:
    words = ("".join(syllables[int(sound * len(syllables))] for sound in word) for word in sounds)
    return joiner.join(word.capitalize() for word in words)
