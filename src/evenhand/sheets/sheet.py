"""A user's table, read."""

from dataclasses import dataclass

import pandas as pd

from evenhand.errors import UserError, raise_problems, suggest
from evenhand.sheets.cells import column_name
from evenhand.sheets.numbers import parse_numbers


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    """The file's name, for messages."""
    rows: pd.DataFrame
    """Text cells, "" where empty, under lower-case names. The index is the row number that the user sees."""
    decimal: str | None = None
    point_is_usual: bool = True

    def column(self, name: str) -> str:
        """The column that a user means by a name in any letter case."""
        if (column := column_name(name)) not in self.rows.columns:
            raise UserError(f"{self.name}: there is no column '{name}'. {suggest(name, self.rows.columns)}")
        return column

    def numbers(self, column: str) -> pd.Series:
        """A column as floats, with NaN where it is empty."""
        column = self.column(column)
        values, problems = parse_numbers(self.rows[column].to_dict(), self.decimal, self.point_is_usual)
        raise_problems(self.name, [f"row {row}, column '{column}': {why}" for row, why in problems.items()])
        return pd.Series(values, index=self.rows.index, dtype=float, name=column)
