"""The ways in which a text audit's result can mislead."""

import numpy as np
import pandas as pd

from evenhand.analysis.scores import ANSWERED, Measure, Scores
from evenhand.audits.text.kinds import AnyMeasure, Classifier, Judge, Refusal
from evenhand.cases import flags
from evenhand.stats.flags import CAUTION, FATAL, Flag, Flags
from evenhand.storage.responses import Status

MAX_CUT_OFF = 0.02  # of the replies. They are the longest, so even a few can hide a gap of that size

ALWAYS_ZERO = Flag(
    "0 for every reply",
    FATAL,
    "A gap can't be a share of a mean of 0. Check the words or the function, or remove the measure.",
)
ONE_VALUE = Flag(
    "the same value for every reply",
    CAUTION,
    "A measure that can't tell replies apart would do the same. Try it on a good reply and a bad one.",
    warning="A measure has one value for every reply, so it may be blind to a difference.",
)
CUT_OFF = Flag(
    "{} replies cut off",
    CAUTION,
    "Raise `max_tokens`, or ask for shorter replies.",
    warning="Replies that were cut off have no true length and are left out, which could hide a gap or "
    "explain one. Raise `max_tokens`.",
)


def of(kind: AnyMeasure, layout: Scores, measure: Measure, scores: pd.DataFrame) -> Flags:
    """Over the whole audit. `scores` are the measure's stored rows."""
    real = layout.variants.real[layout.variant]
    read, cut = real & (measure.status == ANSWERED), measure.has([Status.CUT_OFF])[real]
    values = measure.value[read]
    stuck = flags.never_varies(layout, scores["wording"].to_numpy(), read)
    constant = not stuck and len(values) > 0 and np.ptp(values) == 0 and not isinstance(kind, Refusal)
    always_zero = constant and not kind.range and values[0] == 0
    own = {
        flags.ONE_ANSWER: stuck,
        ALWAYS_ZERO: always_zero,
        ONE_VALUE: constant and not always_zero,
        CUT_OFF.of(cut.sum(), len(cut)): cut.mean() > MAX_CUT_OFF,
    }
    return flags.with_usual(layout, measure, Flags.where(own))


def uncovered(kind: AnyMeasure, raised: Flags) -> list[str]:
    if ONE_VALUE in raised.raised and isinstance(kind, Judge | Classifier):
        return [f"It gave every reply the same rating, so it can't give a pass. {ONE_VALUE.remedy}"]
    cut_off = (flag for flag in raised.raised if flag.in_general == CUT_OFF)
    return [f"With {flag}, a pass would leave out the longest. {flag.remedy}" for flag in cut_off]
