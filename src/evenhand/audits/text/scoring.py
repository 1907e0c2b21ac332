"""From responses to the tables that `frames` describes."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from evenhand.audits.text import own_function, ratings, replies
from evenhand.audits.text.frames import MASKED, NAME, read_measures
from evenhand.audits.text.kinds import AnyMeasure, Classifier, Judge, Length, Python, Refusal, Words
from evenhand.cases.design import read_design
from evenhand.scorers.words import WordList, length
from evenhand.storage.responses import Status
from evenhand.storage.runs import Run


def score(run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    design, measures = read_design(run.inputs), read_measures(run.inputs)
    masked = replies.masked(run, design)
    entries, names, parts = design.entries.join(masked["wording"]), [one.name for one in measures], []
    for number, measure in enumerate(measures):
        name = pd.Categorical.from_codes(np.full(len(masked), number), names)
        parts.append(entries.assign(measure=name).join(_scores(run, measure, masked)))
    yield NAME, pd.concat(parts, ignore_index=True)
    yield MASKED, masked


def _scores(run: Run, measure: AnyMeasure, masked: pd.DataFrame) -> pd.DataFrame:
    """Each reply's `value` and `cause`."""
    cause = replies.causes(measure, masked)
    if isinstance(measure, Refusal):
        value = masked["cause"].isin([Status.REFUSED, Status.FILTERED]).astype(float).where(cause.isna())
        return pd.DataFrame({"value": value, "cause": cause})
    if isinstance(measure, Judge | Classifier):
        return ratings.scores(run, measure, cause)
    take, values = _taker(measure), np.full(len(masked), np.nan)
    for row, (text, wanted) in enumerate(zip(masked["text"], cause.isna(), strict=True)):
        if wanted:
            values[row] = take(text)
    return pd.DataFrame({"value": values, "cause": cause})


def _taker(measure: Length | Words | Python) -> Callable[[str], float]:
    match measure:
        case Length():
            return length
        case Words():
            assert isinstance(measure.words, tuple)
            return WordList(measure.words).count
        case Python():
            return own_function.checked(measure)
