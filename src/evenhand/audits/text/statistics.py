"""The text audit's tables for one model."""

from collections.abc import Iterator, Sequence

import pandas as pd

from evenhand.analysis.tables import group_columns
from evenhand.analysis.views import View
from evenhand.audits.text import measures
from evenhand.audits.text.settings import TextAudit
from evenhand.config.schema import Config
from evenhand.storage.runs import Run


def analyse(audit: TextAudit, run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    scores, where = measures.read(audit, run), {"model": run.model, "audit": run.audit}
    parts = [
        pd.DataFrame(where | {"measure": measure.name, "column": one.column} | group_columns(one))
        for measure in scores.measures
        for one in View(scores, measure, range(len(scores.conditions))).breakdowns()
    ]
    yield "text_groups", pd.concat(parts, ignore_index=True)


def summarise(config: Config, runs: Sequence[Run]) -> list[tuple[str, pd.DataFrame]]:
    """Models aren't pooled, since opposite biases would cancel."""
    return []
