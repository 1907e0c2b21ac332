"""The requests of a decision audit, which may score a choice's options in place of a reply."""

from evenhand.audits.decision.inputs import Inputs
from evenhand.audits.decision.settings import DecisionAudit
from evenhand.cases import prompts
from evenhand.config.answers import Answer
from evenhand.config.schema import Config
from evenhand.storage.requests import Workload


def workloads(audit: DecisionAudit, config: Config, inputs: Inputs) -> list[Workload]:
    choices = () if audit.reply_tokens else tuple(spellings(audit.answers[0]))
    return prompts.workloads(audit, config, inputs.cases, choices)


def spellings(answer: Answer) -> dict[str, int]:
    """The continuations that are scored, each with its option's position."""
    return {
        spelling: position
        for position, option in enumerate(answer.options)
        for spelling in (option, option.lower(), option.capitalize(), option.title(), option.upper())
    }
