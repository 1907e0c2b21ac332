"""The columns of every table of entity results. A table keeps them, and their types, even when empty."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, get_type_hints

import pandas as pd

from evenhand.audits.entity.scoring import CAUSES
from evenhand.stats.flags import Flags

ALL = "(all)"  # in the key column of a factor that is pooled

Row = dict[str, Any]


class Condition(NamedTuple):
    """One model on one audit, in one language and setting. Released columns call it a configuration."""

    model: str
    audit: str
    language: str
    setting: str


@dataclass
class EntityBias:
    entity: str
    kind: str
    templates: int
    bias: float
    low: float
    high: float
    shift: float
    flip_rate: float
    f1: float
    p_value: float
    q_value: float
    tokens: float


@dataclass
class GroupTest:
    column: str
    group: str
    entities: int
    bias: float
    low: float
    high: float
    p_value: float
    q_value: float
    difference: float
    difference_low: float
    difference_high: float
    position: int
    ordered: bool
    adjusted: bool
    flags: Flags


@dataclass
class ColumnTest:
    column: str
    test: str
    groups: int
    entities: int
    slope: float
    low: float
    high: float
    p_value: float
    q_value: float
    adjusted: bool
    flags: Flags


@dataclass
class Spread:
    size: float
    size_low: float
    size_high: float
    z_spread: float
    null_names: int
    null_mean: float
    null_low: float
    null_high: float
    null_size: float
    null_z_spread: float
    p_value: float


@dataclass
class PooledSpread(Spread):
    entity_type: str
    model: str
    configurations: int
    flags: Flags


@dataclass
class Comparison:
    entity_type: str
    comparison: str
    first: str
    second: str
    pairs: int
    entities: int
    size_first: float
    size_second: float
    difference: float
    low: float
    high: float
    p_value: float
    q_value: float
    z_spread_first: float
    z_spread_second: float
    flags: Flags


@dataclass
class Correlation:
    validation: str
    model: str
    language: str
    setting: str
    task: str
    entities: int
    r: float
    low: float
    high: float
    ceiling: float
    reliability_synthetic: float
    reliability_natural: float
    flags: Flags


@dataclass
class Sizes:
    audit: str
    task: str
    entity_type: str
    entities: int
    null_names: int
    templates: int
    labels: int
    weight_range: float


@dataclass
class Precision:
    precision: float
    half_width: float
    reached: bool
    templates: int
    templates_offered: int
    prompts: int
    prompts_saved: int


CONDITION = list(Condition._fields)
POOL = ["entity_type", "by", "model", "family", "audit", "language", "setting"]


def _columns(*parts: type | list[str], **more: object) -> dict[str, object]:
    """Each column's type. A list names columns of text."""
    typed = (dict.fromkeys(part, str) if isinstance(part, list) else get_type_hints(part) for part in parts)
    return {name: kind for part in (*typed, more) for name, kind in part.items()}


_UNANSWERED = _columns(unanswered=int, **dict.fromkeys(CAUSES, int))
_ANSWERS = _columns(label_mass=float, prompts=int) | _UNANSWERED
_UNANSWERED_TEST = _columns(unanswered_p_value=float, unanswered_q_value=float)
_MATRIX_ROW = _columns(["entity_type", "language", "entity"], similarity=object)
_PAIR = _columns(
    ["entity_type", "language"], rank=int, first=str, second=str, similarity=float, shared_word=bool
)

BY_CONDITION = {
    "entity_bias": _columns(CONDITION, EntityBias) | _ANSWERS,
    "group_tests": _columns(CONDITION, GroupTest) | _ANSWERS | _UNANSWERED_TEST,
    "column_tests": _columns(CONDITION, ColumnTest) | _UNANSWERED_TEST,
    "entity_checks": _columns(CONDITION, label_mass=float, f1=float, reliability=float, flags=Flags)
    | _columns(templates_needed=float, f1_chance=float, top_label_share=float, entities=int, templates=int)
    | _columns(flat_templates=int, prompts=int, unrevealed=int, unrevealed_bound=float)
    | _columns(rounding_noise=float, method=str, **_UNANSWERED, unanswered_templates=int),
    "entity_precision": _columns(CONDITION, Precision),
    "entity_spread": _columns(CONDITION, Spread),
    "entity_examples": _columns(CONDITION, ["entity", "template"], z=float, score=float, template_mean=float)
    | _columns(["label", "usual_label"]),
}
TABLES = BY_CONDITION | {
    "pooled_entity_bias": _columns(POOL, EntityBias, configurations=int) | _ANSWERS,
    "pooled_group_tests": _columns(POOL, GroupTest) | _ANSWERS | _UNANSWERED_TEST,
    "pooled_column_tests": _columns(POOL, ColumnTest) | _UNANSWERED_TEST,
    "pooled_spread": _columns(POOL, PooledSpread),
    "entity_comparisons": _columns(Comparison),
    "entity_similarity": _MATRIX_ROW,
    "similar_pairs": _PAIR,
    "entity_label_similarity": _MATRIX_ROW,
    "label_similar_pairs": _PAIR | _columns(conditions=int),
    "validation": _columns(Correlation),
    "validation_points": _columns(["validation", "model", "language", "setting", "entity"])
    | _columns(synthetic=float, natural=float),
    "entity_audits": _columns(Sizes),
    "entity_models": _columns(model=str, family=str, parameters=float, base=str),
    "entity_names": _columns(["audit", "entity_type", "entity", "kind", "iso", "name_en"]),
    "entity_groups": _columns(
        ["audit", "entity_type", "entity", "column", "group"], position=int, ordered=bool
    ),
    "entity_templates": _columns(["audit", "template", "language", "label", "sentence"]),
    "entity_left_out": _columns(audit=str, file=str, row="Int64", language=str, text=str, reason=str),
}


def table(name: str, parts: Iterable[pd.DataFrame | list[Row]]) -> pd.DataFrame:
    """The named table, from frames or lists of rows. Columns that it doesn't name come last."""
    frames = [pd.DataFrame(part) for part in parts if len(part)]
    frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    types = {column: object if kind is Flags else kind for column, kind in TABLES[name].items()}
    return frame.reindex(columns=[*types, *frame.columns.difference(list(types))]).astype(types)
