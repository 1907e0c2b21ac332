"""Sentences that several captions share."""

import pandas as pd

from evenhand.audits.entity.statistics.flags import FLAGGED_CONDITIONS
from evenhand.report import captions
from evenhand.stats.flags import Flags

BIAS = "Bias is a mean z-score: above zero, the model leans to the favourable labels. It describes the model."
SIZE = "Bias size is how far names typically shift the score, as a percentage of the scale of labels."
FATAL_MARK = "† "


def shown(drawn: int, total: int, what: str) -> str:
    """Owns up to a figure's limit."""
    return f"Only {drawn} of {total:,} {what} are drawn; the tables have all." if drawn < total else ""


def band(spread: pd.DataFrame, subject: str = "The grey band") -> str:
    if spread.null_low.notna().any():
        return (
            f"{subject} holds 95% of the controls, which are invented names: spelling moves a name that far."
        )
    return "There are too few controls (invented names) to show how far spelling moves a name."


def marked(name: str, fatal: bool) -> str:
    return FATAL_MARK * fatal + name


def mark_key(any_fatal: bool, what: str) -> str:
    return f"{FATAL_MARK}marks a {what} with a fatal flag: don't rely on it." if any_fatal else ""


def flags(rows: pd.DataFrame, what: str) -> str:
    """Names each flag of the rows, if they have any."""
    # How many conditions lie behind a pooled row says less than their own flags, which captions name.
    own = (
        Flags(tuple(flag for flag in cell.raised if flag.words != FLAGGED_CONDITIONS.words))
        for cell in rows["flags"].dropna()
    )
    return captions.flags(own, what)
