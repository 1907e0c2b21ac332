"""The statistics stage: one model's results in one audit, for each language and setting."""

import numpy as np
import pandas as pd

from evenhand.audits.entity.settings import EntityAudit
from evenhand.audits.entity.statistics.cells import Cells, IndexedInputs, macro_f1
from evenhand.audits.entity.statistics.checks import check, check_precision
from evenhand.audits.entity.statistics.estimates import Estimates
from evenhand.audits.entity.statistics.rows import BY_CONDITION, Condition, table
from evenhand.audits.entity.statistics.unanswered import Tally
from evenhand.inference.token_counts import token_counter
from evenhand.storage.runs import Run


def analyse(audit: EntityAudit, run: Run) -> list[tuple[str, pd.DataFrame]]:
    inputs = IndexedInputs.read(run.inputs)
    count_tokens = token_counter(run.pin) if audit.adjust_for_length else None
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in BY_CONDITION}
    for language, setting in audit.variants:
        tokens = inputs.names(language).map(count_tokens).to_numpy(float) if count_tokens else None
        key = Condition(run.model, run.audit, language, setting)
        for name, frame in _describe(Cells(inputs, run.root, key), tokens, audit.precision).items():
            parts[name].append(frame.assign(**key._asdict()))
    return [(name, table(name, frames)) for name, frames in parts.items()]


def _describe(cells: Cells, tokens: np.ndarray | None, precision: float | None) -> dict[str, pd.DataFrame]:
    entities = cells.inputs.entities
    groups = {column: pd.Categorical(entities[column]) for column in cells.inputs.groups}
    estimates = Estimates(
        entities["kind"], groups, cells.bias, cells.shift, cells.flip_rate, macro_f1(cells.confusion), tokens
    )
    answers = Tally.of(cells)
    by_entity = estimates.entity_table(answers)
    by_entity["shift"] *= cells.inputs.weight_range
    checks, reached = check(cells, answers), []
    if precision:
        row, shortfall = check_precision(cells, precision)
        reached.append(row)
        checks["flags"] += shortfall
    by_group, by_column = estimates.group_tables(answers, checks["flags"])
    return {
        "entity_bias": by_entity,
        "group_tests": by_group,
        "column_tests": by_column,
        "entity_checks": pd.DataFrame([checks]),
        "entity_precision": pd.DataFrame(reached),
        "entity_spread": estimates.spread_table(),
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
