"""The text tables for users, which are the summary's own."""

from evenhand.report.summary import Summary
from evenhand.report.tables import Table


def collect(summary: Summary) -> dict[str, Table]:
    return {name: Table(frame) for name, frame in summary.tables().items()}
