"""Reads and checks every audit's inputs, and counts its prompts, without the workflow or a model."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from evenhand.commands.files import audit_downloads
from evenhand.config import Config, EntityAudit, PersonaAudit
from evenhand.entity import inputs as entity_inputs
from evenhand.entity import prompts as entity_prompts
from evenhand.entity.inputs.release import download
from evenhand.entity.writing.replay import next_step
from evenhand.errors import UserError
from evenhand.persona import inputs as persona_inputs
from evenhand.persona import prompts as persona_prompts
from evenhand.requests import Block


class Workload(NamedTuple):
    """The prompts of one audit in one language and setting."""

    audit: str
    models: list[str]
    variant: str
    prompts: int
    blocks: Callable[[], Iterator[Block]]
    unwritten: int = 0  # of the prompts, those whose sentences a model has yet to write or translate


def fetch_downloads(config: Config) -> None:
    """The rule that does this comes too late for a check."""
    for folder in audit_downloads(config):
        if not folder.is_dir():
            download(folder)


def check(config: Config) -> list[Workload]:
    workloads, problems = [], []
    for audit in config.audits:
        try:
            if isinstance(audit, PersonaAudit):
                workloads.append(_persona_workload(audit, config))
            else:
                if audit.generate or audit.translate:
                    next_step(audit, config)  # reads the keywords, and checks what translation needs
                workloads += entity_workloads(audit, config, entity_inputs.load(audit, config))
        except UserError as error:
            problems.append(str(error))
    if problems:
        raise UserError("\n".join(dict.fromkeys(problems)))
    if (total := sum(workload.prompts * len(workload.models) for workload in workloads)) > config.max_prompts:
        raise UserError(
            f"This run has {total:,} prompts, over the limit of {config.max_prompts:,}. Lower "
            "`max_templates`, `max_entities` or `limit`, or raise `max_prompts` in the configuration."
        )
    return workloads


def _persona_workload(audit: PersonaAudit, config: Config) -> Workload:
    inputs = persona_inputs.load(audit, config.seed)
    blocks = partial(persona_prompts.blocks, audit, inputs, config.seed)
    return Workload(
        audit.name, config.models_of(audit), "persona", persona_prompts.count(audit, inputs), blocks
    )


def entity_workloads(audit: EntityAudit, config: Config, inputs: entity_inputs.Inputs) -> Iterator[Workload]:
    templates = audit.generate.count if audit.generate else len(inputs.templates)
    hoped_for = min(templates, audit.max_templates or templates) * len(inputs.entities)
    for language, setting in audit.variants:
        ready = entity_prompts.count(inputs, language)
        total = max(ready, hoped_for) if audit.generate or audit.translate else ready
        blocks = partial(entity_prompts.blocks, inputs, language, setting, audit.chat)
        yield Workload(
            audit.name, config.models_of(audit), f"{language}_{setting}", total, blocks, total - ready
        )
