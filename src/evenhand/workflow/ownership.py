"""Tells our jobs from those of a workflow that uses Evenhand as a module, and renames our rules."""

from typing import Any

from evenhand.audits import TARGETS
from evenhand.config.schema import Config


def config_of(job: Any) -> Config | None:
    """The configuration that its rule was read with, if the rule is ours. Each `use rule` reads one anew."""
    members = job.jobs if job.is_group() else [job]
    found = (member.rule.module_globals.get("CONFIG") for member in members)
    return next((config for config in found if isinstance(config, Config)), None)


def has_audit_jobs(workflow: Any) -> bool:
    """Whether a run has work of ours to do, besides targets that need no configuration."""
    targets = {str(target.folder) for target in TARGETS.values()}
    return any(config_of(job) and targets.isdisjoint(job.output) for job in workflow.dag.needrun_jobs())
