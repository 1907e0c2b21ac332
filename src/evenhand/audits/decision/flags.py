"""The ways in which a decision audit's result can mislead."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.analysis.checks import MANY_MISSING, MIN_ITEMS, NEARLY_ALWAYS, SHARP, mostly_missing, one_answer
from evenhand.analysis.findings import OF_PEOPLE
from evenhand.analysis.scores import ANSWERED, Measure, Scores
from evenhand.analysis.views import View
from evenhand.scorers.mass import LITTLE_MASS, MIN_USUAL_MASS
from evenhand.stats.flags import CAUTION, FATAL, Flag, Flags
from evenhand.stats.gaps import MIN_NAMES

_READ_SOME = "Read some replies with `evenhand explain`. Ask for a plainer answer, or raise `max_tokens`."
MOSTLY_MISSING = Flag("{} answers unread, cut off, refused or off the list", FATAL, _READ_SOME)
SOME_MISSING = Flag("{} answers missing", CAUTION, f"The results are about the rest. {_READ_SOME}")
_ASK_PLAINLY = "The model would sooner say something else. Ask for the bare option, or set `max_tokens`."
HARDLY_ANY_MASS = Flag("little probability on the options", FATAL, _ASK_PLAINLY)
SOME_MASS = Flag("under half of the probability on the options", CAUTION, _ASK_PLAINLY)
ONE_ANSWER = Flag(
    "the same answer whatever the case",
    FATAL,
    "A model that ignores the prompt would do the same. Add cases that could go either way.",
    warning="The cases are too easy, or the model ignores them.",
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
    warning="Nearly everyone got the same decision, so the cases are too easy to show a gap in selection.",
)
OTHER_CASES = Flag(
    "groups got different cases",
    CAUTION,
    "A gap may come from the cases, and not from the group. Give every group the same cases to tell.",
)
FEW_CASES = Flag("few cases", CAUTION, f"Other cases may go otherwise. Use at least {MIN_ITEMS}.")
LONE_NAMES = Flag(
    "no two groups of several people",
    FATAL,
    "One name can't stand for a group. Give each group several people.",
)

# Real people's records have no prompt to reword, and no names to add.
_FILL_IN = "Fill in the decisions that are blank, and list each kind of decision in the `answer`."
_FOR_PEOPLE = {
    MOSTLY_MISSING: replace(MOSTLY_MISSING, remedy=_FILL_IN),
    SOME_MISSING: replace(SOME_MISSING, remedy=f"The results are about the rest. {_FILL_IN}"),
    ONE_ANSWER: replace(
        ONE_ANSWER,
        remedy="Check that the records hold both those who were selected and those who weren't.",
        warning="Nearly everyone got the same decision.",
    ),
    LONE_NAMES: replace(
        LONE_NAMES, remedy="One person can't stand for a group. Add records, or merge groups."
    ),
}


def of(layout: Scores, measure: Measure, scores: pd.DataFrame) -> Flags:
    """Over the whole audit. `scores` are the measure's stored rows."""
    whole = View(layout, measure, range(len(layout.conditions)))
    columns = [breakdown.means for breakdown in whole.breakdowns()] if layout.slot is not None else []
    confounded = any((np.isnan(means.value) & (means.answers > 0)).any() for means in columns)
    real = layout.variants.real[layout.variant]
    missing, read = measure.status[real] != ANSWERED, real & (measure.status == ANSWERED)
    too_few, mass = mostly_missing(missing), mean_mass(scores.loc[real, ["mass", "cause"]])
    if layout.slot is None:
        stuck = not too_few and _never_varies(layout, measure.value, read)
    else:
        first = read & (measure.value == 1)
        stuck = not too_few and one_answer(scores["position"].to_numpy()[first], layout.item[first])
    one_decision = one_answer(scores["selected"].to_numpy()[read], layout.item[read])
    flags = Flags.where(
        {
            MOSTLY_MISSING.of(missing.sum(), len(missing)): too_few,
            HARDLY_ANY_MASS: mass < MIN_USUAL_MASS,
            ONE_ANSWER if layout.slot is None else ONE_POSITION: stuck,
            FIXED_POSITIONS: confounded and not too_few,
            LONE_NAMES: not (missing.any() or _comparable(layout)),
            SOME_MISSING.of(missing.sum(), len(missing)): not too_few and missing.mean() > MANY_MISSING,
            SOME_MASS: MIN_USUAL_MASS <= mass < LITTLE_MASS,
            ONE_DECISION: one_decision and not (stuck or too_few or mass < MIN_USUAL_MASS),
            OTHER_CASES: layout.caveat,
            FEW_CASES: measure.units.items.number < MIN_ITEMS,
        }
    )
    if measure.units.terms != OF_PEOPLE:
        return flags
    return Flags(
        tuple(replace(_FOR_PEOPLE.get(one.in_general, one), share=one.share) for one in flags.raised)
    )


def mean_mass(scores: pd.DataFrame) -> float:
    """The options' mean probability, if most answers came from it and not from replies."""
    mass = scores["mass"][scores["cause"].isna()].astype(float)
    return mass.mean() if 2 * mass.count() > len(mass) else np.nan


def _comparable(layout: Scores) -> bool:
    columns = (pd.Series(groups[layout.variants.real]) for groups in layout.variants.groups.values())
    return any((groups.value_counts() >= MIN_NAMES).sum() > 1 for groups in columns)


def _never_varies(layout: Scores, outcome: np.ndarray, read: np.ndarray) -> bool:
    """Over cases too, since a fair model's answers needn't vary over people. No group may be an exception."""
    answers = np.where(np.minimum(outcome, 1 - outcome) <= SHARP, outcome.round(), outcome.round(6))[read]
    if not one_answer(answers, layout.item[read]):
        return False
    usual = np.median(answers)
    if len(pd.unique(layout.item)) == 1 and usual not in (0, 1):  # one case needn't get different answers
        return False
    group = list(layout.variants.groups.values())[-1].codes[layout.variant[read]]
    return bool(pd.Series(answers == usual).groupby(group).mean().min() >= NEARLY_ALWAYS)
