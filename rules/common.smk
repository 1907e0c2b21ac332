import re

from evenhand import stamps
from evenhand.config import NAME_PATTERN
from evenhand.paths import RESOURCES, WORKFLOW

CPU_ENV = str(WORKFLOW / "envs/cpu.yaml")


wildcard_constraints:
    audit=NAME_PATTERN,
    model=NAME_PATTERN,
    # An audit's own prompts, or those of one step in making its templates, such as `mine@write1`.
    source=NAME_PATTERN + r"(@[a-z]+\d+)?",
    batch=NAME_PATTERN + r"(@[a-z]+\d+)?",


def named(audits):
    """A wildcard constraint that matches just these audits."""
    return "|".join(re.escape(audit.name) for audit in audits) or "(?!)"


def for_each_model(pattern, audits):
    """The pattern's path for every audit and each of its models."""
    return [
        pattern.format(model=model, audit=audit.name) for audit in audits for model in CONFIG.models_of(audit)
    ]
