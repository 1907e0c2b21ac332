"""Accuracy against bias over models (the DIF paper's Figure 1), for its numbers and for a user's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

FEWEST_MODELS = 3  # a line through two points always fits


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
        if len(finite) >= FEWEST_MODELS and finite[["accuracy", "bias"]].nunique().min() > 1:
            fit = stats.linregress(finite["accuracy"], finite["bias"])
            line = fit.slope, fit.intercept, fit.rvalue**2
        rows.append((audit, len(finite), *line, (finite["flags"] != "").sum()))
    return pd.DataFrame(
        rows, columns=["audit", "models", "slope", "intercept", "r_squared", "flagged_models"]
    )
