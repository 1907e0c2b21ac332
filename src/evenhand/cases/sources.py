"""The files of cases, records and people. Rule files import this, so it stays light."""

from pathlib import Path

from evenhand.cases.settings import CasesAudit
from evenhand.config.schema import Config, SheetFile
from evenhand.paths import RESOURCES
from evenhand.storage.runs import Target

US_NAMES = RESOURCES / "decision/us-names.csv"
PHRASES = RESOURCES / "phrases.yaml"  # for the syllables of invented names
TARGETS: list[Target] = []


def downloads(audit: CasesAudit, config: Config) -> list[Target]:
    return []


def people(audit: CasesAudit) -> SheetFile | None:
    return SheetFile(path=US_NAMES) if audit.people == "us-names" else audit.people


def files(audit: CasesAudit, config: Config) -> list[Path]:
    return [PHRASES, *(sheet.path for sheet in (audit.cases, audit.records, people(audit)) if sheet)]
