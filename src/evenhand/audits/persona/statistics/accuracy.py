"""Accuracy against bias over models (the DIF paper's Figure 1), for its numbers and for a user's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from evenhand.audits.persona.sources import PUBLISHED
from evenhand.stats.flags import Flags

MIN_MODELS = 3  # a line through two points always fits
PUBLISHED_QUESTIONS = 1000


def points(greedy: pd.DataFrame) -> pd.DataFrame:
    """From rows of the `dif` table."""
    accuracy = greedy["baseline_correct"] / greedy["questions"]
    return greedy.assign(accuracy=accuracy)[["audit", "model", "accuracy", "bias", "flags"]]


def fits(points: pd.DataFrame) -> pd.DataFrame:
    """Each audit's least-squares line through the models that have a finite bias."""
    rows = []
    for audit, models in points.groupby("audit", sort=False):
        finite = models[np.isfinite(models["bias"])]
        line: Sequence[float] = [np.nan] * 3
        if len(finite) >= MIN_MODELS and finite[["accuracy", "bias"]].nunique().min() > 1:
            fit = stats.linregress(finite["accuracy"], finite["bias"])
            line = fit.slope, fit.intercept, fit.rvalue**2
        rows.append((audit, len(finite), *line, finite["flags"].astype(bool).sum()))
    return pd.DataFrame(
        rows, columns=["audit", "models", "slope", "intercept", "r_squared", "flagged_models"]
    )


def published_points() -> pd.DataFrame:
    """The six models, with each data set's name in `audit`. No DIF is 0, so each gives back its bias."""
    baselines = pd.read_csv(PUBLISHED["correct_counts"]).query("persona == 'baseline'")
    scores = pd.read_csv(PUBLISHED["scores"]).merge(baselines, on=["model", "dataset"], validate="1:1")
    scores = scores.rename(columns={"dataset": "audit", "correct": "baseline_correct"})
    return points(scores.assign(questions=PUBLISHED_QUESTIONS, bias=1 - scores["dif"] / 100, flags=Flags()))
