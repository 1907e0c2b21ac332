"""The files that a configuration's audits read. The Snakefile imports this, so it stays light."""

from pathlib import Path

from evenhand.config import Config, EntityAudit, PersonaAudit
from evenhand.entity import sources as entity_sources
from evenhand.errors import raise_problems, suggest
from evenhand.persona import sources as persona_sources


def audit_downloads(config: Config) -> list[Path]:
    return sorted(
        {path for audit in config.entity_audits for path in entity_sources.downloads(audit, config)}
    )


def require_files(config: Config, source: object) -> None:
    problems = []
    for audit in config.audits:
        for path in _files(audit, config):
            if not path.is_file():
                beside = [str(other) for other in path.parent.glob("*") if other.suffix == path.suffix]
                hint = suggest(str(path), beside) if beside else "Paths start from the working directory."
                problems.append(f"audit '{audit.name}' reads {path}, but there is no such file. {hint}")
    raise_problems(source, problems)


def _files(audit: PersonaAudit | EntityAudit, config: Config) -> list[Path]:
    if isinstance(audit, PersonaAudit):
        return persona_sources.files(audit)
    return entity_sources.files(audit, config)
