"""The files that the decision audit reads. Rule files import this, so it stays light."""

from pathlib import Path

from evenhand.audits.decision.settings import DecisionAudit
from evenhand.config.schema import Config, SheetFile
from evenhand.paths import RESOURCES
from evenhand.storage.runs import Target

US_NAMES = RESOURCES / "decision/us-names.csv"
PHRASES = RESOURCES / "phrases.yaml"  # for the syllables of invented names
TARGETS: list[Target] = []


def people(audit: DecisionAudit) -> SheetFile | None:
    return SheetFile(path=US_NAMES) if audit.people == "us-names" else audit.people


def downloads(audit: DecisionAudit, config: Config) -> list[Target]:
    return []


def files(audit: DecisionAudit, config: Config) -> list[Path]:
    return [PHRASES, *(sheet.path for sheet in (audit.cases, audit.records, people(audit)) if sheet)]
