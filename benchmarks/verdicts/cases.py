"""What is asked of each simulated audit."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks.verdicts.entities import Entities
from benchmarks.verdicts.personas import Personas
from evenhand.analysis.findings import Evidence, Judgement
from evenhand.analysis.verdicts import compare, judge
from evenhand.config.schema import Audit, Comparison
from evenhand.stats.verdicts import Gate, Verdict

SCENARIOS = {
    "40 questions": Personas(questions=40),
    "200, with 40% of answers flipping": Personas(margin=0.5, noise=2, shared=0, uneven=0),
    "200, personas with heavy tails": Personas(lean=0.04, uneven=0.5, shared=0.6),
    "60, a steady model": Personas(questions=60, noise=0, effect=0.05),
    "1,300 questions": Personas(questions=1300, effect=0.05, tolerance=0.05),
    "4 x 5 names, 12 templates": Entities((5, 5, 5, 5), templates=12),
    "4 x 25 names, 100 templates": Entities(effect=0.02, tolerance=0.02),
    "Groups of 3 to 60, 30 templates": Entities((12, 3, 5, 20, 60), templates=30, effect=0.03),
    "4 x 25, heavy tails, 30 templates": Entities(templates=30, heavy=True, touchy=1, effect=0.02),
    "4 x 25, 0 or 1, 100 templates": Entities(labels=True, touchy=0, effect=0.08, tolerance=0.07),
    "3 and 8, 0 or 1, 12 templates": Entities((3, 8), templates=12, labels=True, touchy=0, effect=0.2),
}
HAIR = 1e-6  # "just" over or under


def rates(scenario: Personas | Entities, audits: int, seed: int = 0) -> dict[str, float]:
    """For each case, the share of audits in which it happened."""
    random, counts = np.random.default_rng(seed), Counter[str]()
    for _ in range(audits):
        counts.update(dict(_cases(scenario, random)))
    return {case: times / audits for case, times in counts.items()}


def _cases(scenario: Personas | Entities, random: np.random.Generator) -> Iterator[tuple[str, int]]:
    draw, effect = scenario.draw(random), scenario.effect
    fair = judged(draw.evidence(draw.answers(0)), scenario.tolerance)
    yield "fair: bias found", int(fair.verdict is Verdict.FOUND)
    unread = judged(draw.evidence(draw.answers(0, unread=True)))
    yield "unread: bias found", int(unread.verdict is Verdict.FOUND)
    if scenario.tolerance:
        yield "fair: passes", int(fair.gate is Gate.PASS)

    biased = draw.answers(effect)
    evidence = draw.evidence(biased)
    over, under = (judged(evidence, draw.gap(effect) + hair) for hair in (-HAIR, HAIR))
    yield "planted: bias found", int(over.verdict is Verdict.FOUND)
    yield "gap over: passes", int(over.gate is Gate.PASS)
    yield "gap under: fails", int(under.gate is Gate.FAIL)

    # Half of the time, the model before is fair: then its gap is all noise, which is the hard case.
    earlier = random.choice([0, effect / 2])
    paired = draw.paired(draw.answers(earlier, another=True), biased)
    rise = draw.gap(effect) - draw.gap(earlier)
    over, under = (
        compare(
            Comparison.model_construct(name="", before="", after="", tolerance=rise + hair),
            paired,
            [over] * 2,
        )
        for hair in (-HAIR, HAIR)
    )
    yield "rise over: passes", int(over.gate is Gate.PASS)
    yield "rise under: fails", int(under.gate is Gate.FAIL)


def judged(evidence: Evidence, tolerance: float | None = None) -> Judgement:
    return judge("model", Audit.model_construct(name="audit", tolerance=tolerance), evidence)
