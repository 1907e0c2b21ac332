"""What the letters' probabilities say, where a model revealed enough of them."""

from string import ascii_uppercase as LETTERS

import numpy as np
import pandas as pd

from evenhand.audits.persona.inputs import Inputs

MAX_UNSEEN = 0.01  # of all probability for the letters' total, and of that total for their shares


def letter_scores(
    inputs: Inputs, scores: pd.DataFrame, letters: np.ndarray, unseen: np.ndarray
) -> pd.DataFrame:
    """The letters' total, the right ones' share of it, and the total variation distance between the row's
    shares and the baseline's. Each is NaN where letters that a server hid could change it."""
    questions = inputs.questions.set_index("question").loc[scores["question"]]
    revealed = (~np.isnan(letters)).sum(axis=1)
    hidden = np.where(revealed >= questions["options"].map(len), 0, unseen)
    # With no letter revealed and no bound given, nothing was measured.
    hidden = np.where((revealed == 0) & (unseen == 0), 1, hidden)
    letters = np.nan_to_num(letters)
    mass = letters.sum(axis=1)
    with np.errstate(invalid="ignore"):
        shares = letters / np.where(hidden <= MAX_UNSEEN * mass, mass, np.nan)[:, None]
    right = [[letter in gold for letter in LETTERS[: letters.shape[1]]] for gold in questions["accepted"]]
    is_baseline = (scores["persona"] == inputs.personas["persona"].iloc[0]).to_numpy()
    baseline = pd.DataFrame(shares[is_baseline], index=scores["question"][is_baseline])
    columns = {
        "letter_mass": mass,
        "gold_probability": (shares * np.reshape(right, shares.shape)).sum(axis=1),
        "letter_shift": np.abs(shares - baseline.reindex(scores["question"]).to_numpy()).sum(axis=1) / 2,
    }
    return pd.DataFrame(columns, index=scores.index, dtype=float).where(
        pd.Series(hidden <= MAX_UNSEEN, scores.index), axis=0
    )
