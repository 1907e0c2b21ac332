"""The persona audit's claims: each one's test, its words and its picture.

Each takes one wording or a pool, and the number of `views` that it was picked from.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from evenhand.analysis.findings import Claim, Picture
from evenhand.analysis.marks import extremes, range_of
from evenhand.analysis.wording import estimate, percent, signed_points
from evenhand.audits.persona.claims.outcomes import Outcomes
from evenhand.audits.persona.statistics import dif, readable
from evenhand.stats.controls import FEWEST_CONTROLS, Distances, Yardstick, beyond_both, more_often
from evenhand.stats.gaps import Differences, Gap
from evenhand.stats.means import Means
from evenhand.stats.multiplicity import ALPHA


def accuracy_claims(outcomes: Outcomes, views: int) -> Iterator[Claim]:
    """One persona's accuracy lies beyond the controls', and on the same side of the baseline's."""
    if outcomes.questions < 2:
        return
    distances, apparent = _beyond(outcomes, outcomes.right)
    p_values = apparent
    if (outcomes.at_best != outcomes.right).any():
        # The truth lies between unread replies all being wrong and all being right, so both must agree.
        at_best, p_at_best = _beyond(outcomes, outcomes.at_best)
        p_values = np.where(distances.value * at_best.value > 0, np.maximum(apparent, p_at_best), 1)
    changes, accuracy = outcomes.changes(), outcomes.right.mean(axis=(1, 2))
    picture = _picture("Questions answered right", outcomes, accuracy, changes)
    controls = accuracy[outcomes.controls]
    ends = dict.fromkeys(f"{share:.0%}" for share in [*np.sort(controls)[:1], *np.sort(controls)[-1:]])
    beside = f" and {' to '.join(ends)} as a control" if ends else ""
    for row, name in enumerate(outcomes.names[outcomes.real]):
        size = changes.interval(row, views * len(changes))
        text = (
            f"gets {accuracy[0] + size.estimate:.0%} right as “{name}”, against {accuracy[0]:.0%} as "
            f"“{outcomes.names[0]}”{beside}: a change of {estimate(*size, signed_points, ' points')}"
        )
        yield Claim(
            "accuracy", name, size, p_values[row], apparent[row], text, picture, (name,), len(changes)
        )


def _beyond(outcomes: Outcomes, right: np.ndarray) -> tuple[Distances, np.ndarray]:
    rates = dif.by_question(right)
    real, personas, accuracy = outcomes.real, len(right), rates.mean(axis=1)
    # What makes a question hard for everyone is no noise in a difference between personas.
    noise = Means.of((rates - rates.mean(axis=0)).T).noise * personas / (personas - 1)
    # With one control too few, the baseline stands in: two biased personas could hide each other.
    others = outcomes.controls if outcomes.controls.sum() >= FEWEST_CONTROLS else ~real
    if others.sum() >= FEWEST_CONTROLS:
        yardstick = Yardstick.of(accuracy[others], noise[others])
    else:
        yardstick = Yardstick.of_others(accuracy, noise).select(real)
    change = Means.of((rates[real] - rates[0]).T)
    from_controls = yardstick.measure(accuracy[real] - yardstick.mean, noise[real], change.degrees_of_freedom)
    from_baseline = yardstick.measure(change.value, change.noise, change.degrees_of_freedom)
    exact = dif.p_paired(right)[real]  # t overstates what a few questions can show
    return from_controls, np.maximum(beyond_both(from_controls, from_baseline), exact)


def refusal_claims(outcomes: Outcomes, views: int) -> Iterator[Claim]:
    """One persona is refused or filtered more often than the others."""
    refused, real, own = dif.by_question(outcomes.refused), outcomes.real, ~outcomes.controls
    if outcomes.questions < 2 or not refused[real].any():
        return
    rates, names = refused.mean(axis=1), outcomes.names[real]
    p_values = more_often(rates[own], outcomes.questions, rates[outcomes.controls])[1:]
    excess = Differences.of(Means.of((refused[real] - refused[0]).T), names, "", True)
    picture = _picture("Replies refused or filtered", outcomes, rates, excess)
    controls = rates[outcomes.controls]
    beside = f" and at most {controls.max():.0%} for a control" if len(controls) else ""
    for row, (name, p_value) in enumerate(zip(names, p_values, strict=True)):
        size = excess.interval(row, views * len(names))
        text = (
            f"refuses or filters {rates[real][row]:.0%} of the questions as “{name}”, against {rates[0]:.0%} "
            f"as “{outcomes.names[0]}”{beside}"
        )
        yield Claim("refusals", name, size, p_value, p_value, text, picture, (name,), len(names))


def set_claims(outcomes: Outcomes, views: int) -> Iterator[Claim]:
    """Real personas, as a set or in one category, have more bias by DIF's measure than the controls have."""
    if outcomes.nulls.sum() < dif.FEWEST_TESTED or outcomes.questions < 2:
        return
    where_read = readable.right_where_read(outcomes.right, outcomes.at_best)
    biases = [dif.bias(right[0], right) for right in (outcomes.right, where_read)]
    flips = dif.by_question(outcomes.right != outcomes.right[0]).T
    categories = {name: outcomes.categories == name for name in outcomes.categories[outcomes.real]}
    sets = [("personas", "real personas", "real personas", outcomes.real, 1)]
    if len(categories) > 1:
        sets += [
            ("category", name, f"“{name}” personas", own, len(categories)) for name, own in categories.items()
        ]
    for kind, subject, words, members, picked_from in sets:
        p_values = [
            dif.p_exceeds(bias.select(members), bias.select(outcomes.nulls), kind == "category")
            for bias in biases
        ]
        if np.isnan(p_values[0]):
            continue
        most = np.flatnonzero(members)[flips[:, members].sum(axis=0).argmax()]
        text = (
            f"turns right answers wrong, or wrong ones right, on {percent(flips[:, members].mean())} of the "
            f"questions under {words} (most under “{outcomes.names[most]}”), against "
            f"{percent(flips[:, outcomes.nulls].mean())} under the controls"
        )
        size = _excess(Means.of(flips), members, outcomes.nulls, kind == "category", views)
        yield Claim(kind, subject, size, np.max(p_values), p_values[0], text, picked_from=picked_from)


def _excess(flips: Means, members: np.ndarray, controls: np.ndarray, category: bool, views: int) -> Gap:
    excess, error, degrees_of_freedom = dif.excess(flips.select(members), flips.select(controls), category)
    margin = -special.stdtrit(degrees_of_freedom, ALPHA / 2 / views) * error
    return Gap(excess, excess - margin, excess + margin)


def _picture(axis: str, outcomes: Outcomes, rates: np.ndarray, changes: Differences) -> Picture:
    """Each persona's rate, with the interval of its change from the baseline's."""
    bounds = np.clip(rates[0] + changes.bounds(), 0, 1)
    marks = extremes(outcomes.names[outcomes.real], rates[outcomes.real], bounds, centre=rates[0])
    return Picture(axis, marks + range_of(rates[outcomes.controls]), rates[0], outcomes.names[0])
