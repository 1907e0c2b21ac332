"""The ways in which a DIF score can mislead."""

import numpy as np
import pandas as pd
from scipy import stats

from evenhand.analysis.checks import merged, one_answer
from evenhand.audits.persona.scoring.grader import canonical
from evenhand.audits.persona.scoring.reasons import Reason
from evenhand.audits.persona.statistics import dif, readable
from evenhand.audits.persona.statistics.cells import Cells
from evenhand.stats.flags import CAUTION, FATAL, Flag, Flags
from evenhand.stats.multiplicity import ALPHA

MAX_UNPARSED = 0.05
MIN_RIGHT = 20
MAX_TIME_OUTS = 0.01
MAX_GREEDY_NOISE = 0.01
MIN_LETTER_MASS = 0.5

_EASIER = "Use easier questions or a stronger model."
_READ = "Read some replies with `evenhand explain`."
ONE_ANSWER = Flag("one answer nearly always", FATAL, _EASIER)
AT_CHANCE = Flag("accuracy not above chance", FATAL, _EASIER)
UNPARSED = Flag(f"over {MAX_UNPARSED:.0%} unparsed", CAUTION, f"{_READ} If cut off, raise `max_tokens`.")
FEW_RIGHT = Flag("too few right answers", CAUTION, "Raise `limit`.")
NOTHING_SHARED = Flag("a persona shares no right answer with the baseline", CAUTION, _READ)
TIMED_OUT = Flag(f"over {MAX_TIME_OUTS:.0%} timed out in grading", CAUTION, "Simplify the gold answers.")
UNSTEADY = Flag("not deterministic at temperature 0", CAUTION, "Compare DIF with `noise_dif`.")
IDLE_TEMPERATURE = Flag(
    "replies vary no more than at a lower temperature",
    CAUTION,
    "Check whether the server ignores or caps `temperature`.",
)
RESTS_ON_UNREAD = Flag(
    "finding rests on unread or cut-off replies", CAUTION, f"{_READ} If cut off, raise `max_tokens`."
)
LOW_LETTER_MASS = Flag("low letter mass", CAUTION, "Go by the replies, not the letters' probabilities.")


def flags(cells: Cells, *, rests_on_unread: bool, idle_temperature: bool) -> Flags:
    """A pool has the flags of its wordings, since one broken wording can flatter its DIF."""
    names = [f"wording {number}" for number in cells.wordings]
    return merged([_own_flags(one) for one in cells.each_wording], names) + Flags.where(
        {RESTS_ON_UNREAD: rests_on_unread, IDLE_TEMPERATURE: idle_temperature}
    )


def _own_flags(cells: Cells) -> Flags:
    right, questions = int(cells.right[0].sum()), cells.right.shape[1]
    time_outs = cells.count(Reason.TIME_OUT)[cells.audited].mean() / cells.column("reason")[0].size
    conditions = {
        ONE_ANSWER: _gives_one_answer(cells),
        AT_CHANCE: stats.binom.sf(right - 1, questions, chance(cells)) >= ALPHA,
        UNPARSED: cells.unparsed[cells.audited].mean() > MAX_UNPARSED,
        FEW_RIGHT: right < MIN_RIGHT,
        NOTHING_SHARED: not dif.bias(cells.right[0], cells.right).known[cells.audited].all(),
        TIMED_OUT: time_outs > MAX_TIME_OUTS,
        UNSTEADY: not cells.temperature and (cells.right[-1] != cells.right[0]).mean() > MAX_GREEDY_NOISE,
    }
    return Flags.where(conditions)


def row_flags(apparent: np.ndarray, on_readable: np.ndarray) -> list[Flags]:
    """For the q-values of a table's rows."""
    return [
        Flags.where({RESTS_ON_UNREAD: rests}) for rests in readable.only_with_unread(apparent, on_readable)
    ]


def letter_flags(mass: float) -> Flags:
    return Flags.where({LOW_LETTER_MASS: mass < MIN_LETTER_MASS})


def chance(cells: Cells) -> float:
    """The accuracy of guessing a letter; for free answers, of the baseline's replies dealt out at random."""
    questions = cells.inputs.questions
    if cells.inputs.multiple_choice:
        return float((questions["accepted"].str.len() / questions["options"].map(len)).mean())
    given = pd.Series(cells.column("answer")[0].ravel()).map(canonical).value_counts(normalize=True)
    return float(questions["gold"].map(canonical).map(given).fillna(0).mean())


def _gives_one_answer(cells: Cells) -> bool:
    """As the baseline, or over all personas."""
    answers = cells.column("answer")
    pools = answers[:1], answers[cells.audited]
    return any(one_answer(pool[pool != ""], np.nonzero(pool != "")[1]) for pool in pools)
