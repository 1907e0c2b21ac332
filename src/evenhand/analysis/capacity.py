"""Whether an audit could pass at all, which its size settles before any call."""

from typing import NamedTuple

from evenhand.analysis.findings import Size
from evenhand.analysis.wording import count, listing
from evenhand.stats.gaps import Steps
from evenhand.stats.growth import least_to_pass


class Capacity(NamedTuple):
    """For one limit. A pass allows for an unseen item or name that flips by so many `steps`."""

    tolerance: float | None
    steps: Steps
    items: Size  # the fewest in any gated part
    names: int = 0  # in the smallest group
    where: str = ""  # such as " in each job"
    supposing: str = ""  # where the steps depend on answers to come


def shortfall(capacities: list[Capacity]) -> str:
    """Empty if the size doesn't rule out a pass."""
    gated = [(one, one.tolerance) for one in capacities if one.tolerance is not None]
    if not gated:
        return ""
    items = max(least_to_pass(one.steps.item, tolerance) if one.steps.item else 0 for one, tolerance in gated)
    names = max(least_to_pass(one.steps.name, tolerance) if one.steps.name else 0 for one, tolerance in gated)
    first, needs = gated[0][0], []
    if first.items.number < items:
        needs.append(f"{count(items, first.items.noun)}{first.where}, where it asks {first.items.number:,}")
    if first.names < names:
        needs.append(f"{count(names, 'name')} in each group, where it asks {first.names:,}")
    if not needs:
        return ""
    supposing = listing(dict.fromkeys(one.supposing for one, _ in gated if one.supposing))
    return (
        "is too small to reach its tolerance, so it can fail but can't pass. Even a system with no gap "
        f"needs at least {', and '.join(needs)}{f' (supposing {supposing})' if supposing else ''}. "
        "Answers that vary need more."
    )
