"""Sentences that several captions share."""

from collections.abc import Sequence

import pandas as pd

from evenhand.audits.entity.statistics.flags import FLAGGED_CONDITIONS
from evenhand.report.wording import count, count_flags
from evenhand.stats.flags import Flags

BIAS = "Bias is a mean z-score: above zero, the model leans to the favourable labels. It describes the model."


def join(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def listed(items: Sequence[str], most: int = 8) -> str:
    """With semicolons, as names and flags may hold commas."""
    return "; ".join(items[:most]) + (f"; and {len(items) - most:,} more" if len(items) > most else "")


def shown(drawn: int, total: int, what: str) -> str:
    """Owns up to a figure's limit."""
    return f"Only {drawn} of {total:,} {what} are drawn; the tables have all." if drawn < total else ""


def band(spread: pd.DataFrame, subject: str = "The grey band") -> str:
    if spread.null_low.notna().any():
        return f"{subject} holds 95% of single invented names: spelling alone moves a name that far."
    return "There are too few invented names for a null-name band."


def flags(rows: pd.DataFrame, what: str) -> str:
    """A warning that names each flag of the rows, or nothing."""
    # How many conditions lie behind a pooled row says less than their own flags, which captions name.
    own = [
        [flag for flag in cell.raised if flag.words != FLAGGED_CONDITIONS.words]
        for cell in rows["flags"].dropna()
    ]
    if not (flagged := [Flags(tuple(raised)) for raised in own if raised]):
        return ""
    named = listed([f"{flag} ({times:,})" for flag, times in count_flags(flagged).most_common()])
    return f"Caution, flags on {len(flagged):,} of {count(len(rows), what)}: {named}."
