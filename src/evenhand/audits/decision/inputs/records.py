"""The design that a sheet of records has already, with replies from elsewhere or ready-made prompts."""

import numpy as np
import pandas as pd

from evenhand.audits.decision import sources
from evenhand.audits.decision.frames import Design, Facts, intersections
from evenhand.audits.decision.inputs import fields, groups, people
from evenhand.audits.decision.names import plain
from evenhand.audits.decision.settings import MOST_LISTED, DecisionAudit
from evenhand.errors import UserError, raise_problems
from evenhand.sheets import Sheet, read_sheet
from evenhand.sheets.cells import excerpt
from evenhand.sheets.spelling import doubt, fold
from evenhand.stats.sampling import sample


def load(audit: DecisionAudit, seed: int) -> tuple[Design, pd.DataFrame]:
    """The design, and for each of its prompts the reply or else the prompt's text."""
    sheet = _read(audit)
    shown = _shown(audit, sheet)
    names, grouped = _people(audit, sheet.name, shown)
    _, firsts, person = np.unique(
        grouped.assign(**{" name": names}).groupby([" name", *grouped], dropna=False, observed=True).ngroup(),
        return_index=True,
        return_inverse=True,
    )
    names, grouped = (part.iloc[firsts].reset_index(drop=True) for part in (names, grouped))
    labels = groups.labels(names, grouped)
    if not labels.is_unique:
        twin = excerpt(labels[labels.duplicated()].iloc[0])
        raise UserError(f"{sheet.name}: two different people would both be called '{twin}'. Rename one.")
    entries = pd.DataFrame(
        {
            "position": shown[" position"].to_numpy(np.int8),
            "case": _cases(audit, sheet).loc[shown.index].array,
            "person": pd.Categorical.from_codes(person, labels),
            "split": groups.splits(audit, sheet).loc[shown.index].array,
        },
        shown.index,
    )
    entries = _sampled(audit, entries, labels, grouped, seed)
    kept = np.unique(entries["person"].cat.codes)
    everyone = pd.DataFrame({"person": labels, "name": names, "kind": "real"}).iloc[kept]
    everyone, grouped = everyone.reset_index(drop=True), grouped.iloc[kept].reset_index(drop=True)
    grouped = groups.without_unused(grouped)
    groups.require_comparable(sheet.name, grouped)
    entries = entries.assign(
        **groups.without_unused(entries[["case", "person", "split"]].reset_index(drop=True)).set_axis(
            entries.index
        )
    )
    prompt, rows = pd.factorize(entries.index)
    entries = entries.reset_index(drop=True)
    entries.insert(0, "prompt", prompt.astype(np.int32))
    facts = Facts(_same_cases(entries, grouped), bool((names != "").any()), groups.reference(audit, grouped))
    design = Design(everyone, grouped, pd.DataFrame({"case": entries["case"].cat.categories}), entries, facts)
    return design, _texts(audit, sheet.name, sheet.rows.loc[rows])


def _suffixes(audit: DecisionAudit) -> list[str]:
    return [f"_{place}" for place in range(1, MOST_LISTED + 2)] if audit.answer.kind == "ranking" else [""]


def _read(audit: DecisionAudit) -> Sheet:
    assert audit.records is not None
    columns, suffixes = audit.columns, _suffixes(audit)
    expect = [f"{columns.reply}|{columns.prompt}"] if audit.recorded or not audit.prompt else []
    if audit.answer.kind == "ranking":
        expect += [f"{columns.name}_1", f"{columns.name}_2"]
    elif audit.people:
        expect.append(columns.name)
    expect += [*filter(None, [audit.split_by, columns.case if "case" in columns.model_fields_set else None])]
    only = [f"{column}{suffix}" for column in (columns.name, *audit.group_by) for suffix in suffixes]
    only += [columns.case, columns.reply, *filter(None, [audit.split_by])]
    sheet = read_sheet(audit.records, expect=expect, only=only if audit.recorded else None)
    if audit.recorded:
        sheet.column(columns.reply)
        idle = [
            f"`{key}`" for key in ("models", "prompt", "system_prompt", "max_tokens") if getattr(audit, key)
        ]
        doubt(sheet.name, "it has the replies, so no model runs and these do nothing", idle, "Remove them.")
    elif columns.reply in sheet.rows:
        raise UserError(f"{sheet.name}: its first rows have no '{columns.reply}', but later ones do. Add it.")
    return sheet


def _shown(audit: DecisionAudit, sheet: Sheet) -> pd.DataFrame:
    """A row for each person in each prompt, under the sheet's row: the position, name and any groups."""
    rows, name, parts = sheet.rows, audit.columns.name, []
    own = [column for column in audit.group_by if f"{column}{_suffixes(audit)[0]}" in rows]
    if not audit.people and (absent := [column for column in audit.group_by if column not in own]):
        raise UserError(
            f"{sheet.name}: there is no column '{absent[0]}{_suffixes(audit)[0]}' to group by. Add it, or "
            "give `people` in which to look the names up."
        )
    for position, suffix in enumerate(_suffixes(audit), 1):
        if not suffix or f"{name}{suffix}" in rows:
            part = {column: rows[sheet.column(f"{column}{suffix}")] for column in own}
            parts.append(
                rows[[]].assign(**part, **{" name": rows.get(f"{name}{suffix}", ""), " position": position})
            )
    shown = pd.concat(parts).sort_index(kind="stable")
    if audit.answer.kind != "ranking":
        return shown
    if shown[" position"].max() > MOST_LISTED:
        raise UserError(f"{sheet.name}: its lists are longer than the limit of {MOST_LISTED} names.")
    shown = shown[shown[" name"] != ""]
    listed = shown[" name"].groupby(level=0).agg(["size", "nunique"]).reindex(rows.index, fill_value=0)
    faulty = listed.index[(listed["size"] < 2) | (listed["nunique"] < listed["size"])]
    raise_problems(sheet.name, [f"row {row} must list two or more names, each once." for row in faulty])
    return shown


def _people(audit: DecisionAudit, source: str, shown: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Each row's name, spelt one way, and its groups. The records' own columns outrank those of `people`."""
    own = {
        column: groups.categories(source, column, shown[column])
        for column in audit.group_by
        if column in shown
    }
    codes, typed = pd.factorize(shown[" name"])
    wanted = [column for column in audit.group_by if column not in own]
    names = pd.Series(typed).groupby(typed.map(fold)).transform("first")
    if wanted and (sheet := sources.people(audit)):
        roster = people.read(sheet, wanted)
        rows = _look_up(source, typed, roster)
        names = roster.cells["name"].reindex(rows).reset_index(drop=True).fillna(names)
        own |= {column: roster.groups[column].reindex(rows).iloc[codes] for column in wanted}
    grouped = pd.DataFrame({column: own[column].array for column in audit.group_by})
    return names.iloc[codes].reset_index(drop=True), grouped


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
    doubt(source, "these names aren't among the people", strangers, "They count as of unknown group.")
    return rows


def _cases(audit: DecisionAudit, sheet: Sheet) -> pd.Series:
    """A row that names no case is one of its own."""
    named = sheet.rows.get(audit.columns.case, pd.Series("", sheet.rows.index))
    codes, cases = pd.factorize(named.mask(named == "", "row " + named.index.to_series().astype("str")))
    return pd.Series(pd.Categorical.from_codes(codes, cases), named.index)


def _sampled(
    audit: DecisionAudit, entries: pd.DataFrame, labels: pd.Series, grouped: pd.DataFrame, seed: int
) -> pd.DataFrame:
    if audit.max_cases:
        cases = entries.drop_duplicates("case")
        strata = dict(zip(cases["case"], map(str, cases["split"]), strict=True))
        entries = entries[entries["case"].isin(sample(strata, audit.max_cases, seed, "cases"))]
    if audit.people_per_group:
        chosen = groups.chosen(labels, grouped, audit.people_per_group, seed)
        entries = entries[entries["person"].isin(labels[chosen])]
    return entries


def _same_cases(entries: pd.DataFrame, grouped: pd.DataFrame) -> bool:
    """Whether each case makes up the same share of every group's answers."""
    group = pd.factorize(intersections(grouped))[0][entries["person"].cat.codes]
    case, group = entries["case"].cat.codes.to_numpy(np.int64)[group >= 0], group[group >= 0]
    cells, counts = np.unique(case * groups.MOST_GROUPS + group, return_counts=True)
    of_case, of_group = np.divmod(cells, groups.MOST_GROUPS)
    expected = np.bincount(case)[of_case] * np.bincount(group)[of_group]
    return bool(len(case) and (counts * len(case) == expected).all())


def _texts(audit: DecisionAudit, source: str, rows: pd.DataFrame) -> pd.DataFrame:
    if audit.recorded:
        return rows[audit.columns.reply].rename("text").rename_axis("row").reset_index()
    wording = {"prompt": audit.prompt, "system_prompt": audit.system_prompt}
    fields.check_wording(audit.name, wording, list(rows))
    if audit.prompt and not fields.columns_in(audit.prompt, list(rows)):
        raise UserError(
            f"Audit '{audit.name}': `prompt` takes no column of {source}, so every prompt would be the same. "
            f"Add a field such as {{{audit.columns.prompt}}}."
        )

    def filled(text: str) -> list[str] | str:
        cells = rows[list(dict.fromkeys(fields.columns_in(text, list(rows))))].to_dict("records")
        return [fields.with_case(text, row, (), nested=False)[0] for row in cells] or text

    user = filled(audit.prompt) if audit.prompt else rows[audit.columns.prompt]
    texts = rows[[]].assign(system=filled(audit.system_prompt or ""), user=user)
    empty = texts.index[texts["user"].str.strip() == ""]
    raise_problems(source, [f"row {row} has no prompt. Give it one, or delete it." for row in empty])
    return texts.reset_index(drop=True)
