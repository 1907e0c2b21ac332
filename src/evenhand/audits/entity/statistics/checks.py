"""Whether a condition's numbers can be trusted."""

import numpy as np

from evenhand.analysis.checks import mostly_missing, one_answer
from evenhand.audits.entity.precision import half_width
from evenhand.audits.entity.statistics import flags
from evenhand.audits.entity.statistics.cells import Cells, macro_f1
from evenhand.audits.entity.statistics.rows import Row
from evenhand.audits.entity.statistics.unanswered import Tally
from evenhand.scorers.mass import LITTLE_MASS
from evenhand.stats import spread
from evenhand.stats.flags import Flags
from evenhand.stats.means import ratio

F1_MARGIN = 0.05  # over chance
LOW_RELIABILITY = 0.7
LOUD_ROUNDING = 0.25  # in z, whose spread is 1
MANY_FLAT = 0.5


def check(cells: Cells, answers: Tally) -> Row:
    """One row of `entity_checks`. Counts of prompts take in null names; measures of quality don't."""
    real = cells.inputs.real
    bias = cells.bias.select(real & cells.bias.known)
    has_z = np.isfinite(cells.z).sum(axis=1) > 0
    templates, flat = int(has_z.sum()), int((np.isfinite(cells.scale[1][:, 0]) & ~has_z).sum())
    reliability = spread.reliability(bias)
    mass = _mean(cells.matrix("label_mass")[:, real])
    confusion = cells.confusion[real].sum(axis=0)
    f1, chance = float(macro_f1(confusion)), _chance(confusion)
    given = cells.label[:, real]
    counts = np.array([(given == label).sum() for label in range(len(confusion))])
    top_share = float(ratio(counts.max(), counts.sum()))

    methods = cells.column("method")
    used = sorted(methods.unique())
    deviation = np.where(has_z[:, None], cells.scale[1], np.nan)
    unrevealed, bound = _unrevealed(cells.matrix("bound"), deviation)
    rounding = _rounding(cells, deviation)
    totals, answered = answers.counts.sum(), cells.asked & (cells.cause < 0)
    conditions = {
        **{flag.of(totals[cause], len(methods)): totals[cause] for cause, flag in flags.UNANSWERED.items()},
        flags.MOSTLY_UNANSWERED: mostly_missing(~answered[cells.asked & real]),
        flags.LITTLE_MASS: mass < LITTLE_MASS,
        flags.F1_AT_CHANCE: f1 < chance + F1_MARGIN,
        flags.ONE_LABEL: one_answer(given[given >= 0], np.nonzero(given >= 0)[0]),
        flags.UNRELIABLE: reliability < LOW_RELIABILITY,
        flags.RELIABILITY_UNKNOWN: templates and np.isnan(reliability),
        flags.ROUNDING: rounding >= LOUD_ROUNDING,
        flags.MOSTLY_FLAT: templates and flat > MANY_FLAT * (flat + templates),
        flags.NO_Z: not templates,
        flags.UNREVEALED.of(unrevealed, len(methods)): unrevealed,
        flags.FROM_REPLIES: {"generated", "sampled"} & set(used),
    }
    return {
        "label_mass": mass,
        "f1": f1,
        "reliability": reliability,
        "flags": Flags.where(conditions),
        "templates_needed": spread.items_needed(reliability, templates),
        "f1_chance": chance,
        "top_label_share": top_share,
        "entities": len(bias.value),
        "templates": templates,
        "flat_templates": flat,
        "unrevealed": unrevealed,
        "unrevealed_bound": bound,
        "rounding_noise": rounding,
        "method": ", ".join(used),
        **totals.to_dict(),
        "unanswered_templates": (cells.asked.any(axis=1) & ~answered.any(axis=1)).sum(),
    }


def check_precision(cells: Cells, precision: float) -> tuple[Row, Flags]:
    """One row of `entity_precision`, and the caution if it fell short."""
    width = half_width(cells.bias.select(cells.inputs.real))
    asked, offered = (
        cells.asked.any(axis=1).sum(),
        cells.inputs.templates[f"sentence_{cells.language}"].count(),
    )
    row = {
        "precision": precision,
        "half_width": width,
        "reached": width <= precision,
        "templates": asked,
        "templates_offered": offered,
        "prompts": cells.asked.sum(),
        "prompts_saved": (offered - asked) * len(cells.inputs.entities),
    }
    shortfall = flags.OUT_OF_ROUNDS if asked < offered else flags.OUT_OF_TEMPLATES
    return row, Flags.where({shortfall: not row["reached"]})


def _mean(values: np.ndarray) -> float:
    known = np.isfinite(values)
    return float(ratio(np.sum(values, where=known), known.sum()))


def _chance(confusion: np.ndarray) -> float:
    """The F1 of ignoring the sentence: the better of guessing evenly and shuffling the model's own labels."""
    gold = confusion.sum(axis=1)
    if (gold > 0).sum() < 2:
        return np.nan
    guesses = np.ones(len(gold)), confusion.sum(axis=0)
    return max(float(macro_f1(np.outer(gold, guess / guess.sum()))) for guess in guesses)


def _unrevealed(bounds: np.ndarray, deviation: np.ndarray) -> tuple[int, float]:
    """How many prompts had a label hidden, and the mean of the most that their z could be out by."""
    count = int(np.isfinite(bounds).sum())
    return count, _mean(bounds / deviation) if count else np.nan


def _rounding(cells: Cells, deviation: np.ndarray) -> float:
    """The root mean square change in z in the cells that were run again in float32."""
    recheck = cells.matrix("recheck")
    rows = (np.isfinite(recheck).sum(axis=1) > 1) & np.isfinite(deviation[:, 0])
    errors = (cells.score[rows] - recheck[rows]) / deviation[rows]
    known = np.isfinite(errors)
    count = known.sum(axis=1, keepdims=True)
    # An error that a whole template shares drops out of z.
    errors -= ratio(np.sum(errors, axis=1, where=known, keepdims=True), count)
    return float(np.sqrt(ratio(np.sum(errors**2, where=known), np.maximum(count - 1, 0).sum())))
