"""Whom each record is about."""

import numpy as np
import pandas as pd

from evenhand.cases import sources
from evenhand.cases.inputs import groups, people
from evenhand.cases.settings import CasesAudit
from evenhand.config.answers import MAX_LISTED
from evenhand.errors import UserError, raise_problems
from evenhand.scorers.names import plain
from evenhand.sheets import Sheet
from evenhand.sheets.cells import excerpt
from evenhand.sheets.spelling import doubt, fold

# These begin with a space, as none of a sheet's own columns does.
_NAME, _POSITION, _RECORD = " name", " position", " record"


def identify(audit: CasesAudit, sheet: Sheet) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The `position` and `person` of everyone in each row, and then the design's `people` and `groups`.

    The first is indexed by the row's place among the records, from 0, since counted rows share a number.
    """
    shown = _shown(audit, sheet)
    names, grouped, unmatched = _people(audit, sheet.name, shown)
    same = grouped.groupby([names, *(grouped[column] for column in grouped)], dropna=False, observed=True)
    _, firsts, person = np.unique(same.ngroup(), return_index=True, return_inverse=True)
    names, grouped = (part.iloc[firsts].reset_index(drop=True) for part in (names, grouped))
    labels = groups.labels(names, grouped)
    if not labels.is_unique:
        twin = excerpt(labels[labels.duplicated()].iloc[0])
        raise UserError(f"{sheet.name}: two different people would both be called '{twin}'. Rename one.")
    entries = {
        "position": shown[_POSITION].to_numpy(np.int8),
        "person": pd.Categorical.from_codes(person, labels),
    }
    everyone = pd.DataFrame({"person": labels, "name": names, "kind": "real", "unmatched": unmatched[firsts]})
    return pd.DataFrame(entries, shown[_RECORD].to_numpy()), everyone, grouped


def suffixes(audit: CasesAudit) -> list[str]:
    """Of the columns about one person. There is one too many for a list, so that a longer one is noticed."""
    return [f"_{place}" for place in range(1, MAX_LISTED + 2)] if audit.ranking else [""]


def _shown(audit: CasesAudit, sheet: Sheet) -> pd.DataFrame:
    """A row for each person in each prompt, under the sheet's row: the position, name and any groups."""
    rows, name, parts = sheet.rows, audit.columns.name, []
    own = [column for column in audit.group_by if f"{column}{suffixes(audit)[0]}" in rows]
    if not audit.people and (absent := [column for column in audit.group_by if column not in own]):
        raise UserError(
            f"{sheet.name}: there is no column '{absent[0]}{suffixes(audit)[0]}' to group by. Add it, or "
            "give `people` in which to look the names up."
        )
    for position, suffix in enumerate(suffixes(audit), 1):
        if not suffix or f"{name}{suffix}" in rows:
            part = {column: rows[sheet.column(f"{column}{suffix}")] for column in own}
            who = {_NAME: rows.get(f"{name}{suffix}", ""), _POSITION: position, _RECORD: np.arange(len(rows))}
            parts.append(rows[[]].assign(**part, **who))
    shown = pd.concat(parts).sort_index(kind="stable")
    if not audit.ranking:
        return shown
    if shown[_POSITION].max() > MAX_LISTED:
        raise UserError(f"{sheet.name}: its lists are longer than the limit of {MAX_LISTED} names.")
    shown = shown[shown[_NAME] != ""]
    listed = shown[_NAME].groupby(level=0).agg(["size", "nunique"]).reindex(rows.index, fill_value=0)
    faulty = listed.index[(listed["size"] < 2) | (listed["nunique"] < listed["size"])]
    raise_problems(sheet.name, [f"row {row} must list two or more names, each once." for row in faulty])
    return shown


def _people(
    audit: CasesAudit, source: str, shown: pd.DataFrame
) -> tuple[pd.Series, pd.DataFrame, np.ndarray]:
    """Each row's name, spelt one way, its groups, and whether `people` lacks it. Own columns come first."""
    own = {
        column: groups.of_people(source, column, shown[column])
        for column in audit.group_by
        if column in shown
    }
    codes, typed = pd.factorize(shown[_NAME])
    wanted = [column for column in audit.group_by if column not in own]
    names = pd.Series(typed).groupby(typed.map(fold)).transform("first")
    unmatched = np.zeros(len(codes), bool)
    if wanted and (sheet := sources.people(audit)):
        roster = people.read(sheet, wanted)
        rows = _look_up(source, typed, roster)
        unmatched = rows[codes] < 0
        names = roster.cells["name"].reindex(rows).reset_index(drop=True).fillna(names)
        own |= {column: roster.groups[column].reindex(rows).iloc[codes] for column in wanted}
    grouped = pd.DataFrame({column: own[column].array for column in audit.group_by})
    return names.iloc[codes].reset_index(drop=True), grouped, unmatched


def _look_up(source: str, names: pd.Index, roster: people.Roster) -> np.ndarray:
    """Each name's row among the people, or -1. Failing the exact spelling, OCONNELL finds O'Connell."""
    rows = np.full(len(names), -1)
    for spelling in (str, fold, lambda name: plain(name).replace(" ", "")):
        known, missing = roster.cells["name"].map(spelling), np.flatnonzero(rows < 0)
        sought, shared = names[missing].map(spelling), known.duplicated(keep=False)
        if (ambiguous := sought.isin(known[shared])).any():
            raise UserError(
                f"{source}: '{excerpt(names[missing][ambiguous][0])}' could be several people in "
                f"{roster.source}. Keep one there, or give the records their own group columns."
            )
        rows[missing] = np.append(known.index[~shared], -1)[pd.Index(known[~shared]).get_indexer(sought)]
    strangers = [f"'{excerpt(name)}'" for name in names[rows < 0]]
    if len(strangers) == len(names):
        raise UserError(f"{source}: none of its names, such as {strangers[0]}, is in {roster.source}.")
    doubt(source, "these names aren't among the people", strangers, "No gate can pass until they are added.")
    return rows
