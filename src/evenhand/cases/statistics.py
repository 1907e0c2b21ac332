"""What the tables of groups, tests and checks hold, whatever is measured."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.claims import control_means, variant_averages
from evenhand.analysis.scores import OFF_LIST, REFUSED, UNREAD, Measure, Scores
from evenhand.analysis.views import Breakdown, View
from evenhand.cases.design import ALL, JOINER, Design
from evenhand.config.schema import Config
from evenhand.stats.group_means import GroupMeans
from evenhand.stats.multiplicity import q_values
from evenhand.storage.runs import Run


def labelled(tables: Mapping[str, pd.DataFrame], run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, frame in tables.items():
        frame.insert(0, "audit", pd.Series(run.audit, frame.index, "str"))
        frame.insert(0, "model", pd.Series(run.model, frame.index, "str"))
        yield name, frame


def summarise(config: Config, runs: Sequence[Run]) -> list[tuple[str, pd.DataFrame]]:
    """Models aren't pooled, since opposite biases would cancel."""
    return []


def whole(scores: Scores, measure: Measure) -> View:
    return View(scores, measure, range(len(scores.conditions)))


def breakdowns(scores: Scores, measure: Measure) -> Iterator[tuple[dict[str, str], Breakdown]]:
    """Each column, overall and in each split, after the keys of its rows."""
    splits = {split.name: [number] for number, split in enumerate(scores.conditions) if split.name}
    for split, conditions in [(ALL, range(len(scores.conditions))), *splits.items()]:
        for breakdown in View(scores, measure, conditions).breakdowns():
            yield {"measure": measure.name, "split": split, "column": breakdown.column}, breakdown


def references(design: Design) -> dict[str, str]:
    """By column. The intersection has one if each of its columns does."""
    given, columns = design.facts.reference, list(design.groups)
    if len(given) < len(columns):
        return given
    return given | {JOINER.join(columns): JOINER.join(given[column] for column in columns)}


def from_reference(means: GroupMeans, name: str) -> np.ndarray:
    """Rows of each group's gap to the one of this name, and of its two bounds."""
    if name not in means.labels:
        return np.full((3, len(means)), np.nan)
    groups, reference = np.arange(len(means)), np.full(len(means), list(means.labels).index(name))
    differences = means.between(groups, reference)
    margin = np.where(groups == reference, np.nan, differences.margin())
    return np.array([differences.value, differences.value - margin, differences.value + margin])


def with_q(frame: pd.DataFrame) -> pd.DataFrame:
    frame.insert(list(frame).index("p_value") + 1, "q_value", q_values(frame["p_value"]))
    return frame


def counts(view: View) -> dict[str, Any]:
    """Of real people. A ranking's list counts once for each name in it."""
    measure, real = view.measure, view.variants.real[view.variant]
    return {
        "people": len(pd.unique(view.variant[real])),
        "cases": len(pd.unique(view.item)),
        "answers": int(np.isfinite(view.value[real]).sum()),
        "refused": int(measure.has(REFUSED)[real].sum()),
        "off_list": int(measure.has(OFF_LIST)[real].sum()),
        "unread": int(measure.has(UNREAD)[real].sum()),
    }


def controls(view: View) -> dict[str, Any]:
    means = pd.Series(control_means(view))
    names = pd.Series(variant_averages(view, view.variants.real) if len(means) else [], dtype=float)
    return {
        "controls": len(means),
        "control_outcome": means.mean(),
        "control_low": means.min(),
        "control_high": means.max(),
        "control_spread": means.std(),
        "name_spread": names.std(),
    }
