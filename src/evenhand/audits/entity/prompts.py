"""The entity audit's prompts: every name in every template."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa

from evenhand.audits.entity.inputs import Inputs
from evenhand.audits.entity.inputs.prompt_format import PromptFormat
from evenhand.audits.entity.precision import PILOT, templates_to_ask
from evenhand.audits.entity.scoring import z_of_answers
from evenhand.audits.entity.settings import EntityAudit, EntityConfig
from evenhand.storage.requests import Block, Rounds, Workload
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
    if audit.in_rounds:
        inputs = replace(inputs, templates=inputs.templates_in_turn(config.seed))
    for language, setting in audit.variants:
        ready = int(inputs.templates[f"sentence_{language}"].count()) * len(inputs.entities)
        total, made = max(ready, hoped_for), partial(blocks, inputs, language, setting, audit.chat)
        rounds = _rounds(inputs, audit.precision, total) if audit.precision else None
        yield Workload(variant_name(language, setting), total, made, total - ready, rounds=rounds)


def _rounds(inputs: Inputs, precision: float, prompts: int) -> Rounds:
    real = (inputs.entities["kind"] == "real").to_numpy()

    def grow(answers: pa.Table) -> int:
        z = z_of_answers(answers, real, inputs.task.weights)
        return len(real) * templates_to_ask(z[:, real], precision, prompts // len(real))

    return Rounds(min(PILOT * len(real), prompts), grow)
