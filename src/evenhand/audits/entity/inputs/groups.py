"""The columns that put entities in groups."""

from collections import Counter
from typing import Any, NamedTuple, Self

import pandas as pd

from evenhand.audits.entity.inputs.left_out import LeftOut
from evenhand.audits.entity.settings import EntityAudit
from evenhand.errors import UserError, suggest
from evenhand.sheets import Sheet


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
    listed = {level.casefold() for level in levels}
    if len(listed) < max(len(levels), 2):
        raise UserError(f"Audit '{audit}': `order.{column}` must list two or more values, each once.")
    values = {value.casefold(): value for value in sorted(sheet.rows[column]) if value}
    unused = [level for level in levels if level.casefold() not in values]
    unlisted = [value for folded, value in values.items() if folded not in listed]
    if unused and unlisted:
        raise UserError(
            f"Audit '{audit}': `order.{column}` lists '{unused[0]}', which no row of {sheet.name} has, "
            f"and omits '{unlisted[0]}'. {suggest(unused[0], unlisted)}"
        )


def read_cells(sheet: Sheet, names: pd.Series, grouping: Grouping) -> tuple[pd.DataFrame, list[LeftOut]]:
    """The named rows' group values, in one spelling each, and the rows that are off an ordered scale."""
    cells = pd.DataFrame(index=names.index)
    off_scale = []
    for column in grouping.columns:
        if column in grouping.quantiles:
            cells[column] = sheet.numbers(column)
            continue
        values = sheet.rows.loc[names.index, column]
        values = values[values != ""]
        commonest_last = [value for value, _ in reversed(Counter(sorted(values)).most_common())]
        spelling = {level.casefold(): level for level in grouping.order.get(column, commonest_last)}
        cells[column] = values.map(str.casefold).map(spelling).astype("str")
        off_scale += [
            LeftOut(sheet.name, row, None, names[row], f"kept, in no {column} group: `order` lacks '{value}'")
            for row, value in values.items()
            if value.casefold() not in spelling
        ]
    return cells, off_scale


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
