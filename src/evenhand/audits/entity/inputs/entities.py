"""The entity sheet: one row for each name, with its translations and groups."""

from typing import Any

import pandas as pd

from evenhand.audits.entity import sources
from evenhand.audits.entity.inputs import groups
from evenhand.audits.entity.inputs.columns import any_header, in_language
from evenhand.audits.entity.inputs.left_out import LeftOut
from evenhand.audits.entity.settings import EntityAudit, EntityConfig
from evenhand.errors import UserError, raise_problems
from evenhand.sheets import Sheet, read_sheet
from evenhand.sheets.cells import excerpt
from evenhand.sheets.spelling import doubt_spellings


def read_entities(audit: EntityAudit, config: EntityConfig) -> tuple[pd.DataFrame, list[LeftOut]]:
    """Every real entity, sorted by name."""
    source = sources.entity_sheet(audit, config)
    sheet = read_sheet(source, expect=[any_header("name", ["en", *audit.languages])])
    layout = _layout(audit, source.path.stem)
    for column, alias in layout.get("columns", {}).items():
        sheet.rows[column] = sheet.rows[sheet.column(alias["header"])].map(alias["values"]).fillna("")
    names = _names(sheet, audit)
    left_out = [
        LeftOut(sheet.name, row, None, name, "the bare placeholder, not a name" if name else "no name")
        for row, name in names["name"].items()
        if name in ("", "X")
    ]
    names = names.drop([entry.row for entry in left_out])
    doubt_spellings(sheet.name, "names", names["name"].to_dict())
    grouping = groups.Grouping.of(audit, sheet, layout)
    cells, off_scale = groups.read_cells(sheet, names["name"], grouping)
    if "iso" in sheet.rows:
        cells.insert(0, "iso", sheet.rows["iso"].where(sheet.rows["iso"] != ""))
    entities, merged = _merge_repeats(names, cells, sheet.name)
    _check(entities, names, audit, sheet.name)
    entities = groups.categorise(entities, grouping, sheet.name)
    return entities, sorted([*left_out, *off_scale, *merged], key=lambda entry: entry.row or 0)


def _layout(audit: EntityAudit, list_name: str) -> dict[str, Any]:
    """The default `group_by` and `order` of a shipped or released list, and its added `columns`."""
    usual = sources.resource(sources.GROUPS)
    if audit.entities is None:
        return {"group_by": usual["group_by"][list_name], "order": usual["order"]}
    if audit.entities == "release":
        layout = sources.resource(sources.RELEASE)["lists"][sources.released(audit)["folder"]]
        return {**layout, "order": usual["order"]}
    return {}


def _names(sheet: Sheet, audit: EntityAudit) -> pd.DataFrame:
    names = pd.DataFrame(index=sheet.rows.index)
    for language in audit.languages:
        cells = in_language(sheet, "name", language)
        if cells is None:
            raise UserError(
                f"{sheet.name} has no column `name_{language}`, which audit '{audit.name}' needs. "
                f"Add each name as it is written in '{language}', or take that out of `languages`."
            )
        names[f"name_{language}"] = cells
    english = in_language(sheet, "name", "en")
    names.insert(0, "name", sheet.rows.get("name", english or names.iloc[:, 0]))
    return names


def _merge_repeats(names: pd.DataFrame, cells: pd.DataFrame, file: str) -> tuple[pd.DataFrame, list[LeftOut]]:
    """One row for each name. No row outranks another, so sorting the sheet changes nothing."""
    translations = names.mask(names == "").groupby("name").min()
    by_name = cells.groupby(names["name"])
    agreed = by_name.nunique() <= 1
    entities = translations.join(by_name.first().where(agreed))
    merged = []
    first_rows = {name: row for row, name in names["name"].drop_duplicates().items()}
    for row, name in names["name"][names["name"].duplicated()].items():
        reason = f"merged with row {first_rows[name]}, which has the same name"
        if disputed := [column for column in cells if not agreed.at[name, column]]:
            reason += f"; they differ in {' and '.join(disputed)}, so that is left empty"
        merged.append(LeftOut(file, row, None, name, reason))
    return entities.reset_index(), merged


def _check(entities: pd.DataFrame, names: pd.DataFrame, audit: EntityAudit, file: str) -> None:
    rows = dict(zip(names["name"], names.index, strict=True))
    problems = [
        f"row {rows[name]}: '{excerpt(name)}' has no `name_{language}`. Fill it in, or remove the row."
        for language in audit.languages
        for name in entities["name"][entities[f"name_{language}"].isna()]
    ]
    raise_problems(file, problems)
    if len(entities) < 2:
        raise UserError(f"{file}: an audit compares names, so it needs at least two; found {len(entities)}.")
