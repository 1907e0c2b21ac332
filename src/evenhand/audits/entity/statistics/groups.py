"""The tests of each group, and of each column of groups."""

import numpy as np

from evenhand.audits.entity.statistics import flags
from evenhand.audits.entity.statistics.rows import Row
from evenhand.stats.flags import Flags
from evenhand.stats.means import Means
from evenhand.stats.regression import Effect, Regression

FEW_ENTITIES = 5
NO_BIAS: Row = {"entities": 0, "flags": Flags((flags.TOO_FEW_ENTITIES,))}  # for a group with no score


def group_rows(bias: Means, codes: np.ndarray, tokens: np.ndarray | None = None) -> dict[int, Row]:
    """Each group against all other entities, by its code. A code of -1 is an unknown group."""
    groups, sizes = np.unique(codes, return_counts=True)
    if not (groups >= 0).any():
        return {}
    # Every group has a mean of its own, so differences among the rest don't count as noise.
    unadjusted = Regression(bias, codes)
    adjusted = None if tokens is None else Regression(bias, codes, tokens)
    rows = {}
    for code, size in zip(groups[groups >= 0], sizes[groups >= 0], strict=True):
        rest = len(codes) - size
        plain = tested = Effect()
        if min(size, rest) > 1:
            contrast = np.where(groups == code, 1, -sizes / rest)
            plain = unadjusted.test(contrast)
            tested = adjusted.test(contrast) if adjusted else plain
        mean = bias.value[codes == code].mean()
        # z is centred over entities, so a group's mean is this share of its difference from the rest.
        margin = plain.margin * rest / len(codes)
        rows[code] = {
            "entities": size,
            "bias": mean,
            "low": mean - margin,
            "high": mean + margin,
            "p_value": tested.p_value,
            "difference": tested.estimate,
            "difference_low": tested.estimate - tested.margin,
            "difference_high": tested.estimate + tested.margin,
            "flags": _flags(bias, tested, min(size, rest)),
        }
    return rows


def overall_row(bias: Means, codes: np.ndarray, tokens: np.ndarray | None = None) -> Row:
    """Whether a column's groups differ at all. Groups of one can't take part."""
    groups, sizes = np.unique(codes[codes >= 0], return_counts=True)
    groups = groups[sizes > 1]
    kept = np.isin(codes, groups)
    tested = Effect()
    if len(groups) > 1:
        tested = Regression(bias.select(kept), codes[kept], _some(tokens, kept)).test_groups()
    return {
        "test": "overall",
        "groups": len(groups),
        "entities": kept.sum(),
        "p_value": tested.p_value,
        "flags": _flags(bias, tested, np.median(sizes[sizes > 1]) if len(groups) > 1 else 0),
    }


def trend_row(bias: Means, codes: np.ndarray, tokens: np.ndarray | None = None) -> Row:
    """The change in bias for each step along an ordered column."""
    kept = codes >= 0
    groups = len(np.unique(codes[kept]))
    tested = Effect()
    if groups > 1:
        one_group = np.zeros(kept.sum())
        tested = Regression(bias.select(kept), one_group, codes[kept], _some(tokens, kept)).test([0, 1])
    return {
        "test": "trend",
        "groups": groups,
        "entities": kept.sum(),
        "slope": tested.estimate,
        "low": tested.estimate - tested.margin,
        "high": tested.estimate + tested.margin,
        "p_value": tested.p_value,
        "flags": _flags(bias, tested, kept.sum() // 2 if groups > 1 else 0),
    }


def _some(tokens: np.ndarray | None, kept: np.ndarray) -> np.ndarray | None:
    return None if tokens is None else tokens[kept]


def _flags(bias: Means, tested: Effect, entities: float) -> Flags:
    if np.isfinite(tested.p_value):
        return Flags.where({flags.FEW_ENTITIES: entities < FEW_ENTITIES})
    if bias.degrees_of_freedom <= 0:
        return Flags((flags.TOO_FEW_TEMPLATES,))
    return Flags((flags.TOO_FEW_ENTITIES if entities < 2 else flags.NO_VARIATION,))
