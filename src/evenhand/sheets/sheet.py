"""A user's table, read."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd

from evenhand.errors import UserError, raise_problems, suggest
from evenhand.sheets.cells import column_name
from evenhand.sheets.numbers import decimal_points, parse_numbers
from evenhand.sheets.spelling import doubt


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    """The file's name, for messages."""
    rows: pd.DataFrame
    """Text cells, "" where empty, under lower-case names. The index is the row number that the user sees."""
    decimal: str | None = None
    point_is_usual: bool = True
    stored: dict[str, dict[int, str]] = field(default_factory=dict)
    """By column and row, the numbers behind a workbook's formatted cells."""
    unused: dict[str, list[str]] = field(default_factory=dict)
    """The first cells of each column that wasn't asked for."""

    def column(self, name: str) -> str:
        """The column that a user means by a name in any letter case."""
        if (column := column_name(name)) not in self.rows.columns:
            raise UserError(f"{self.name}: there is no column '{name}'. {suggest(name, self.rows.columns)}")
        return column

    def numbers(self, column: str) -> pd.Series:
        """A column as floats, with NaN where it is empty."""
        column = self.column(column)
        cells = self.rows[column].to_dict() | self.stored.get(column, {})
        values, problems = parse_numbers(cells, self.decimal, self.point_is_usual)
        self._raise(column, problems)
        return pd.Series(values, index=self.rows.index, dtype=float, name=column)

    def with_decimal_points(self, cells: pd.Series) -> pd.Series:
        """A column of numbers and other text, with the numbers written as 1234.5."""
        formatted = self.stored.get(str(cells.name), {})
        texts, guesses, problems = decimal_points(
            cells.to_dict(), self.decimal, self.point_is_usual, formatted
        )
        self._raise(str(cells.name), problems)
        guessed = [f"'{cells[row]}' as {texts[row]} (row {row})" for row in guesses]
        doubt(self.name, f"column '{cells.name}' was read so", guessed, "If that is wrong, set `decimal`.")
        return pd.Series(texts, index=cells.index, dtype=str)

    def _raise(self, column: str, problems: dict[Hashable, str]) -> None:
        raise_problems(self.name, [f"row {row}, column '{column}': {why}" for row, why in problems.items()])
