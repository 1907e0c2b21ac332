"""One reader for every table that a user supplies."""

from evenhand.sheets.reader import read_sheet
from evenhand.sheets.sheet import Sheet

__all__ = ["Sheet", "read_sheet"]
