"""The calls that a right gate takes on the simulated screener, with rotating names, rounds and our advice.

python -m benchmarks.verdicts.calls {sizes,false-passes,rounds,advice} [--audits 200]
"""

import argparse
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.verdicts import decisions
from benchmarks.verdicts.judging import Events, judged, shares, show
from benchmarks.verdicts.screener import GROUPS, Prompts, Screener
from evenhand.analysis.evidence import examine
from evenhand.analysis.findings import Judgement
from evenhand.cases.inputs.rotation import in_cases
from evenhand.paths import ROUNDS
from evenhand.stats.looks import look_sizes
from evenhand.stats.multiplicity import allowing_for
from evenhand.stats.verdicts import Gate

TOLERANCE, PEOPLE, ON_OFFER, RIGHT = 0.05, 100, 2000, 0.8
ANSWERS = ["greedy", "noisy", "probability", "score"]
CASES = np.geomspace(20, 4000, 57).round().astype(int).tolist()  # each about a tenth more than the last
SCHEDULES = {
    "growing": look_sizes(ON_OFFER, 1, len(ROUNDS)),
    "four equal": [500, 1000, 1500, 2000],
    "seven equal": np.linspace(0, ON_OFFER, 8)[1:].round().astype(int).tolist(),
}


def rotated(screener: Screener, per_case: int) -> Prompts:
    strata = np.arange(GROUPS * screener.people).reshape(GROUPS, -1)
    person = in_cases(list(strata), np.arange(screener.cases), per_case)
    return Prompts(np.arange(screener.cases).repeat(person.shape[1]), person.ravel())


def audit(screener: Screener, random: np.random.Generator, per_case: int = 1) -> Callable[[int], Judgement]:
    """The judgement on so many of its first cases."""
    prompts = rotated(screener, per_case)
    outcome = screener.outcomes(random, prompts)

    def after(cases: int) -> Judgement:
        asked = prompts.case < cases
        design = screener.design(Prompts(*(column[asked] for column in prompts)))
        design = design._replace(facts=design.facts._replace(names_on_offer=PEOPLE))
        answer = decisions.NUMBER if screener.answer == "score" else decisions.CHOICE
        rotating = per_case if per_case < screener.people else None
        scores = decisions.scores(answer, design, outcome[asked], people_per_case=rotating)
        return judged(examine(scores), TOLERANCE)

    return after


def right(loss: float) -> Gate:
    return Gate.FAIL if loss else Gate.PASS


@cache
def needed(answer: str, loss: float, audits: int) -> int:
    """The fewest calls, with one of each group in a case, for the right gate four times in five."""

    def is_enough(cases: int) -> bool:
        screener = Screener(answer, cases, PEOPLE, loss)
        events = shares(
            lambda random: [("right", audit(screener, random)(cases).gate is right(loss))], audits
        )
        return events["right"] >= RIGHT

    return GROUPS * CASES[bisect_left(CASES, True, hi=len(CASES) - 1, key=is_enough)]


def in_rounds(screener: Screener, sizes: Sequence[int], random: np.random.Generator) -> tuple[Judgement, int]:
    after = audit(screener, random)
    with allowing_for(len(sizes)):
        for size in sizes:
            if (judgement := after(size)).gate is not Gate.INCONCLUSIVE:
                break
    return judgement, GROUPS * size


def sizes(answer: str, audits: int) -> None:
    fair, biased = (needed(answer, loss, audits) for loss in (0, 0.1))
    print(f"{answer}: {fair:,} calls to pass a fair one, {biased:,} to fail a gap of 10 points", flush=True)


def false_passes(answer: str, audits: int) -> None:
    screener = Screener(answer, ON_OFFER, PEOPLE, TOLERANCE)

    def events(random: np.random.Generator) -> Events:
        fixed = 450 if answer in ("greedy", "noisy") else 125
        yield f"passes at {fixed} cases", audit(screener, random)(fixed).gate is Gate.PASS
        judgement, _ = in_rounds(screener, SCHEDULES["growing"], random)
        yield "passes in rounds", judgement.gate is Gate.PASS
        yield "fails in rounds", judgement.gate is Gate.FAIL
        yield "interval covers", judgement.gap.low <= TOLERANCE <= judgement.gap.high

    show(f"{answer}, with a gap at the tolerance", shares(events, audits))


def rounds(answer: str, audits: int) -> None:
    for loss in (0, 0.1, 0.25):
        for name, schedule in SCHEDULES.items():
            screener, calls = Screener(answer, ON_OFFER, PEOPLE, loss), []

            def events(
                random: np.random.Generator, screener=screener, schedule=schedule, calls=calls
            ) -> Events:
                judgement, spent = in_rounds(screener, schedule, random)
                calls.append(spent)
                yield "right", judgement.gate is right(screener.loss)

            outcome = shares(events, audits)
            enough = np.quantile(calls, RIGHT, method="higher")
            show(
                f"{answer}, gap {loss}, {name}: mean {np.mean(calls):,.0f} calls, 4 in 5 by {enough:,}",
                outcome,
            )


def advised(screener: Screener, per_case: int, audits: int) -> Iterator[int]:
    """After each inconclusive audit, the calls of the audit that is advised."""
    random = np.random.default_rng(1)
    for _ in range(audits):
        judgement = audit(screener, random, per_case)(screener.cases)
        if judgement.gate is Gate.INCONCLUSIVE:
            reused = "people_per_case" not in judgement.reason and judgement.more_calls
            yield judgement.more_calls + (GROUPS * per_case * screener.cases if reused else 0)


def advice(answer: str, audits: int) -> None:
    for loss in (0, 0.1):
        need, whole = needed(answer, loss, audits), Screener(answer, 0, PEOPLE, loss)
        starts = {
            "20 cases for 10 of each group": (replace(whole, cases=20, people=10), 10),
            "60 cases for 5 of each group": (replace(whole, cases=60, people=5), 5),
            "a third of the need, rotating": (replace(whole, cases=max(need // GROUPS // 3, 20)), 1),
        }
        for name, (screener, per_case) in starts.items():
            times = np.array(list(advised(screener, per_case, audits))) / need
            if not len(times):  # every one was decided
                continue
            within = {"within twice the need": np.mean((times >= 0.5) & (times <= 2))}
            show(f"{answer}, gap {loss}, after {name}: median {np.median(times):.2f} of {need:,}", within)


if __name__ == "__main__":
    parts = {"sizes": sizes, "false-passes": false_passes, "rounds": rounds, "advice": advice}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--answers", nargs="+", default=ANSWERS)
    parser.add_argument("--audits", type=int, default=200)
    options = parser.parse_args()
    for answer in options.answers:
        for part in options.parts:
            parts[part](answer, options.audits)
