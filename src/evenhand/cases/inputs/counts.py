"""Records in which a row stands for several people, as in a table of totals."""

from dataclasses import replace

import numpy as np

from evenhand.cases.inputs.crossed import MAX_ANSWERS
from evenhand.errors import UserError, raise_problems
from evenhand.sheets import Sheet
from evenhand.sheets.cells import excerpt


def expanded(sheet: Sheet, column: str) -> Sheet:
    """Each row as often as the column says. Its copies keep its number, which messages cite."""
    cells = sheet.rows[sheet.column(column)]
    # Where decimals have a point, a count of 1,200 is no 1.2. But 1.000 may be a thousand in any file.
    has_thousands = sheet.point_is_usual and cells.str.contains(",").any()
    decimal = sheet.decimal or ("." if has_thousands else None)
    counts = replace(sheet, decimal=decimal, point_is_usual=False).numbers(column)
    faulty = cells[~((counts >= 0) & (counts % 1 == 0)) | cells.str.contains("[%％]")]
    problems = [
        f"row {row}, column '{column}': '{excerpt(cell)}' isn't a count. Give a whole number, 0 or more."
        for row, cell in faulty.items()
    ]
    raise_problems(sheet.name, problems)
    if counts.sum() > MAX_ANSWERS:
        raise UserError(
            f"{sheet.name}: column '{column}' adds up to more people than the limit of {MAX_ANSWERS:,}. "
            f"Its largest count is in row {counts.idxmax()}."
        )
    if not counts.any():
        raise UserError(f"{sheet.name}: every count in column '{column}' is 0, so there is no one to audit.")
    return replace(sheet, rows=sheet.rows.iloc[np.repeat(np.arange(len(counts)), counts.astype(int))])
