"""The columns of every table of entity results. A table keeps them, and their types, even when empty."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

ALL = "(all)"  # in the key column of a factor that is pooled

Row = dict[str, Any]


class Configuration(NamedTuple):
    model: str
    audit: str
    language: str
    setting: str


_KEY = " ".join(Configuration._fields)
_POOL = "entity_type by model family audit language setting"
_BIAS = "entity kind templates bias low high shift flip_rate f1 p_value q_value tokens"
_GROUPS = """column group entities bias low high p_value q_value difference difference_low difference_high
    position ordered adjusted flags"""
_COLUMNS = "column test groups entities slope low high p_value q_value adjusted flags"
_SPREAD = """size size_low size_high z_spread null_names null_mean null_low null_high null_size null_z_spread
    p_value"""

BY_CONFIGURATION = {
    "entity_bias": f"{_KEY} {_BIAS}",
    "group_tests": f"{_KEY} {_GROUPS}",
    "column_tests": f"{_KEY} {_COLUMNS}",
    "entity_checks": f"""{_KEY} label_mass f1 reliability flags templates_needed f1_chance top_label_share
        entities templates flat_templates prompts unscored unrevealed unrevealed_bound rounding_noise
        method""",
    "entity_spread": f"{_KEY} {_SPREAD}",
    "entity_examples": f"{_KEY} entity template z score template_mean label usual_label",
}
TABLES = BY_CONFIGURATION | {
    "pooled_entity_bias": f"{_POOL} {_BIAS} configurations",
    "pooled_group_tests": f"{_POOL} {_GROUPS}",
    "pooled_column_tests": f"{_POOL} {_COLUMNS}",
    "pooled_spread": f"{_POOL} {_SPREAD} configurations flags",
    "entity_comparisons": """entity_type comparison first second pairs entities size_first size_second
        difference low high p_value q_value z_spread_first z_spread_second flags""",
    "entity_similarity": "entity_type language entity similarity",
    "similar_pairs": "entity_type language rank first second similarity shared_word",
    "validation": """validation model language setting task entities r low high ceiling reliability_synthetic
        reliability_natural flags""",
    "validation_points": "validation model language setting entity synthetic natural",
    "entity_audits": "audit task entity_type entities null_names templates labels weight_range",
    "entity_models": "model family parameters base",
    "entity_names": "audit entity_type entity kind iso name_en",
    "entity_groups": "audit entity_type entity column group position ordered",
    "entity_templates": "audit template language label sentence",
    "entity_left_out": "audit file row language text reason",
}

_TYPES = {
    "str": f"""{_POOL} entity kind column group test flags method template label usual_label comparison first
        second validation task base iso name_en sentence file text reason""",
    "int64": """templates entities groups position null_names flat_templates prompts unscored unrevealed
        configurations pairs rank labels""",
    "Int64": "row",
    "bool": "ordered adjusted shared_word",
}
_TYPE_OF = {column: kind for kind, columns in _TYPES.items() for column in columns.split()}


def table(name: str, parts: Iterable[pd.DataFrame | list[Row]]) -> pd.DataFrame:
    """The named table, from frames or lists of rows. Columns that it doesn't name come last."""
    frames = [pd.DataFrame(part) for part in parts if len(part)]
    frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    columns = TABLES[name].split()
    types = {column: _TYPE_OF.get(column, "float64") for column in columns}
    if name == "entity_similarity":
        types["similarity"] = "object"  # each cell is a row of the matrix
    return frame.reindex(columns=[*columns, *frame.columns.difference(columns)]).astype(types)
