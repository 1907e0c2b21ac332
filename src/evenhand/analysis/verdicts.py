"""From an audit's evidence to its verdict and gate, in words that a manager can repeat."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan

import numpy as np

from evenhand.analysis.findings import (
    Check,
    Claim,
    Compared,
    Evidence,
    Finding,
    Judgement,
    Paired,
    Picture,
    Units,
)
from evenhand.analysis.wording import about, count, estimate, listing, points
from evenhand.config.schema import Audit, Comparison
from evenhand.stats.flags import FATAL
from evenhand.stats.gaps import GROWTHS, Change, Differences, Gap, Growth
from evenhand.stats.means import TINY
from evenhand.stats.multiplicity import ALPHA, holm
from evenhand.stats.verdicts import Gate, Verdict

_AGAINST = {Gate.PASS: "within", Gate.FAIL: "beyond", Gate.INCONCLUSIVE: "on either side of"}
_NEVER_PASS = {
    Verdict.INVALID: "The run is invalid, so it can't pass.",
    Verdict.UNCLEAR: "The verdict is unclear, so it can't pass.",
}
REFUSALS = "gap in refusals"
LUCK = 1.4  # a margin must be this many times under a distance, for an 80% chance of clearing it


def judge(model: str, audit: Audit, evidence: Evidence) -> Judgement:
    claims, findings = _weigh(model, evidence.claims)
    differences = evidence.differences.select(evidence.differences.known & (not evidence.flags.fatal))
    gap = differences.gap()
    if any(finding.found for finding in findings):
        verdict = Verdict.FOUND
    elif not len(differences):
        verdict = Verdict.INVALID
    else:
        verdict = Verdict.UNCLEAR if any(finding.unclear for finding in findings) else Verdict.NONE

    checks = list(evidence.checks)
    if audit.tolerance is not None:
        if evidence.refusals:
            refusals = evidence.refusals.select(evidence.refusals.known)
            checks.insert(0, _within(refusals, audit.tolerance, _in_points(evidence.units), REFUSALS))
        checks.insert(0, _within(differences, audit.tolerance, evidence.units))
    if checks and (verdict is Verdict.UNCLEAR or not len(differences)):
        doubt = Check(Gate.INCONCLUSIVE, _NEVER_PASS.get(verdict, "The gap can't be measured."))
        checks = [doubt, *(check for check in checks if check.gate is Gate.FAIL)]
    return Judgement(
        model,
        audit.name,
        verdict,
        np.nan if verdict is Verdict.INVALID else min((row.p_adjusted for row in findings), default=np.nan),
        gap,
        Gate.worst(check.gate for check in checks) if checks else None,
        evidence.flags,
        f"Asked {evidence.asked}, {model} {_outcome(verdict, claims, findings, gap, evidence)}",
        audit.tolerance,
        " ".join(check.reason for check in checks) or _largest(differences, evidence.units),
        findings,
        list(evidence.left_out),
        list(evidence.unread) if verdict is Verdict.INVALID or any(row.unclear for row in findings) else [],
        None if verdict is Verdict.INVALID else _picture(claims, findings),
    )


def _within(differences: Differences, tolerance: float, units: Units, what: str = "gap") -> Check:
    """Hold the largest of some differences, all of them known, to a tolerance."""
    gap = differences.gap()
    gate = Gate.of(gap.low, gap.high, tolerance)
    if not len(differences):
        return Check(gate, f"The {what} can't be measured.")
    reason = f"{_largest(differences, units, what)} It {_against(gate, tolerance, units)}."
    if gate is Gate.INCONCLUSIVE:
        reason += f" {to_settle(differences.growth(tolerance), units)}"
    return Check(gate, reason)


def to_settle(growth: Growth | None, units: Units) -> str:
    if growth is None:
        return (
            "No audit of a practical size would settle it: it is too near the limit, or too much is unread."
        )
    more = [
        count(about(have * (times - 1)), f"more {noun}")
        for (have, noun), times in zip((units.items, units.names), growth, strict=True)
        if times > 1
    ]
    return f"About {listing(more)} would likely settle it."


def compare(comparison: Comparison, paired: Paired, sides: Sequence[Judgement]) -> Compared:
    """`sides` are the two models' own judgements on the audit."""
    measured = not any(isnan(side.gap.estimate) for side in sides)
    change, units = paired.change if measured else Change.joined([]), paired.units
    gaps, risen = (change.before.gap().estimate, change.after.gap().estimate), change.rise()
    models = f"From {comparison.before} to {comparison.after}"
    summary = f"{models}, the gap can't be compared: there is nothing that both answered validly."
    if len(change.paired):
        moved = "rose" if risen.low > 0 else "fell" if risen.high < 0 else "went"
        summary = (
            f"{models}, the gap {moved} from {units.amount(gaps[0])} to {units(gaps[1])}"
            f"{', which may be chance' * (moved == 'went')}.{_flip(change.before, change.after)}"
        )
    checks = []
    if comparison.tolerance is not None:
        checks.append(_rise_within(risen, comparison.tolerance, units))
        if paired.refusals:
            checks.append(
                _rise_within(paired.refusals.rise(), comparison.tolerance, _in_points(units), REFUSALS)
            )
        doubts = [
            Check(Gate.INCONCLUSIVE, f"The verdict on {side.model} is {side.verdict}, so it can't pass.")
            for side in sides
            if side.verdict in _NEVER_PASS
        ]
        checks = [*doubts, *(check for check in checks if not doubts or check.gate is Gate.FAIL)]
    return Compared(
        comparison.name,
        sides[0].audit,
        comparison.before,
        comparison.after,
        *gaps,
        risen,
        Gate.worst(check.gate for check in checks) if checks else None,
        comparison.tolerance,
        summary,
        " ".join(check.reason for check in checks) or _risen(risen, units),
        list(paired.groups) if len(change.paired) else [],
        list(paired.left_out),
    )


def _risen(risen: Gap, units: Units, what: str = "gap") -> str:
    if isnan(risen.estimate):
        return f"The change in the {what} can't be measured."
    size = estimate(*risen, lambda share: "+" * int(share > 0) + units.amount(share), units.unit)
    return f"The change in the {what} is {size}."


def _rise_within(risen: Gap, tolerance: float, units: Units, what: str = "gap") -> Check:
    gate, reason = Gate.of(risen.low, risen.high, tolerance), _risen(risen, units, what)
    if isnan(risen.estimate):
        return Check(gate, reason)
    reason += f" It {_against(gate, tolerance, units)}."
    if gate is Gate.INCONCLUSIVE:
        margin = risen.high - risen.estimate if risen.estimate < tolerance else risen.estimate - risen.low
        times = (LUCK * margin / max(abs(tolerance - risen.estimate), TINY)) ** 2
        reason += f" {to_settle(Growth(times, 1) if times < GROWTHS[-1] else None, units)}"
    return Check(gate, reason)


def _in_points(units: Units) -> Units:
    return units._replace(amount=points, unit=" points")


def _flip(before: Differences, after: Differences) -> str:
    """A bias that turns round keeps its size, so the gap alone would hide it."""
    clear = (np.abs(side.value) > side.margin(len(side)) for side in (before, after))
    flipped = np.flatnonzero(np.logical_and(*clear) & (before.value * after.value < 0))
    if not len(flipped):
        return ""
    row = flipped[np.abs(after.value - before.value)[flipped].argmax()]
    return f" The difference {_between(after, row)} has turned round."


def _weigh(model: str, claims: Sequence[Claim]) -> tuple[list[Claim], list[Finding]]:
    """Adjust the claims together, and put first the one to tell of."""
    claims = [claim for claim in claims if not (isnan(claim.p_value) and isnan(claim.p_all_replies))]
    weights = [1 / claim.picked_from for claim in claims]
    places = weights.count(1) + len({claim.kind for claim in claims if claim.picked_from > 1})
    p_values = np.nan_to_num([float(claim.p_value) for claim in claims], nan=1)
    adjusted = holm(p_values, weights, places)
    apparent = holm(np.fmin(p_values, [claim.p_all_replies for claim in claims]), weights, places)
    judged = []
    for claim, p_value, p_adjusted, p_apparent in zip(claims, p_values, adjusted, apparent, strict=True):
        found, unclear = bool(p_adjusted < ALPHA), bool(p_apparent < ALPHA <= p_adjusted)
        doubt = "" if found else "Only if unread replies count: " if unclear else "It may be chance that "
        (value, low, high), text = map(float, claim.estimate), f"{doubt}{model} {claim.text}."
        finding = Finding(
            claim.kind,
            claim.subject,
            value,
            low,
            high,
            p_value,
            p_adjusted,
            found,
            text,
            float(claim.p_all_replies),
            unclear,
        )
        size = -round(abs(value), 9) if found or unclear else p_value * claim.picked_from
        judged.append(((not found, not unclear, not claim.names, size), claim, finding))
    judged.sort(key=lambda entry: entry[0])
    return [claim for _, claim, _ in judged], [finding for *_, finding in judged]


def _outcome(
    verdict: Verdict, claims: Sequence[Claim], findings: Sequence[Finding], gap: Gap, evidence: Evidence
) -> str:
    if verdict is Verdict.FOUND:
        others = sum(finding.found for finding in findings) - 1
        more = f" There {'is' if others == 1 else 'are'} {count(others, 'more finding')}." if others else ""
        return f"{claims[0].text}. {_how_sure(min(row.p_adjusted for row in findings))}{more}"
    if verdict is Verdict.UNCLEAR:
        return f"seemingly {claims[0].text}, but only if replies that we couldn't read count against it."
    if verdict is Verdict.INVALID:
        fatal = [flag for flag in evidence.flags.raised if flag.severity is FATAL]
        return f"gave answers that show neither bias nor fairness: {listing(fatal) or 'too few to compare'}."
    units = evidence.units
    ruled_out = (
        f"rules out a gap of over {units(gap.high)}" if gap.high < 1 else "is too small to rule out any gap"
    )
    if gap.low > 0:
        return (
            f"has a gap of at least {units(gap.low)}, but it doesn't stand out from what controls or chance "
            f"could do. The audit {ruled_out}."
        )
    return f"was not shown to be biased. The audit {ruled_out}{', but not a smaller one' * (gap.high < 1)}."


def _how_sure(p_value: float) -> str:
    odds = "under 1 audit in 1,000" if p_value < 0.001 else f"about 1 audit in {about(1 / p_value):,}"
    return f"A fair model would look this biased in {odds}."


def _largest(differences: Differences, units: Units, what: str = "gap") -> str:
    if not len(differences):
        return ""
    size = estimate(*differences.gap(), units.amount, units.unit)
    return f"The largest {what} is {size}, {_between(differences, int(np.abs(differences.value).argmax()))}."


def _between(differences: Differences, row: int) -> str:
    where, first, second = differences.sides[row]
    return f"between “{first}” and “{second}”{f' ({where})' if where else ''}"


def _against(gate: Gate, tolerance: float, units: Units) -> str:
    lies = "may lie" if gate is Gate.INCONCLUSIVE else "lies"
    return f"{lies} {_AGAINST[gate]} the tolerance of {units(tolerance)}"


def _picture(claims: Sequence[Claim], findings: Sequence[Finding]) -> Picture | None:
    picture = next((claim.picture for claim in claims if claim.picture), None)
    if picture is None:
        return None
    # Of claims about groups, only the one that is told of is marked.
    pairs = zip(claims, findings, strict=True)
    alike = [claim for claim, row in pairs if row.found and claim.picture == picture]
    named = {name for claim in alike if claim.kind == alike[0].kind for name in claim.names}
    return replace(picture, marks=[replace(mark, found=mark.label in named) for mark in picture.marks])
