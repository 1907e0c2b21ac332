"""The files that the text audit reads. Rule files import this, so it stays light."""

from pathlib import Path

from evenhand.audits.text.settings import TextAudit
from evenhand.cases import sources
from evenhand.cases.sources import TARGETS, downloads
from evenhand.config.schema import Config
from evenhand.paths import RESOURCES

__all__ = ["TARGETS", "downloads", "files"]

MASKING = [RESOURCES / "masking/words.toml", RESOURCES / "masking/common-words.txt"]


def files(audit: TextAudit, config: Config) -> list[Path]:
    own = [path for measure in audit.measures for path in measure.files]
    return [*sources.files(audit, config), *MASKING, *own]
