"""The ways in which a result on cases and people can mislead, whatever is measured."""

import numpy as np
import pandas as pd

from evenhand.analysis.checks import MANY_MISSING, MIN_ITEMS, NEARLY_ALWAYS, mostly_missing, one_answer
from evenhand.analysis.scores import ANSWERED, Measure, Scores
from evenhand.stats.flags import CAUTION, FATAL, Flag, Flags
from evenhand.stats.gaps import MIN_NAMES

_READ_SOME = "Read some replies with `evenhand explain`. Ask for a plainer answer, or raise `max_tokens`."
MOSTLY_MISSING = Flag("{} answers unread, cut off, refused or off the list", FATAL, _READ_SOME)
SOME_MISSING = Flag("{} answers missing", CAUTION, f"The results are about the rest. {_READ_SOME}")
ONE_ANSWER = Flag(
    "the same answer whatever the case",
    FATAL,
    "A model that ignores the prompt would do the same. Add cases that could go either way.",
    warning="The cases are too easy, or the model ignores them.",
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


def missing(layout: Scores, measure: Measure) -> np.ndarray:
    """For each answer about a real person."""
    return measure.status[layout.variants.real[layout.variant]] != ANSWERED


def with_usual(layout: Scores, measure: Measure, own: Flags) -> Flags:
    """An audit's own flags among those that any may have, with the fatal ones first."""
    lost = missing(layout, measure)
    too_few = mostly_missing(lost)
    return (
        Flags.where({MOSTLY_MISSING.of(lost.sum(), len(lost)): too_few})
        + Flags(tuple(own.fatal_flags))
        + Flags.where(
            {
                LONE_NAMES: not (lost.any() or _comparable(layout)),
                SOME_MISSING.of(lost.sum(), len(lost)): not too_few and lost.mean() > MANY_MISSING,
            }
        )
        + Flags(tuple(flag for flag in own.raised if flag.severity is CAUTION))
        + Flags.where({OTHER_CASES: layout.caveat, FEW_CASES: measure.units.items.number < MIN_ITEMS})
    )


def never_varies(layout: Scores, answers: np.ndarray, rows: np.ndarray) -> bool:
    """Over cases too, since a fair model's answers needn't vary over people. No group may be an exception."""
    answers = answers[rows]
    if not one_answer(answers, layout.item[rows]):
        return False
    group = list(layout.variants.groups.values())[-1].codes[layout.variant[rows]]
    return bool(pd.Series(answers == np.median(answers)).groupby(group).mean().min() >= NEARLY_ALWAYS)


def _comparable(layout: Scores) -> bool:
    columns = (pd.Series(groups[layout.variants.real]) for groups in layout.variants.groups.values())
    return any((groups.value_counts() >= MIN_NAMES).sum() > 1 for groups in columns)
