"""What a choice's probabilities say, where they say enough."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.audits.decision.prompts import spellings
from evenhand.config.answers import Answer
from evenhand.storage.responses import probabilities

WITH_PROBABILITIES = ("exact", "top-k")
MAX_UNSEEN = 0.05  # of the options' mass, in spellings that a server didn't reveal


def of_options(answer: Answer, responses: pa.Table | pa.RecordBatch) -> np.ndarray:
    """Rows by options, each summed over its spellings. NaN where too little was revealed."""
    own, owners = probabilities(responses), np.array(list(spellings(answer).values()))
    if not own.size:
        return np.full((len(responses), len(answer.options)), np.nan)
    options = np.nan_to_num(own) @ (owners[:, None] == np.arange(len(answer.options)))
    hidden = np.where(np.isnan(own).any(axis=1), np.asarray(responses["unseen"]), 0)
    codes, origins = pd.factorize(responses["provenance"].to_pandas())
    measured = np.array([json.loads(text)["method"] in WITH_PROBABILITIES for text in origins])[codes]
    options[~measured | (hidden > MAX_UNSEEN * options.sum(axis=1))] = np.nan
    return options


def scores(answer: Answer, options: np.ndarray) -> pd.DataFrame:
    """Columns outcome, logit, selected and mass, which are NaN where the options have no probability."""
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
    return pd.DataFrame(columns | {"mass": mass}, dtype=float).where(pd.Series(mass > 0), axis=0)
