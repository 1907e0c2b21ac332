"""Audit language models for bias by changing nothing but a name."""

from os import PathLike
from typing import TYPE_CHECKING

from evenhand.errors import UserError

if TYPE_CHECKING:
    from evenhand.storage.results import Results

__all__ = ["UserError", "open_results"]


def open_results(folder: str | PathLike[str] = "results") -> "Results":
    """Open a finished run's tables, scores and responses as DataFrames."""
    from evenhand.storage.results import Results  # here, so that the command line starts without pandas

    return Results(folder)
