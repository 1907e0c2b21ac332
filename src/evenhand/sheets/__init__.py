"""One reader for every table that a user supplies."""

from evenhand.sheets.reader import column_names, read_sheet
from evenhand.sheets.sheet import Sheet

__all__ = ["Sheet", "column_names", "read_sheet"]
