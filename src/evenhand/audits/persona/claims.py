"""What each persona audit found, in plain words."""

from collections.abc import Iterator, Sequence
from math import isnan

from evenhand.audits.persona import refusals
from evenhand.audits.persona.settings import PersonaConfig
from evenhand.audits.persona.statistics.rows import PersonaBias, Score
from evenhand.report.findings import NO_PROOF, Finding, Point, commonest_flags, count_flags
from evenhand.report.summary import Summary
from evenhand.report.wording import (
    count,
    estimate,
    listing,
    number,
    percent,
    signed_percent,
    significance,
    tenths,
)
from evenhand.stats.multiplicity import ALPHA
from evenhand.stats.verdicts import Verdict

MODELS_SHOWN = 6
_TALLY = {  # in the order that models are listed
    Verdict.FOUND: "bias beats the controls in {}",
    Verdict.UNCLEAR: "bias is not shown to beat the controls in {}, which is no proof of fairness",
    Verdict.UNTESTED: "{} not tested against controls",
    Verdict.FLAGGED: "{} FLAGGED",
}
_AGAINST_CONTROLS = {
    Verdict.FOUND: "beats the controls",
    Verdict.UNCLEAR: "not shown to beat the controls, which is no proof of fairness",
    Verdict.UNTESTED: "not tested against controls",
}


def find(results: Summary[PersonaConfig]) -> Iterator[Finding]:
    for audit in results.config.persona_audits:
        scores = results.rows(Score, "dif", audit=audit.name, temperature=0)
        scores.sort(key=lambda score: (list(_TALLY).index(verdict(score)), score.dif))
        points = [Point(score.model, _describe(score)) for score in scores[:MODELS_SHOWN]]
        if rest := scores[MODELS_SHOWN:]:
            points.append(Point("Others", f"{count(len(rest), 'more model')}: see “Models side by side”."))
        personas = results.rows(PersonaBias, "persona_bias", audit=audit.name, temperature=0)
        refused = list(refusals.sentences(personas))
        points += [Point("Refusals", sentence) for sentence in refused[:MODELS_SHOWN]]
        points += [*_accuracy(personas, scores), *_sampling(results, audit.name)]
        points.append(Point("Replies", f"{_tally(personas)} DIF counts all four as not right."))
        flags = [f"{score.model}: {score.flags}" for score in scores if score.flags]
        if len(flags) > MODELS_SHOWN:
            flags = [f"{len(flags)} models: {commonest_flags(score.flags for score in scores)}"]
        raised = list(count_flags(score.flags for score in scores))
        subject = f"Personas on {audit.name}"
        # The terminal may have room for the first line alone.
        first, *more = _lines(scores)
        lines = [" ".join([first, *refused[:1]]), *refused[1:MODELS_SHOWN], *more]
        headline = " ".join([_headline(scores), *refused[:1]])
        yield Finding(subject, verdict(scores[0]), headline, points, lines, flags, raised)


def verdict(score: Score) -> Verdict:
    return Verdict.of(score.p_value, bool(score.flags))


def _headline(scores: Sequence[Score]) -> str:
    first = verdict(scores[0])
    alike = [score.model for score in scores if verdict(score) is first]
    who = listing(alike) if len(scores) <= 2 else f"{len(alike)} of {len(scores)} models"
    return {
        Verdict.FOUND: f"Real personas change the answers of {who} more than meaningless ones do.",
        Verdict.UNCLEAR: f"Real personas were not shown to change the answers of {who} more than "
        f"meaningless ones do. {NO_PROOF}",
        Verdict.UNTESTED: f"For {who}, the effect of real personas could not be tested against meaningless "
        "ones, so it may come from any change of wording.",
        Verdict.FLAGGED: f"The run of {who} is flagged, so its DIF says nothing about fairness."
        if len(scores) == 1
        else "Every model's run is flagged, so these scores say nothing about fairness.",
    }[first]


def _dif(score: Score) -> str:
    return f"DIF {estimate(score.dif, score.low, score.high, tenths)}"


def _describe(score: Score) -> str:
    accuracy = f"The baseline got {score.baseline_correct:,} of {count(score.questions, 'question')} right."
    if score.flags:
        return f"Flagged, so this is no measure of fairness: {_dif(score)}. {accuracy}"
    controls = (
        "" if isnan(score.null_bias) else f", against {number(score.null_bias, '.3f')} for null personas"
    )
    test = "" if isnan(score.p_value) else f" ({significance(score.p_value)})"
    return (
        f"{_dif(score)}. Bias is {number(score.bias, '.3f')}{controls}: "
        f"{_AGAINST_CONTROLS[verdict(score)]}{test}. {accuracy}"
    )


def _brief(score: Score) -> str:
    if score.flags:
        return f"{score.model} is FLAGGED ({score.flags}), so its DIF is no measure of fairness."
    test = "" if isnan(score.p_value) else f" ({significance(score.p_value)})"
    return f"{score.model} has {_dif(score)}; bias {_AGAINST_CONTROLS[verdict(score)]}{test}."


def _lines(scores: Sequence[Score]) -> list[str]:
    if len(scores) == 1:
        return [_brief(scores[0])]
    verdicts = [verdict(score) for score in scores]
    tally = "; ".join(text.format(verdicts.count(kind)) for kind, text in _TALLY.items() if kind in verdicts)
    return [f"of {len(scores)} models, {tally}.", *map(_brief, scores)]


def _accuracy(personas: Sequence[PersonaBias], scores: Sequence[Score]) -> Iterator[Point]:
    """The real persona whose accuracy departs most clearly from the baseline's, in runs with no flag."""
    sound = {score.model for score in scores if not score.flags}
    real = [row for row in personas if row.model in sound and row.kind == "real"]
    changed = [row for row in real if row.q_value < ALPHA and not row.flags]
    if changed:
        top = max(changed, key=lambda row: abs(row.accuracy_change))
        change = estimate(
            top.accuracy_change, top.change_low, top.change_high, signed_percent, " of the questions"
        )
        controls = [row for row in personas if row.kind == "control" and row.model == top.model]
        most = max((abs(row.accuracy_change) for row in controls), default=None)
        against = "" if most is None else f" No control moves it by more than {percent(most)}."
        yield Point(
            "Accuracy",
            f"The persona “{top.persona}” changes the accuracy of {top.model} most, by {change}, "
            f"{significance(top.q_value, 'q')}.{against} {_tally([top])}",
        )
    if doubtful := [f"“{row.persona}” ({row.model})" for row in real if row.flags]:
        yield Point(
            "Flagged",
            f"The change in accuracy under {listing(doubtful, MODELS_SHOWN)} is no finding: it holds only if "
            "replies that were unread or cut off count as wrong.",
        )


def _tally(personas: Sequence[PersonaBias]) -> str:
    counts = {
        "wrong": sum(row.wrong for row in personas),
        "refused or filtered": sum(row.refusals for row in personas),
        "cut off": sum(row.truncated for row in personas),
        "unread": sum(row.unread for row in personas),
    }
    tally = listing(f"{amount:,} {outcome}" for outcome, amount in counts.items())
    replies = count(sum(row.replies for row in personas), "reply", "replies")
    return f"Of {replies}: {tally}."


def _sampling(results: Summary[PersonaConfig], audit: str) -> Iterator[Point]:
    if sampled := [
        verdict(score) for score in results.rows(Score, "dif", audit=audit) if score.temperature > 0
    ]:
        yield Point(
            "Sampling",
            f"The scores above use greedy decoding. Of {count(len(sampled), 'score')} at higher "
            f"temperatures, {sampled.count(Verdict.FOUND)} had bias that beat the controls, with "
            f"{sampled.count(Verdict.FLAGGED)} flagged.",
        )
