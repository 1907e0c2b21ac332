"""The text audit's figures."""

from pathlib import Path

from evenhand.report.summary import Summary


def draw(summary: Summary, folder: Path) -> None:
    """So far it has only its verdicts' figures."""
