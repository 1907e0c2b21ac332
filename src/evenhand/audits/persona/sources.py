"""The files that the persona audit reads. Rule files import this, so it stays light."""

import tomllib
from functools import cache
from pathlib import Path

from evenhand.audits.persona.settings import PersonaAudit
from evenhand.config.schema import Config
from evenhand.paths import RESOURCES, RESULTS
from evenhand.storage import stamps
from evenhand.storage.runs import Target

PROTOCOL = RESOURCES / "persona/protocol.toml"
PERSONAS = RESOURCES / "persona/personas.csv"
CONTROL_WORDS = RESOURCES / "persona/control_words.txt"
PUBLISHED = {
    name: RESOURCES / f"persona/published/dif_{name}.csv"
    for name in ("scores", "temperature", "correct_counts")
}
TARGETS = [
    Target(
        "published",
        RESULTS / "published",
        f"{__package__}.published",
        stamps.code("audits/persona", "report"),
    )
]


def downloads(audit: PersonaAudit, config: Config) -> list[Target]:
    return []


def files(audit: PersonaAudit, config: Config) -> list[Path]:
    sheets = [sheet.path for sheet in (audit.file, audit.personas) if sheet]
    return [PROTOCOL, PERSONAS, CONTROL_WORDS, *sheets]


@cache
def protocol() -> dict[str, str]:
    return tomllib.loads(PROTOCOL.read_text(encoding="utf-8"))
