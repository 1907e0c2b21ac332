"""The columns that put entities in groups."""

from typing import Any, NamedTuple, Self

import pandas as pd

from evenhand.audits.entity.inputs.left_out import LeftOut
from evenhand.audits.entity.settings import EntityAudit
from evenhand.errors import UserError, suggest
from evenhand.sheets import Sheet
from evenhand.sheets.cells import excerpt
from evenhand.sheets.spelling import doubt, doubt_spellings, fold, has_value, usual_spellings


class Grouping(NamedTuple):
    """An audit's settings over its list's defaults, by the sheet's own column names."""

    columns: list[str]
    order: dict[str, list[str]]
    quantiles: dict[str, int]

    @classmethod
    def of(cls, audit: EntityAudit, sheet: Sheet, defaults: dict[str, Any]) -> Self:
        order = {sheet.column(column): levels for column, levels in audit.order.items()}
        quantiles = {sheet.column(column): count for column, count in audit.quantiles.items()}
        usual = [*defaults.get("group_by", []), *order, *quantiles]
        columns = list(dict.fromkeys(map(sheet.column, usual if audit.group_by is None else audit.group_by)))
        for column in columns:
            if column in ("name", "kind", "iso", *(f"name_{language}" for language in audit.languages)):
                raise UserError(
                    f"{sheet.name}: `{column}` has a meaning of its own in the results, so audit "
                    f"'{audit.name}' can't group by it. Copy the column under another header."
                )
        for column, levels in order.items():
            if column in quantiles:
                raise UserError(f"Audit '{audit.name}': give `{column}` an `order` or `quantiles`, not both.")
            _check_order(sheet, column, levels, audit.name)
        return cls(columns, {**defaults.get("order", {}), **order}, quantiles)


def _check_order(sheet: Sheet, column: str, levels: list[str], audit: str) -> None:
    """A level that no row has, beside a value that has no level, is a mistake and not a narrower scale."""
    listed = set(map(fold, levels))
    if len(listed) < max(len(levels), 2):
        raise UserError(f"Audit '{audit}': `order.{column}` must list two or more values, each once.")
    values = usual_spellings(sheet.rows[column])
    unused = [level for level in levels if has_value(level) and fold(level) not in values]
    unlisted = sorted(excerpt(value) for folded, value in values.items() if folded not in listed)
    if unused and unlisted:
        raise UserError(
            f"Audit '{audit}': `order.{column}` lists '{unused[0]}', which no row of {sheet.name} has, "
            f"and omits '{unlisted[0]}'. {suggest(unused[0], unlisted)}"
        )


def read_cells(sheet: Sheet, names: pd.Series, grouping: Grouping) -> tuple[pd.DataFrame, list[LeftOut]]:
    """The named rows' group values, in one spelling each, and the rows whose value is no group."""
    cells = pd.DataFrame(index=names.index)
    off_scale = []
    for column in grouping.columns:
        if column in grouping.quantiles:
            cells[column] = sheet.numbers(column)
            continue
        values = sheet.rows.loc[names.index, column]
        values = values[values != ""]
        levels = grouping.order.get(column)
        spellings = {fold(level): level for level in levels} if levels else usual_spellings(values)
        cells[column] = values.map(fold).map(spellings).astype("str")
        for row, value in values[cells[column].isna()].items():
            why = f"`order` lacks '{value}'" if has_value(value) else f"'{value}' is no value"
            off_scale.append(LeftOut(sheet.name, row, None, names[row], f"kept, in no {column} group: {why}"))
        if not levels:
            _doubt_groups(sheet.name, column, cells[column].dropna().drop_duplicates())
    return cells, off_scale


def _doubt_groups(file: str, column: str, groups: pd.Series) -> None:
    doubt_spellings(file, f"groups of `{column}`", groups.to_dict())
    blanks = [f"'{group}' (row {row})" for row, group in groups.items() if fold(group) == "na"]
    doubt(file, f"this counts as a group of `{column}`", blanks, "If it means no value, empty those cells.")


def categorise(entities: pd.DataFrame, grouping: Grouping, file: str) -> pd.DataFrame:
    entities = entities.copy()
    for column in grouping.columns:
        values = entities[column]
        if values.isna().all():
            raise UserError(f"{file}: column `{column}` is empty. Fill it in, or take it out of `group_by`.")
        if column in grouping.quantiles:
            entities[column] = _cut(values, grouping.quantiles[column], file)
        else:
            levels = grouping.order.get(column)
            entities[column] = pd.Categorical(values, categories=levels, ordered=levels is not None)
    return entities


def _cut(values: pd.Series, count: int, file: str) -> pd.Series:
    try:
        return pd.qcut(values, count, labels=[f"Q{number + 1}" for number in range(count)])
    except ValueError:
        raise UserError(
            f"{file}: too many values of `{values.name}` are equal to cut it into {count} quantiles. "
            "Ask for fewer, or give the column an `order`."
        ) from None
