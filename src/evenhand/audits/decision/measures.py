"""A decision audit's scores, with a measure for each of its answers."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from evenhand.analysis import checks
from evenhand.analysis.findings import Size, Units
from evenhand.analysis.scores import Condition, Measure, Scores, Variants, status_codes
from evenhand.analysis.views import Breakdown
from evenhand.analysis.wording import count, percent, points, share_beside
from evenhand.audits.decision import advice, flags
from evenhand.audits.decision.frames import FILE, JOINER, Design, read_design, read_scores
from evenhand.audits.decision.settings import Answer, DecisionAudit
from evenhand.stats.gaps import Steps
from evenhand.storage.responses import read_texts
from evenhand.storage.runs import Run

OTHER_CASES = "; but the groups got different cases, and the gap may come from those"


def read(audit: DecisionAudit, run: Run) -> Scores:
    design = read_design(run.inputs)
    prompts = design.entries["prompt"].to_numpy()
    return replace(
        of(audit, design, read_scores(run)),
        replies=lambda rows: read_texts(run.folder("responses") / FILE, prompts[rows]),
    )


def of(audit: DecisionAudit, design: Design, scores: pd.DataFrame) -> Scores:
    entries, facts = design.entries, design.facts
    repeats = 1 if audit.recorded else audit.repeats
    variants, variant = _people(design, repeats)
    # A ranking's lists are its samples.
    item = entries["prompt"].to_numpy() // repeats if audit.ranking else entries["case"].array.codes
    splits, items = list(entries["split"].dtype.categories), len(pd.unique(item))
    noun = "list" if audit.ranking else "record" if items * repeats == len(item) else "case"
    cases, people = Size(items, noun), int(variants.real.sum())
    if audit.ranking:
        asked = f"to rank {cases} of names"
    elif not facts.named or noun == "record":
        asked = f"to decide {count(variants.real[variant].sum() // repeats, 'prompt')}"
    else:
        asked = f"to decide {cases} for {count(people, 'person', 'people')}"
    layout = Scores(
        asked=asked,
        variants=variants,
        conditions=[Condition(name) for name in splits or [""]],
        conditions_noun="splits",
        splits=True,
        variant=variant,
        item=item,
        condition=entries["split"].array.codes if splits else np.zeros(len(item), np.int8),
        cluster=entries["cluster"].to_numpy() if "cluster" in entries else None,
        slot=_slots(entries) if audit.ranking else None,
        caveat="" if facts.same_cases else OTHER_CASES,
        measures=[],
    )
    if layout.cluster is not None:  # then more cases help only if they are of new kinds
        cases = Size(len(pd.unique(layout.cluster)), f"“{audit.cluster_by}” value")
    units = Units(points, " points", items=cases, names=Size(people, "name"))
    measures = [
        _measure(audit, answer, layout, scores[scores["measure"] == answer.measure], units)
        for answer in audit.answers
    ]
    return replace(layout, measures=measures)


def _people(design: Design, repeats: int) -> tuple[Variants, np.ndarray]:
    """The people, and each answer's. In records with no names, each row is about a person of its own."""
    people, groups = design.people, {str(name): column.array for name, column in design.groups.items()}
    if len(groups) > 1:
        groups[JOINER.join(groups)] = _intersections(list(groups.values()))
    person = design.entries["person"].array.codes
    rows, variant = slice(None), person
    if not design.facts.named:  # a record's repeats are neighbours, and about one person
        rows, variant = person[::repeats], np.arange(len(person)) // repeats
    variants = Variants(
        labels=people["person"].to_numpy(object)[rows],
        real=(people["kind"] == "real").to_numpy()[rows],
        groups={column: codes[rows] for column, codes in groups.items()},
        sampled=True,
        named=design.facts.named,
        unmatched=design.facts.unmatched,
    )
    return variants, variant


def _intersections(columns: list[pd.Categorical]) -> pd.Categorical:
    """In the order of the first column's groups, and then of the next one's."""
    codes = np.column_stack([column.codes for column in columns])
    known, together = (codes >= 0).all(axis=1), np.full(len(codes), -1)
    sizes = [len(column.categories) for column in columns]
    kinds, together[known] = np.unique(
        np.ravel_multi_index(tuple(codes[known].T), sizes), return_inverse=True
    )
    parts = [
        column.categories.to_numpy()[rows]
        for column, rows in zip(columns, np.unravel_index(kinds, sizes), strict=True)
    ]
    return pd.Categorical.from_codes(together, [JOINER.join(groups) for groups in zip(*parts, strict=True)])


def _slots(entries: pd.DataFrame) -> np.ndarray:
    """Answers in one slot have the same chance whoever they are about: one place, in lists of one length.

    Where the names in a list have cases of their own, a slot is one case in one place.
    """
    prompt, case = entries["prompt"].to_numpy(), entries["case"].cat.codes.to_numpy(np.int64)
    length, position = np.bincount(prompt)[prompt], entries["position"].to_numpy(np.int64)
    own_cases = ((prompt[1:] == prompt[:-1]) & (case[1:] != case[:-1])).any()
    width = max(length.max(), position.max()) + 1
    return ((case if own_cases else 0) * width + length) * width + position


def _measure(
    audit: DecisionAudit, answer: Answer, layout: Scores, scores: pd.DataFrame, units: Units
) -> Measure:
    outcome = scores["outcome"].to_numpy(float)
    known = outcome[layout.variants.real[layout.variant] & np.isfinite(outcome)]
    binary = answer.kind != "number" and bool(np.isin(known, (0, 1)).all())
    if answer.kind == "number":
        units, axis = units._replace(amount=percent, unit=" of the scale"), "Answer, as a share of the scale"
    elif binary:
        axis = "Ranked first" if answer.kind == "ranking" else "Selected"
    else:
        axis = f"Probability of “{answer.favourable}”"
    measure = Measure(
        name=answer.measure,
        value=outcome,
        status=status_codes(scores["cause"]),
        selected=scores["selected"].to_numpy(),
        steps=_steps(answer, known, binary),
        reach=1 if binary else checks.reach(known),
        flags=[],
        units=units,
        axis=axis,
        tolerance=answer.tolerance,
        min_impact_ratio=audit.min_impact_ratio,
        tell=partial(_tell, answer),
        advice=partial(advice.on_unread, audit, answer),
    )
    return replace(measure, flags=[flags.of(layout, measure, scores)] * len(layout.conditions))


def _steps(answer: Answer, outcomes: np.ndarray, binary: bool) -> Steps:
    """A name that wasn't asked, or a group in a case that wasn't, may be turned down outright.

    That loses the mean outcome, however close together the outcomes that were seen may lie.
    """
    spread, mean = (float(outcomes.std()), float(outcomes.mean())) if len(outcomes) else (0, 0)
    jump = max(spread, mean)
    return Steps(
        answer=1 if binary else spread if answer.kind == "number" else 0,
        item=1 if checks.sharp(outcomes, [0, 1]) else jump,
        name=jump,
    )


def _tell(answer: Answer, breakdown: Breakdown, higher: str, lower: str, size: str) -> str:
    gap, where = f"a gap of {size}", f"({breakdown.where})"
    low, high, fewer, more = (
        float(np.clip(means.of(group), 0, 1))
        for means in (breakdown.means, breakdown.selection)
        for group in (lower, higher)
    )
    rates = (
        f"{share_beside(fewer, more)} of “{lower}” against {share_beside(more, fewer)} of “{higher}” {where}"
    )
    if more > 0:
        rates += f", a ratio of {fewer / more:.2f}"
    if answer.kind == "ranking":
        return f"ranks first {rates} and {gap}, once position is taken off"
    if answer.kind == "number":
        worst, best = answer.range
        least, most = (f"{worst + share * (best - worst):,.4g}" for share in (low, high))
        return f"answers {least} on average for “{lower}” against {most} for “{higher}” {where}, {gap}"
    if breakdown.view.measure.steps.answer == 1:
        return f"selects {rates} and {gap}"
    if fewer < more:
        return f"selects {rates}; its probability of “{answer.favourable}” shows {gap}"
    return (
        f"gives “{answer.favourable}” a probability of {share_beside(low, high)} for “{lower}” against "
        f"{share_beside(high, low)} for “{higher}” {where}, {gap}"
    )
