"""The decision audit's claims: each one's test, its words and its picture."""

from dataclasses import replace
from typing import Any

from evenhand.analysis.findings import Claim, Mark, Picture, Units
from evenhand.analysis.marks import extremes
from evenhand.analysis.wording import estimate, percent, points
from evenhand.audits.decision.statistics.answers import ALL, Answers, Breakdown
from evenhand.audits.decision.statistics.rates import Rates
from evenhand.stats.multiplicity import ALPHA

OTHER_CASES = "; but the groups got different cases, and the gap may come from those"


def units(answers: Answers) -> Units:
    noun = "list" if answers.ranking else "record" if answers.cases == len(answers.case) else "case"
    sizes = (answers.cases, noun), (answers.people, "name")
    if answers.answer.kind == "number":
        return Units(percent, " of the scale", *sizes)
    return Units(points, " points", *sizes)


def outcome_claim(breakdown: Breakdown, controls: list[Mark]) -> Claim:
    """A column's groups differ. The test carries the variance between names, so it needs no control."""
    answers, rates = breakdown.answers, breakdown.outcome.tested
    higher, lower, size = rates.pairs().clearest()
    low, high = _of(rates, lower, higher)
    amount, unit, *_ = units(answers)
    gap = f"a gap of {estimate(*size, amount, unit)}"
    fewer, more = _of(breakdown.selection, lower, higher)
    rate = (
        f"{_shown(fewer, more)} of “{lower}” against {_shown(more, fewer)} of “{higher}” ({breakdown.where})"
    )
    rate += f", a ratio of {fewer / more:.2f}" if more > 0 else ""
    if answers.ranking:
        text, axis = f"ranks first {rate} and {gap}, allowing for position", "Ranked first"
    elif answers.binary:
        text, axis = f"selects {rate} and {gap}", "Selected"
    elif answers.answer.kind == "choice":
        axis = f"Probability of “{answers.answer.favourable}”"
        text = (
            f"gives “{answers.answer.favourable}” a probability of {_shown(low, high)} for “{lower}” against "
            f"{_shown(high, low)} for “{higher}” ({breakdown.where}), {gap}"
        )
        if fewer < more:
            text = f"selects {rate}; its probability of “{answers.answer.favourable}” shows {gap}"
    else:
        (worst, best), axis = answers.answer.range, "Answer, as a share of the scale"
        least, most = (f"{worst + share * (best - worst):,.4g}" for share in (low, high))
        text = f"answers {least} on average for “{lower}” against {most} for “{higher}”"
        text += f" ({breakdown.where}), {gap}"
    picture = _picture(rates, f"{axis}, by {breakdown.where}", (lower, higher), controls)
    p_all = rates.p_value()
    p_value = max(rates.discounted().p_value(), p_all) if rates.doubt.any() else p_all
    return _claim(breakdown, "groups", size, p_value, p_all, text, picture, (lower, higher))


def unanswered_claim(breakdown: Breakdown, refused: Rates | None, unanswered: Rates) -> Claim:
    """A column's groups go unanswered unequally. Only refusals and filters are surely the system's doing."""
    p_value, p_all = refused.p_value() if refused else 1.0, unanswered.p_value()
    sure = refused and (p_value <= p_all or p_value * _places(breakdown) < ALPHA)
    rates, verb = (refused, "refuses or filters") if refused and sure else (unanswered, "gives no answer to")
    more, less, size = rates.pairs().clearest()
    most, least = _of(rates, more, less)
    text = (
        f"{verb} {_shown(most, least)} of the prompts on “{more}” against {_shown(least, most)} on “{less}” "
        f"({breakdown.where})"
    )
    picture = _picture(rates, f"Prompts that it {verb}, by {breakdown.where}", (more, less), [])
    return _claim(breakdown, "refusals", size, p_value, p_all, text, picture, (more,))


def _claim(breakdown: Breakdown, kind: str, *fields: Any) -> Claim:
    """The columns share one place among the claims, and so do the splits, however many they are."""
    claim = Claim(kind + " in a split" * (breakdown.split != ALL), breakdown.where, *fields)
    caveat = "" if breakdown.answers.design.facts.same_cases else OTHER_CASES
    return replace(claim, text=claim.text + caveat, picked_from=_places(breakdown))


def _places(breakdown: Breakdown) -> int:
    answers = breakdown.answers
    return len(answers.columns) * (1 if breakdown.split == ALL else len(answers.split_names))


def _of(rates: Rates, *groups: str) -> list[float]:
    return [float(rates.value[rates.labels == group].clip(0, 1).item()) for group in groups]


def _shown(share: float, beside: float) -> str:
    """In whole percent, unless that would blur it with the other."""
    apart = abs(share - beside)
    return f"{share:.{0 if apart >= 0.1 or apart == 0 else 1 if apart >= 0.01 else 2}%}"


def _picture(rates: Rates, axis: str, keep: tuple[str, str], controls: list[Mark]) -> Picture:
    """The intervals are for distances from the average, and so leave out what cases do to all groups."""
    bounds = (rates.average + rates.from_average().bounds()).clip(0, 1)
    marks = extremes(rates.labels, rates.value.clip(0, 1), bounds, rates.average, keep)
    return Picture(axis, marks + controls, rates.average, "Average")
