"""Runs generation and translation against the responses so far, up to the first step that has none.

Nothing is kept between steps but their responses: each step's requests follow from the earlier answers.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from evenhand.config import Config, EntityAudit
from evenhand.entity.inputs import Inputs, load
from evenhand.entity.inputs.left_out import LeftOut, as_frame
from evenhand.entity.inputs.loading import require_templates
from evenhand.entity.inputs.templates import template_frame
from evenhand.entity.writing.generation import generate
from evenhand.entity.writing.replies import Ask
from evenhand.entity.writing.steps import steps
from evenhand.entity.writing.translation import translate
from evenhand.files import atomic_folder
from evenhand.requests import Block, Request, write_requests
from evenhand.responses import read_responses

FILE = "templates.parquet"


class _Unanswered(Exception):
    def __init__(self, step: str, requests: Sequence[Request]) -> None:
        self.step, self.requests = step, requests


def complete(audit: EntityAudit, config: Config, ask: Ask) -> Inputs:
    """An audit's inputs, with the sentences that models write or translate."""
    inputs = load(audit, config)
    templates = inputs.templates
    left_out: list[LeftOut] = []
    if audit.generate:
        written, left_out = generate(inputs.task, audit, config, ask)
        templates = template_frame(written, audit, config.seed)
    if audit.translate:
        templates, untranslated = translate(templates, inputs.task, audit, config.seed, ask)
        left_out += untranslated
    account = pd.concat([inputs.left_out, as_frame(left_out)], ignore_index=True)
    inputs = replace(inputs, templates=templates, left_out=account)
    require_templates(inputs, audit)
    return inputs


def recorded(audit: EntityAudit, responses: Sequence[str | Path]) -> Ask:
    """Answers from the response folders of an audit's first steps."""
    folders = dict(zip(steps(audit), map(Path, responses), strict=False))

    def ask(step: str, requests: Sequence[Request]) -> pa.Table:
        if step not in folders:
            raise _Unanswered(step, requests)
        return read_responses(folders[step] / FILE)

    return ask


def next_step(
    audit: EntityAudit, config: Config, responses: Sequence[str | Path] = ()
) -> dict[str, Sequence[Request]]:
    """The requests that follow these responses, by the name of their step. Empty if there are none."""
    try:
        complete(audit, config, recorded(audit, responses))
    except _Unanswered as pending:
        return {pending.step: pending.requests}
    return {}


def write_step(
    audit: EntityAudit, config: Config, step: str, responses: Sequence[str | Path], folder: Path
) -> None:
    """Write a step's requests, given the responses to those before: none, if it has nothing to ask."""
    requests = next_step(audit, config, responses).get(step, ())
    with atomic_folder(folder) as draft:
        write_requests([Block([request], {}) for request in requests], draft / FILE)
