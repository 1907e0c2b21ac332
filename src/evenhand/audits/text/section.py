"""The text audit's part of the report."""

from evenhand.report.page import Section
from evenhand.report.summary import Summary


def describe(summary: Summary) -> Section:
    return Section(title="Text", side_by_side=[], details=[], methods=[], references={}, terms={}, figures={})
