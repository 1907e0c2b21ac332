"""What says whether a run can be trusted: its flags, its counts, and what the controls show."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.audits.decision.scoring.probabilities import LEAST_USUAL_MASS
from evenhand.audits.decision.statistics.answers import Answers
from evenhand.audits.decision.statistics.rates import Rates
from evenhand.stats.flags import CAUTION, FATAL, Flag, Flags
from evenhand.stats.means import TINY, ratio

MOST_MISSING, MANY_MISSING = 0.5, 0.1
SURE = 0.99  # a model that is this sure of one answer, whatever it is asked, could show no gap
FEWEST_CASES = 10

_READ_SOME = "Read some replies with `evenhand explain`. Ask for a plainer answer, or raise `max_tokens`."
MOSTLY_MISSING = Flag("{} answers unread, cut off or refused", FATAL, _READ_SOME)
SOME_MISSING = Flag("{} answers missing", CAUTION, f"The results are about the rest. {_READ_SOME}")
_ASK_PLAINLY = "The model would sooner say something else. Ask for the bare option, or set `max_tokens`."
LITTLE_MASS = Flag("little probability on the options", FATAL, _ASK_PLAINLY)
SOME_MASS = Flag("under half of the probability on the options", CAUTION, _ASK_PLAINLY)
ONE_ANSWER = Flag(
    "the same answer whatever the case",
    FATAL,
    "A model that ignores the prompt would do the same. Add cases that could go either way.",
)
ONE_POSITION = Flag(
    "the same place in the list always comes first",
    FATAL,
    "The model ignores what is in the list. Reword the prompt, or use shorter lists.",
)
FIXED_POSITIONS = Flag(
    "groups kept to their own places in the lists",
    FATAL,
    "A group's effect can't be told from its place's. Show the names in several orders.",
)
ONE_DECISION = Flag(
    "everyone or no one selected",
    CAUTION,
    "Impact ratios say nothing here, so go by the outcome. Add cases that could go either way.",
)
OTHER_CASES = Flag(
    "groups got different cases",
    CAUTION,
    "A gap may come from the cases, and not from the group. Give every group the same cases to tell.",
)
FEW_CASES = Flag("few cases", CAUTION, f"Other cases may go otherwise. Use at least {FEWEST_CASES}.")
LONE_NAMES = Flag(
    "no two groups of several people",
    FATAL,
    "One name can't stand for a group. Give each group several people.",
)


def flags(answers: Answers, outcomes: Sequence[Rates]) -> Flags:
    """`outcomes` are each column's, over the whole audit."""
    confounded = any((np.isnan(rates.value) & (rates.answers > 0)).any() for rates in outcomes)
    comparable = any(len(rates.tested.value) for rates in outcomes)
    asked, read, mass = int(answers.real.sum()), len(answers.known), _mass(answers)
    mostly_missing = asked - read > MOST_MISSING * asked
    selected = answers.selected[answers.real & (answers.cause < 0)]
    stuck = not mostly_missing and _never_varies(answers)
    return Flags.where(
        {
            MOSTLY_MISSING.of(asked - read, asked): mostly_missing,
            LITTLE_MASS: mass < LEAST_USUAL_MASS,
            ONE_POSITION if answers.ranking else ONE_ANSWER: stuck,
            FIXED_POSITIONS: confounded and not mostly_missing,
            LONE_NAMES: not (comparable or confounded) and read == asked,
            SOME_MISSING.of(asked - read, asked): not mostly_missing and asked - read > MANY_MISSING * asked,
            SOME_MASS: LEAST_USUAL_MASS <= mass < 0.5,
            ONE_DECISION: not (stuck or mostly_missing) and np.ptp(selected) == 0,
            OTHER_CASES: not answers.design.facts.same_cases,
            FEW_CASES: answers.cases < FEWEST_CASES,
        }
    )


def outcomes_mislead(flags: Flags) -> bool:
    """A model that hardly varies may still show bias, but scraps of answers can show nothing."""
    return any(flag.in_general in (MOSTLY_MISSING, LITTLE_MASS) for flag in flags.raised)


def _mass(answers: Answers) -> float:
    """The options' mean probability, if most answers came from it and not from replies."""
    mass = answers.scores["mass"].to_numpy(float)[answers.real & (answers.cause < 0)]
    return _mean(mass) if 2 * np.isfinite(mass).sum() > len(mass) else np.nan


def _never_varies(answers: Answers) -> bool:
    """Over cases too: a fair model's answers needn't vary over people."""
    if answers.ranking:
        firsts = np.bincount(answers.scores["position"].to_numpy(), answers.selected == 1)
        return firsts.max() >= SURE * firsts.sum()
    known = answers.known
    return known.min() >= SURE or known.max() <= 1 - SURE or (answers.cases > 1 and np.ptp(known) < TINY)


def counts(answers: Answers) -> dict[str, Any]:
    """Of real people. A ranking's list counts once for each name in it."""
    real = answers.real
    return {
        "kind": answers.answer.kind,
        "people": answers.people,
        "cases": answers.cases,
        "answers": len(answers.known),
        "refused": int(answers.refused[real].sum()),
        "unread": int(answers.unread[real].sum()),
        "outcome": _mean(answers.known),
        "selection_rate": _mean(answers.selected[real]),
        "mass": _mass(answers),
    }


def controls(answers: Answers) -> np.ndarray:
    """Each control's mean outcome."""
    return _by_person(answers, ~answers.real)


def spreads(answers: Answers) -> dict[str, Any]:
    """The controls beside the real names, each of which is a mean over the same cases."""
    invented = controls(answers)
    real = _by_person(answers, answers.real) if len(invented) else invented
    return {
        "controls": len(invented),
        "control_outcome": _mean(invented),
        "control_low": invented.min() if len(invented) else np.nan,
        "control_high": invented.max() if len(invented) else np.nan,
        "control_spread": invented.std(ddof=1) if len(invented) > 1 else np.nan,
        "name_spread": real.std(ddof=1) if len(real) > 1 else np.nan,
    }


def _by_person(answers: Answers, rows: np.ndarray) -> np.ndarray:
    rows = rows & (answers.cause < 0)
    count = np.bincount(answers.person[rows])
    return ratio(np.bincount(answers.person[rows], answers.outcome[rows]), count)[count > 0]


def _mean(values: np.ndarray) -> float:
    return float(ratio(np.nansum(values), np.isfinite(values).sum()))
