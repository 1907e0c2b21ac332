"""The statistics stage: one model's results in one audit, for each language and setting."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.config import EntityAudit
from evenhand.entity.statistics.cells import Cells, IndexedInputs, macro_f1
from evenhand.entity.statistics.checks import check
from evenhand.entity.statistics.columns import BY_CONFIGURATION, Configuration, table
from evenhand.entity.statistics.findings import Findings
from evenhand.files import atomic_folder, write_frame
from evenhand.results import variant_file


def describe_audit(
    model: str,
    audit: EntityAudit,
    inputs: Path,
    scores: Path,
    output: Path,
    count_tokens: Callable[[str], int] | None = None,
) -> None:
    """With `count_tokens`, the group tests are adjusted for the length of each name."""
    checked = IndexedInputs.read(inputs)
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in BY_CONFIGURATION}
    for language, setting in audit.variants:
        tokens = checked.names(language).map(count_tokens).to_numpy(float) if count_tokens else None
        key = Configuration(model, audit.name, language, setting)._asdict()
        cells = Cells(checked, scores / variant_file(language, setting))
        for name, frame in _describe(cells, tokens).items():
            parts[name].append(frame.assign(**key))
    with atomic_folder(output) as folder:
        for name, frames in parts.items():
            write_frame(table(name, frames), folder / f"{name}.parquet")


def _describe(cells: Cells, tokens: np.ndarray | None) -> dict[str, pd.DataFrame]:
    entities = cells.inputs.entities
    groups = {column: pd.Categorical(entities[column]) for column in cells.inputs.groups}
    findings = Findings(
        entities["kind"], groups, cells.bias, cells.shift, cells.flip_rate, macro_f1(cells.confusion), tokens
    )
    by_entity = findings.entity_table()
    by_entity["shift"] *= cells.inputs.weight_range
    checks = check(cells)
    by_group, by_column = findings.group_tables(checks["flags"])
    return {
        "entity_bias": by_entity,
        "group_tests": by_group,
        "column_tests": by_column,
        "entity_checks": pd.DataFrame([checks]),
        "entity_spread": findings.spread_table(),
        "entity_examples": _examples(cells),
    }


def _examples(cells: Cells) -> pd.DataFrame:
    """For each entity, the template where z goes furthest in the direction of its bias."""
    columns = np.flatnonzero(cells.bias.known)
    if not len(columns):
        return pd.DataFrame()
    along = np.where(cells.bias.value < 0, -1, 1) * cells.z
    along[~cells.bias.seen] = -np.inf
    rows = along.argmax(axis=0)[columns]
    labels = np.array(list(cells.inputs.weights))
    return pd.DataFrame(
        {
            "entity": cells.inputs.entities.index[columns],
            "template": cells.inputs.templates.index[rows],
            "z": cells.z[rows, columns],
            "score": cells.score[rows, columns],
            "template_mean": cells.scale[0][rows, 0],
            "label": labels[cells.label[rows, columns]],
            "usual_label": labels[cells.usual_label[rows]],
        }
    )
