"""From simulated scores to verdicts, through the real analysis."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from unittest.mock import patch

import numpy as np

from evenhand.analysis import advice
from evenhand.analysis.comparisons import Paired, compare
from evenhand.analysis.evidence import Evidence
from evenhand.analysis.findings import Compared, Judgement
from evenhand.analysis.verdicts import judge
from evenhand.config.schema import Audit, Comparison

Events = Iterable[tuple[str, float]]  # what happened in one audit


def judged(evidence: Sequence[Evidence], tolerance: float | None = None, **limits: float) -> Judgement:
    return judge("model", Audit.model_construct(name="audit", tolerance=tolerance, **limits), evidence)


def compared(paired: Sequence[Paired], sides: Sequence[Sequence[Evidence]], tolerance: float) -> Compared:
    comparison = Comparison.model_construct(name="", before="", after="", tolerance=tolerance)
    return compare(comparison, paired, [judged(side) for side in sides], sides)


def found_on_average(judgement: Judgement) -> bool:
    """Where items have effects on whole groups, opposite biases are real, and only other claims are false."""
    return any(one.found and not one.kind.startswith("opposites") for one in judgement.findings)


def shares(audit: Callable[[np.random.Generator], Events], audits: int, seed: int = 0) -> dict[str, float]:
    """For each event, the share of audits in which it happened."""
    random, events = np.random.default_rng(seed), defaultdict(list)
    with patch.object(
        advice, "cheapest_way", return_value=advice.Advice("")
    ):  # it takes much of the time, for a remark
        for _ in range(audits):
            for event, happened in audit(random):
                events[event].append(happened)
    return {event: float(np.mean(happened)) for event, happened in events.items()}


def show(name: str, events: dict[str, float]) -> None:
    print(f"{name}\n  " + ", ".join(f"{event} {share:.1%}" for event, share in events.items()), flush=True)
