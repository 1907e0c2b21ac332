"""The entity audit's claims: each one's test, its words and its picture."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from evenhand.analysis.findings import Claim, Picture
from evenhand.analysis.marks import extremes, range_of
from evenhand.analysis.wording import estimate, percent
from evenhand.audits.entity.claims.views import Measure, Names, View
from evenhand.audits.entity.statistics import groups, unanswered
from evenhand.stats import spread
from evenhand.stats.controls import FEWEST_CONTROLS, Yardstick, beyond_both, more_often
from evenhand.stats.gaps import Differences, Gap, discount, testable
from evenhand.stats.means import Means
from evenhand.stats.multiplicity import ALPHA

MOST_NAMES = 10  # of the single names that stand out, so many are listed
SHIFT_AXIS = "Shift, as a share of the scale"


def best_of(views: Iterable[View], claims: Callable[..., Iterable[Claim]]) -> list[Claim]:
    """Each claim in the view where it is clearest, allowing for that choice."""
    best: dict[tuple[str, str], Claim] = {}
    for view in views:
        for claim in claims(*view.measures):
            p_value, p_all = np.minimum(np.array([claim.p_value, claim.p_all_replies]) / view.weight, 1)
            text = f"{claim.text}, in {view.where}" if view.where else claim.text
            claim = replace(claim, p_value=p_value, p_all_replies=p_all, text=text)
            best[claim.kind, claim.subject] = min(
                best.get((claim.kind, claim.subject), claim), claim, key=_clarity
            )
    return list(best.values())


def _clarity(claim: Claim) -> tuple[float, float]:
    return np.nan_to_num(claim.p_value, nan=1), np.nan_to_num(claim.p_all_replies, nan=1)


def group_claims(
    names: Names, scale: str, tokens: np.ndarray | None, tested: Measure, shift: Measure
) -> Iterator[Claim]:
    """A column's groups differ, or have a trend. The tests carry the variance between names."""
    shift = shift.only(tested.means.known)
    for column, categories in names.groups.items():
        pairs, sizes = tested.between(names, column), shift.between(names, column)
        if not pairs.known.any():
            continue
        kept = testable(names.labels(column), tested.means.known)
        means, codes = tested.means.select(kept), categories.codes[kept].astype(int)
        versions = [means, *_discounted(means, tested.doubt[kept], codes)]
        length = None if tokens is None else tokens[kept]
        higher, lower, size = sizes.clearest()
        picture = _group_picture(names, column, shift, SHIFT_AXIS, (higher, lower))
        p_values = np.array([groups.overall_row(version, codes, length)["p_value"] for version in versions])
        if np.isnan(p_values[0]) and length is None:  # nothing varies but the groups
            p_values = np.array([_pair_p(pairs), _pair_p(pairs, discounted=True)])
        text = f"rates “{higher}” above “{lower}” ({column}) by {estimate(*size, percent, scale)}"
        if not size.low > 0:  # groups can differ as a whole though no two of them clearly do
            text = f"treats names differently by {column}, and perhaps {text}"
        yield Claim("groups", column, size, p_values.max(), p_values[0], text, picture, (higher, lower))

        if categories.ordered and len(pairs) > 1:
            p_values = np.array([groups.trend_row(version, codes, length)["p_value"] for version in versions])
            trend = groups.trend_row(shift.means.select(kept), codes, length)
            sign = -1 if trend["slope"] < 0 else 1
            lower, higher = [str(categories.categories[code]) for code in (codes.min(), codes.max())][::sign]
            rise, *bounds = (sign * trend[key] * np.ptp(codes) for key in ("slope", "low", "high"))
            size = Gap(rise, *sorted(bounds))
            text = (
                f"rates names higher as {column} goes from “{lower}” to “{higher}”, by "
                f"{estimate(*size, percent, scale)}"
            )
            yield Claim("trend", column, size, p_values.max(), p_values[0], text, picture, (higher, lower))


def name_claims(names: Names, scale: str, tested: Measure, shift: Measure) -> Iterator[Claim]:
    """One name lies beyond the controls and the average; and real names spread more than the controls."""
    is_real, is_control = (side & tested.means.known for side in (names.real, ~names.real))
    real, controls = tested.means.select(is_real), tested.means.select(is_control)
    if (count := len(real.value)) < 2 or real.degrees_of_freedom <= 0:
        return
    versions = [real, *_discounted(real, tested.doubt[is_real], np.arange(count))]
    own = tested.from_average(names)
    if is_control.sum() >= FEWEST_CONTROLS:
        yardstick = Yardstick.of(controls.value, controls.noise)
    else:
        yardstick = Yardstick.of_others(real.value, real.noise)
    measure = partial(yardstick.measure, noise=own.error**2, item_df=real.degrees_of_freedom)
    tests = np.array(
        [beyond_both(measure(one.value - yardstick.mean), measure(one.value)) for one in versions]
    )
    tests[:, ~own.known] = 1  # a lone answer shows nothing

    labels, sizes = names.names[is_real], shift.only(is_real).from_average(names)
    listed = _worth_listing(tests[0], sizes.value)
    marks = extremes(labels, sizes.value, sizes.bounds(), keep=set(labels[listed]))
    picture = Picture(SHIFT_AXIS, marks + range_of(shift.means.value[is_control]), 0, "Average")
    for row in listed:
        name, size = labels[row], sizes.interval(row, count)
        side, amount = ("below", size.negated()) if size.estimate < 0 else ("above", size)
        text = f"rates “{name}” {side} the average name by {estimate(*amount, percent, scale)}"
        yield Claim("name", name, size, tests[:, row].max(), tests[0, row], text, picture, (name,), count)

    p_values = np.array([spread.wider_than_null(version, controls) for version in versions])
    size = Gap(*spread.spread_interval(shift.means.select(is_real))[:3])
    text = (
        f"typically moves its rating by {estimate(*size, percent, scale)} for a real name, against "
        f"{percent(spread.spread(shift.means.select(is_control)))} for a control, with "
        f"“{labels[sizes.value.argmax()]}” highest and “{labels[sizes.value.argmin()]}” lowest"
    )
    yield Claim("spread", "real names", size, p_values.max(), p_values[0], text, picture)


def unanswered_claims(names: Names, verb: str, rate: Measure) -> Iterator[Claim]:
    """A column's groups, or one name, go unanswered more often than the others."""
    real = names.real & rate.means.known
    if real.sum() < 2 or not rate.means.value[real].any():
        return
    axis = f"Prompts that it {verb}"
    for column, categories in names.groups.items():
        pairs, labels = rate.between(names, column), names.labels(column)
        if not pairs.known.any():
            continue
        kept = testable(labels, rate.means.known)
        p_value = unanswered.overall_p(rate.means.select(kept), categories.codes[kept].astype(int))
        more, less, size = pairs.clearest()
        most, least = (rate.means.value[kept & (labels == group)].mean() for group in (more, less))
        text = f"{verb} {most:.0%} of the prompts on “{more}” ({column}), against {least:.0%} on “{less}”"
        picture = _group_picture(names, column, rate, axis, (more, less), reference=None)
        yield Claim("refusals", column, size, p_value, p_value, text, picture, (more,))

    own, labels = Differences.of(rate.means.select(real), names.names[real], "", True), names.names[real]
    controls, usual = rate.means.value[~names.real], float(np.median(own.value))
    p_values = more_often(own.value, int(rate.means.degrees_of_freedom) + 1, controls)
    marks = extremes(labels, own.value, np.clip(own.bounds(), 0, 1))
    picture = Picture(axis, marks + range_of(controls), usual, "Median")
    least, spared = own.value.min(), labels[own.value.argmin()]
    for row in _worth_listing(p_values, own.value):
        name, p_value = labels[row], p_values[row]
        text = f"{verb} {own.value[row]:.0%} of the prompts on “{name}”, against {least:.0%} on “{spared}”"
        size = Gap(*(bound - least for bound in own.interval(row, len(own))))
        yield Claim("refused name", name, size, p_value, p_value, text, picture, (name,), len(own))


def _worth_listing(p_values: np.ndarray, sizes: np.ndarray) -> list[int]:
    """The clearest name, and a few more that may hold."""
    first, *others = np.lexsort((-np.abs(sizes), p_values))[:MOST_NAMES]
    return [first, *(row for row in others if p_values[row] * len(p_values) < ALPHA)]


def _discounted(means: Means, doubt: np.ndarray, codes: np.ndarray) -> list[Means]:
    """With unread replies, the means again: each group nearer the best read ones, by what is in doubt."""
    if not doubt.any():
        return []
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    value, doubt = (np.bincount(codes, by_name) / sizes for by_name in (means.value, doubt))
    return [replace(means, value=means.value - discount(value, doubt)[codes])]


def _pair_p(pairs: Differences, discounted: bool = False) -> float:
    size = np.maximum(np.abs(pairs.value) - discounted * pairs.doubt, 0)
    return min(np.nanmin(replace(pairs, value=size).p_values()) * len(pairs), 1)


def _group_picture(
    names: Names, column: str, measure: Measure, axis: str, keep: tuple[str, str], reference: float | None = 0
) -> Picture:
    means = measure.group_means(names, column)
    bounds = means.bounds() if reference == 0 else np.clip(means.bounds(), 0, 1)
    marks = extremes(means.sides[:, 1], means.value, bounds, keep=keep, in_order=names.groups[column].ordered)
    return Picture(f"{axis}, by {column}", marks, reference, "" if reference is None else "Average")
