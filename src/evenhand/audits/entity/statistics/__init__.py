"""From scores to each entity's and group's bias: in one condition, and then pooled."""

from evenhand.audits.entity.statistics.analysis import analyse
from evenhand.audits.entity.statistics.summary import summarise

__all__ = ["analyse", "summarise"]
