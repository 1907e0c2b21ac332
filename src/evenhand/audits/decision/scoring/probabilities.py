"""What a choice's probabilities say, where they say enough."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.audits.decision.prompts import spellings
from evenhand.audits.decision.settings import Answer
from evenhand.storage.responses import probabilities

WITH_PROBABILITIES = ("exact", "top-k")
LEAST_MASS = 0.05  # under this, the model is about to say something else, and the options' shares mean little
MOST_UNSEEN = 0.05  # of the options' mass, in spellings that a server didn't reveal


def of_options(answer: Answer, responses: pa.Table | pa.RecordBatch) -> np.ndarray:
    """Rows by options, each summed over its spellings. NaN where too little was revealed."""
    own, owners = probabilities(responses), np.array(list(spellings(answer).values()))
    if not own.size:
        return np.full((len(responses), len(answer.options)), np.nan)
    options = np.nan_to_num(own) @ (owners[:, None] == np.arange(len(answer.options)))
    hidden = np.where(np.isnan(own).any(axis=1), np.asarray(responses["unseen"]), 0)
    codes, origins = pd.factorize(responses["provenance"].to_pandas())
    measured = np.array([json.loads(text)["method"] in WITH_PROBABILITIES for text in origins])[codes]
    options[~measured | (hidden > MOST_UNSEEN * options.sum(axis=1))] = np.nan
    return options


def scores(answer: Answer, options: np.ndarray) -> pd.DataFrame:
    """Columns outcome, logit and selected, which are NaN with too little mass, and mass."""
    mass = options.sum(axis=1)
    favourable = options[:, answer.favourable_position]
    others = np.delete(options, answer.favourable_position, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        logit = np.log(favourable) - np.log(others.sum(axis=1))
        columns = {
            "outcome": favourable / mass,
            "logit": np.where(np.isfinite(logit), logit, np.nan),
            "selected": favourable > others.max(axis=1),
        }
    return pd.DataFrame(columns, dtype=float).where(pd.Series(mass >= LEAST_MASS), axis=0).assign(mass=mass)
