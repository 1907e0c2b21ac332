"""The people who go into the cases: the user's own, and controls."""

import re
from collections.abc import Collection, Iterator
from itertools import count, islice
from typing import NamedTuple

import pandas as pd
import yaml

from evenhand.cases import sources
from evenhand.cases.inputs import groups
from evenhand.cases.settings import CasesAudit
from evenhand.config.schema import SheetFile
from evenhand.errors import UserError, raise_problems
from evenhand.sheets import Sheet, column_names, read_sheet
from evenhand.sheets.cells import excerpt
from evenhand.sheets.spelling import doubt_spellings, fold
from evenhand.stats.sampling import draw

MAX_PEOPLE = 100_000


class Roster(NamedTuple):
    """All three are indexed by the sheet's rows."""

    source: str
    cells: pd.DataFrame
    groups: pd.DataFrame
    labels: pd.Series


def read(source: SheetFile, group_by: list[str]) -> Roster:
    sheet = _read(source, ["name", *group_by])
    if len(sheet.rows) > MAX_PEOPLE:
        raise UserError(f"{sheet.name}: there are more people than the limit of {MAX_PEOPLE:,}.")
    names = sheet.rows["name"]
    grouped = pd.DataFrame(
        {column: groups.of_people(sheet.name, column, sheet.rows[column]) for column in group_by},
        names.index,
    )
    labels = groups.labels(names, grouped) if group_by else names
    firsts = labels.index.to_series().groupby(labels).transform("first")
    problems = [f"row {row} has no name. Give it one, or delete it." for row in names.index[names == ""]]
    problems += [
        f"row {row}: '{excerpt(names[row])}' repeats the name and groups of row {first}. Delete one."
        for row, first in firsts[labels.duplicated() & (names != "")].items()
    ]
    raise_problems(sheet.name, problems)
    doubt_spellings(sheet.name, "names", names.to_dict())
    return Roster(sheet.name, sheet.rows, grouped, labels)


def _read(source: SheetFile, expect: list[str]) -> Sheet:
    try:
        return read_sheet(source, expect=expect)
    except UserError:
        columns = column_names(source, expect)
        similar = [f"'{excerpt(column)}'" for column in columns if "name" in column]
        if "name" in columns or not similar:
            raise
    raise UserError(
        f"{source.path}: there is no column 'name', which must hold each person's whole name. Rename "
        f"{' or '.join(similar)} to 'name' if it does, or else add that column. Write {{name}} where it goes."
    )


def audited(
    audit: CasesAudit, roster: Roster, used: Collection[str], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The design's `people` and `groups`, and each person's `used` cells. The controls come last."""
    rows = groups.chosen(roster.labels, roster.groups, audit.people_per_group, seed)
    cells = roster.cells.loc[rows, sorted({"name", *used})].reset_index(drop=True)
    wanted = audit.null_names if "name" in used and not audit.ranking else 0
    taken = set(map(fold, roster.cells["name"]))
    controls = list(islice(_invented(taken, seed), wanted))
    lent = [_renamed(cells.iloc[i % len(cells)].to_dict(), name) for i, name in enumerate(controls)]
    cells = pd.concat([cells, pd.DataFrame(lent, columns=cells.columns, dtype="str")], ignore_index=True)
    people = pd.DataFrame(
        {
            "person": [*roster.labels[rows], *controls],
            "name": cells["name"],
            "kind": ["real"] * len(rows) + ["control"] * wanted,
        }
    )
    return people, roster.groups.loc[rows].reset_index(drop=True).reindex(people.index), cells


def _invented(taken: set[str], seed: int) -> Iterator[str]:
    """An endless series of first names and surnames, each of two or three syllables."""
    syllables = yaml.safe_load(sources.PHRASES.read_text(encoding="utf-8"))["en"]["syllables"].split()

    def word(*place: int) -> str:
        length = 2 + round(draw(seed, "control's length", *place))
        sounds = (draw(seed, "control's sound", *place, i) for i in range(length))
        return "".join(syllables[int(sound * len(syllables))] for sound in sounds).capitalize()

    for number in count():
        if fold(name := f"{word(number, 0)} {word(number, 1)}") not in taken:
            taken.add(fold(name))
            yield name


def _renamed(person: dict[str, str], name: str) -> dict[str, str]:
    """A control borrows a real person's other cells, such as pronouns, but no part of the real name."""
    first, last = name.split()
    words = person["name"].lower().split()
    swaps = dict.fromkeys(words, last) | {words[0]: first}
    pattern = re.compile(rf"(?<![^\W\d_])(?:{'|'.join(map(re.escape, swaps))})(?![^\W\d_])", re.IGNORECASE)

    def swapped(match: re.Match[str]) -> str:
        word = swaps.get(match[0].lower(), last)
        return word.lower() if match[0].islower() else word

    # A lone word in lower case is a pronoun, even for someone named He or Her.
    cells = {
        column: cell if cell.isalpha() and cell.islower() else pattern.sub(swapped, cell)
        for column, cell in person.items()
    }
    return cells | {"name": name}
