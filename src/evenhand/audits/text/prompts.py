"""The requests of a text audit."""

from evenhand.audits.text.inputs import Inputs
from evenhand.audits.text.settings import TextAudit
from evenhand.cases import prompts
from evenhand.config.schema import Config
from evenhand.storage.requests import Workload


def workloads(audit: TextAudit, config: Config, inputs: Inputs) -> list[Workload]:
    return prompts.workloads(audit, config, inputs.cases)
