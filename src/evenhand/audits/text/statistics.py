"""The text audit's tables for one model: its groups, their tests, the words that differ, and checks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.scores import Scores
from evenhand.analysis.tables import group_columns, test_row
from evenhand.analysis.views import Breakdown, View
from evenhand.audits.text import measures
from evenhand.audits.text.frames import read_masked, read_scores
from evenhand.audits.text.scales import Scale
from evenhand.audits.text.settings import TextAudit
from evenhand.cases import statistics
from evenhand.cases.design import read_design
from evenhand.cases.statistics import summarise
from evenhand.scorers.words import words
from evenhand.stats.words import COLUMNS, presence, words_that_differ
from evenhand.storage.runs import Run

__all__ = ["analyse", "summarise"]


def analyse(audit: TextAudit, run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    design = read_design(run.inputs)
    scores, scales = measures.with_scales(audit, design, read_scores(run))
    references, by_group, tests, checks = statistics.references(design), [], [], []
    for kind, measure, scale in zip(audit.measures, scores.measures, scales, strict=True):
        rated = {"rated_by": audit.raters.get(kind.name, "")}
        for where, breakdown in statistics.breakdowns(scores, measure):
            reference = references.get(breakdown.column, "")
            by_group.append(pd.DataFrame(where | _groups(breakdown, scale, reference) | rated))
            tests.append(where | test_row(breakdown))
        view = statistics.whole(scores, measure)
        checks.append({"measure": measure.name, "kind": kind.kind} | _checks(view, scale))
    tables = {
        "text_groups": statistics.with_q(pd.concat(by_group, ignore_index=True)),
        "text_tests": statistics.with_q(pd.DataFrame(tests)),
        "text_words": differing_words(scores, read_masked(run)),
        "text_checks": pd.DataFrame(checks),
    }
    return statistics.labelled(tables, run)


def differing_words(scores: Scores, masked: pd.DataFrame) -> pd.DataFrame:
    """Over the whole replies about real people. The q-values allow for all of the columns together."""
    kept = scores.variants.real[scores.variant] & masked["cause"].isna().to_numpy()
    present = presence(words(text) for text, wanted in zip(masked["text"], kept, strict=True) if wanted)
    name, item = scores.variant[kept], (scores.item if scores.cluster is None else scores.cluster)[kept]
    parts = []
    for column, groups in scores.variants.groups.items():
        rows = words_that_differ(present, group=groups.codes[name], item=item, name=name)
        parts.append(rows.assign(column=column, group=groups.categories[rows["group"]]))
    frame = pd.concat(parts, ignore_index=True)[["column", *COLUMNS]].drop(columns="q_value")
    frame = statistics.with_q(frame.astype(dict.fromkeys(["column", "group", "word"], "str")))
    return frame.sort_values(["p_value", "rate"], ascending=[True, False], ignore_index=True)


def _groups(breakdown: Breakdown, scale: Scale, reference: str) -> dict[str, Any]:
    """In the measure's own units."""
    columns = group_columns(breakdown)
    if not (breakdown.view.value < 0).any():  # as with counts
        columns["low"] = np.maximum(columns["low"], 0)
    columns |= {name: scale.value(columns[name]) for name in ("mean", "low", "high")}
    gaps = scale.size * statistics.from_reference(breakdown.means, reference)
    return (
        columns
        | {"margin": scale.size * columns["margin"], "reference": reference}
        | dict(zip(["reference_gap", "gap_low", "gap_high"], gaps, strict=True))
    )


def _checks(view: View, scale: Scale) -> dict[str, Any]:
    controls = statistics.controls(view)
    levels, spreads = ("control_outcome", "control_low", "control_high"), ("control_spread", "name_spread")
    mean = pd.Series(view.value[view.variants.real[view.variant]], dtype=np.float64).mean()
    return (
        statistics.counts(view)
        | {"mean": scale.value(mean), "scale": scale.size}
        | controls
        | {name: scale.value(controls[name]) for name in levels}
        | {name: scale.size * controls[name] for name in spreads}
        | {"flags": view.measure.flags[0]}
    )
