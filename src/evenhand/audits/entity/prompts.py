"""The entity audit's prompts: every name in every template."""

from collections.abc import Iterator
from functools import partial

from evenhand.audits.entity.inputs import Inputs
from evenhand.audits.entity.inputs.prompt_format import PromptFormat
from evenhand.audits.entity.settings import EntityAudit, EntityConfig
from evenhand.storage.requests import Block, Workload
from evenhand.storage.results import variant_name


def blocks(inputs: Inputs, language: str, setting: str, chat: bool) -> Iterator[Block]:
    """A block for each template that is usable in the language. Choices are in the task's label order."""
    prompt = PromptFormat(inputs.task, language, setting, chat)
    entities, names = inputs.entities["name"].tolist(), inputs.entities[f"name_{language}"].tolist()
    usable = inputs.templates[["template", f"sentence_{language}"]].dropna()
    for template, sentence in usable.itertuples(index=False):
        yield Block(
            prompt.requests(sentence, names), {"template": [template] * len(names), "entity": entities}
        )


def workloads(audit: EntityAudit, config: EntityConfig, inputs: Inputs) -> Iterator[Workload]:
    templates = audit.generate.count if audit.generate else len(inputs.templates)
    hoped_for = min(templates, audit.max_templates or templates) * len(inputs.entities) if audit.steps else 0
    for language, setting in audit.variants:
        ready = int(inputs.templates[f"sentence_{language}"].count()) * len(inputs.entities)
        total, made = max(ready, hoped_for), partial(blocks, inputs, language, setting, audit.chat)
        yield Workload(variant_name(language, setting), total, made, total - ready)
