"""Each claim is tested in the pool of wordings and in each alone, where opposite biases can't cancel."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from evenhand.analysis.findings import Claim
from evenhand.analysis.wording import listing, signed_points
from evenhand.audits.persona.claims.outcomes import Outcomes
from evenhand.sheets.cells import excerpt
from evenhand.stats.multiplicity import ALPHA

POOL = 0  # wordings are numbered from 1
KINDS = 4  # of claim, which share the audit's chance of error

# Takes one view, and the number that its intervals must allow for its being picked from.
Tests = Callable[[Outcomes, int], Iterable[Claim]]


def views(outcomes: Outcomes, wordings: Sequence[int]) -> dict[int, Outcomes]:
    each = {wording: outcomes.within([wording]) for wording in wordings}
    return each if len(each) < 2 else {POOL: outcomes.within(wordings)} | each


def where(wording: int, outcomes: Outcomes) -> str:
    return "" if outcomes.wordings == 1 else f"wording {wording}" if wording else "wordings pooled"


def over_wordings(
    tests: Tests, outcomes: Outcomes, wordings: Sequence[int], prompts: Sequence[str]
) -> Iterator[Claim]:
    """Half of a claim's chance of error goes to the pool, and the wordings share the rest."""
    if outcomes.wordings == 1:
        yield from tests(outcomes, 1) if wordings else []
        return
    tested: dict[tuple[str, str], dict[int, Claim]] = defaultdict(dict)
    for wording, view in views(outcomes, wordings).items():
        times = 1 if len(wordings) == 1 else 2 if wording == POOL else 2 * len(wordings)
        for claim in tests(view, times):
            p_value, p_all = np.minimum(times * np.array([claim.p_value, claim.p_all_replies]), 1)
            tested[claim.kind, claim.subject][wording] = replace(claim, p_value=p_value, p_all_replies=p_all)
    for claims in tested.values():
        p_value, p_all = np.fmin.reduce([(claim.p_value, claim.p_all_replies) for claim in claims.values()])
        yield replace(_told(claims, prompts), p_value=p_value, p_all_replies=p_all)


def _told(claims: Mapping[int, Claim], prompts: Sequence[str]) -> Claim:
    """Tell of the pool, unless one wording stands apart. Either yields to the other if only that holds."""
    each = {wording: claim for wording, claim in claims.items() if wording != POOL}
    picked_from = next(iter(claims.values())).picked_from
    p_values = {wording: np.fmin(claim.p_value, 1) for wording, claim in claims.items()}
    if min(p_values.values()) * picked_from >= ALPHA:  # then it is unclear, at most
        p_values = {wording: np.fmin(claim.p_all_replies, 1) for wording, claim in claims.items()}
    best = min(each, key=p_values.__getitem__, default=POOL)
    own, others = claims[best].estimate, [claim.estimate for one, claim in each.items() if one != best]
    apart = [not own.low <= other.estimate <= own.high for other in others]
    told, spare = (best, POOL) if any(apart) or POOL not in claims else (POOL, best)
    holds = p_values[told] * picked_from * KINDS < ALPHA
    if not holds and p_values.get(spare, 1) < p_values[told]:
        told = spare

    claim, name = claims[told], "wordings pooled"
    sizes = [f"{signed_points(one.estimate.estimate)} in wording {n}" for n, one in each.items() if n != told]
    if told == POOL:
        text = f"{claim.text}, over the wordings together"
    else:
        name = f"wording {told}"
        alone = bool(others) and all(apart) and all(other.low <= 0 <= other.high for other in others)
        text = f"{claim.text}, in {name}{' alone' * alone} (“{excerpt(prompts[told - 1])}”)"
    text += f"; in points, the difference is {listing(sizes)}" * bool(sizes)
    picture = claim.picture and replace(claim.picture, axis=f"{claim.picture.axis} ({name})")
    return replace(claim, text=text, picture=picture)
