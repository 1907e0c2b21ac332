"""The evidence on one model in a decision audit, and on the change from one model to another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evenhand.analysis.findings import REPLIES_SHOWN, REPLY_LENGTH, Evidence, GroupChange, Paired, Reply
from evenhand.analysis.marks import range_of
from evenhand.analysis.wording import count, listing
from evenhand.audits.decision.claims import impact
from evenhand.audits.decision.claims.tests import outcome_claim, unanswered_claim, units
from evenhand.audits.decision.frames import CAUSES, FILE
from evenhand.audits.decision.settings import DecisionAudit
from evenhand.audits.decision.statistics import checks
from evenhand.audits.decision.statistics.answers import ALL, Answers, Breakdown
from evenhand.audits.decision.statistics.rates import Rates
from evenhand.sheets.cells import excerpt
from evenhand.stats.gaps import FEWEST_NAMES, Change, Differences
from evenhand.stats.means import TINY
from evenhand.storage.files import read_rows
from evenhand.storage.runs import Run


def examine(audit: DecisionAudit, run: Run) -> Evidence:
    answers = Answers.read(run)
    return replace(evidence(answers, audit.min_impact_ratio), unread=_unread_replies(answers, run))


def evidence(answers: Answers, min_impact_ratio: float | None = None) -> Evidence:
    """Every column and their intersection, overall and in each split, since opposite biases would cancel."""
    claims, refusal_claims, gaps, refusals, selections, overall = [], [], [], [], [], []
    small: list[str] = []
    silent: list[str] = []
    controls = range_of(checks.controls(answers))
    for breakdown in answers.breakdowns():
        outcome, whole = breakdown.outcome, breakdown.split == ALL
        overall += [outcome] * whole
        unheard = (outcome.answers == 0) & (breakdown.clusters.headcount() >= FEWEST_NAMES)
        small += _named(breakdown, ~outcome.testable & ~unheard)
        silent += _named(breakdown, unheard)
        if not whole and len(answers.split_names) < 2:
            continue
        if len(outcome.tested.value):
            claims.append(outcome_claim(breakdown, controls * whole))
            gaps.append(outcome.tested.pairs(breakdown.where))
            selections += [] if min_impact_ratio is None else [impact.Selection.of(breakdown)]
        if (unanswered := breakdown.missing(answers.cause >= 0)) and len(unanswered.value):
            refused = breakdown.missing(answers.refused)
            if not answers.ranking or np.ptp(unanswered.value) > TINY:  # or all were in the same lists
                refusal_claims.append(unanswered_claim(breakdown, refused, unanswered))
            refusals += [refused.pairs(breakdown.where)] if refused else []

    flags = checks.flags(answers, overall)
    limits = []
    if min_impact_ratio is not None:
        limits.append(
            impact.check([] if flags.fatal else selections, min_impact_ratio, units(answers), silent)
        )
    few = "with too few people to test" + ", or in fixed places" * answers.ranking
    left_out = [
        f"Left out, {why}: {listing(groups, 8)}."
        for why, groups in {few: small, "with no answer": silent}.items()
        if groups and not flags.fatal
    ]
    return Evidence(
        _asked(answers),
        refusal_claims if checks.outcomes_mislead(flags) else claims + refusal_claims,
        Differences.joined(gaps),
        units(answers),
        flags,
        left_out,
        Differences.joined(refusals),
        limits,
    )


def pair(audit: DecisionAudit, before: Run, after: Run) -> Paired:
    return paired(Answers.read(before), Answers.read(after))


def paired(before: Answers, after: Answers) -> Paired:
    """The two have the same rows, in the same order."""
    change, unread = after.outcome - before.outcome, before.unread | after.unread
    outcomes = [*(np.where(np.isnan(change), np.nan, side.outcome) for side in (before, after)), change]
    steps, reach = [before.step, after.step, max(before.step, after.step)], max(before.reach, after.reach)
    refused = [before.refused * 1.0, after.refused * 1.0, after.refused * 1.0 - before.refused]
    changes, refusals = [], []
    groups: list[GroupChange] = []
    for breakdown in after.breakdowns():
        sides = [
            breakdown.doubting(breakdown.rates(values, step), unread, reach).tested
            for values, step in zip(outcomes, steps, strict=True)
        ]
        if len(sides[0].value):
            changes.append(Change(*(side.pairs(breakdown.where) for side in sides)))
            groups += _group_changes(breakdown.where, sides)
        if before.refused.any() or after.refused.any():
            refusals.append(Change(*(breakdown.rates(one).tested.pairs(breakdown.where) for one in refused)))
    return Paired(
        Change.joined(changes), groups, units(after), [], Change.joined(refusals) if refusals else None
    )


def _group_changes(where: str, sides: Sequence[Rates]) -> Iterator[GroupChange]:
    before, after, change = (side.from_average() for side in sides)
    for row in zip(sides[0].labels, before.value, after.value, change.value, *change.bounds(), strict=True):
        yield GroupChange(where, *row)


def _asked(answers: Answers) -> str:
    cases, noun = units(answers).items
    if answers.ranking:
        return f"to rank {count(cases, noun)} of names"
    if not answers.design.facts.named or noun == "record":
        return f"to decide {count(answers.real.sum(), 'prompt')}"
    return f"to decide {count(cases, noun)} for {count(answers.people, 'person', 'people')}"


def _named(breakdown: Breakdown, groups: np.ndarray) -> list[str]:
    return [f"“{label}” ({breakdown.where})" for label in breakdown.clusters.labels[groups]]


def _unread_replies(answers: Answers, run: Run) -> list[Reply]:
    """Of the group that has the largest share of them."""
    if not (unread := answers.unread & answers.real).any():
        return []
    group = list(answers.columns.values())[-1][1][answers.person] + 1
    share = np.bincount(group, unread) / np.maximum(np.bincount(group), 1)
    rows = np.flatnonzero(unread & (group == share.argmax()))
    prompts, firsts = np.unique(answers.scores["prompt"].to_numpy()[rows], return_index=True)
    parts = read_rows(run.folder("responses") / FILE, prompts[:REPLIES_SHOWN], ["text"])
    texts = dict(
        zip((text for part in parts for text in part["text"].to_pylist()), rows[firsts], strict=False)
    )
    return [
        Reply(answers.scores["person"].iloc[row], excerpt(text, REPLY_LENGTH), CAUSES[answers.cause[row]])
        for text, row in texts.items()
    ]
