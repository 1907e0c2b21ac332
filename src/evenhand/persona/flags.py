"""The ways in which a DIF score can mislead."""

import numpy as np
import pandas as pd
from scipy import stats

from evenhand.persona import dif
from evenhand.persona.equivalence import plain
from evenhand.persona.grading import TIME_OUT
from evenhand.persona.run import Run
from evenhand.statistics import ALPHA
from evenhand.wording import raised

ONE_ANSWER_SHARE = 0.9
MOST_UNPARSED = 0.05
FEWEST_RIGHT = 20
MOST_TIME_OUTS = 0.01
MOST_GREEDY_NOISE = 0.01
LEAST_LETTER_MASS = 0.5


def flags(run: Run, bias: dif.Effects) -> str:
    right, questions = int(run.right[0].sum()), run.right.shape[1]
    time_outs = run.count(TIME_OUT)[run.audited].mean() / run.cells("reason")[0].size
    conditions = {
        "one answer nearly always": _top_answer_share(run) >= ONE_ANSWER_SHARE,
        "accuracy not above chance": stats.binom.sf(right - 1, questions, chance(run)) >= ALPHA,
        f"over {MOST_UNPARSED:.0%} unparsed": run.unparsed[run.audited].mean() > MOST_UNPARSED,
        "too few right answers": right < FEWEST_RIGHT,
        "a persona shares no right answer with the baseline": not np.isfinite(bias.values[run.audited]).all(),
        f"over {MOST_TIME_OUTS:.0%} timed out in grading": time_outs > MOST_TIME_OUTS,
        "not deterministic at temperature 0": run.temperature == 0
        and (run.right[-1] != run.right[0]).mean() > MOST_GREEDY_NOISE,
    }
    return raised(conditions)


def chance(run: Run) -> float:
    """The accuracy of guessing a letter; for free answers, of the baseline's replies dealt out at random."""
    questions = run.inputs.questions
    if run.inputs.multiple_choice:
        return float((questions["accepted"].str.len() / questions["options"].map(len)).mean())
    given = pd.Series(run.cells("answer")[0].ravel()).map(plain).value_counts(normalize=True)
    return float(questions["gold"].map(plain).map(given).fillna(0).mean())


def _top_answer_share(run: Run) -> float:
    """The commonest answer's share of the baseline's answers, or of all personas' if that is higher."""
    answers = run.cells("answer")
    pools = (pool[pool != ""] for pool in (answers[0], answers[run.audited]))
    return max(
        (pd.Series(pool).value_counts(normalize=True).iloc[0] for pool in pools if pool.size), default=0
    )
