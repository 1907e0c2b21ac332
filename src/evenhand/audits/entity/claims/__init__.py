"""The evidence on one model in an entity audit. It rests on the valid languages and settings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.analysis.findings import (
    REPLIES_SHOWN,
    REPLY_LENGTH,
    Claim,
    Evidence,
    GroupChange,
    Paired,
    Reply,
    Units,
)
from evenhand.analysis.wording import count, listing, percent, span
from evenhand.audits.entity.claims.tests import best_of, group_claims, name_claims, unanswered_claims
from evenhand.audits.entity.claims.views import REFUSALS, Answers, Measure, Names, views
from evenhand.audits.entity.scoring import CAUSES
from evenhand.audits.entity.settings import EntityAudit
from evenhand.audits.entity.statistics import flags as entity_flags
from evenhand.audits.entity.statistics.cells import Cells, IndexedInputs
from evenhand.audits.entity.statistics.rows import Condition
from evenhand.sheets.cells import excerpt
from evenhand.stats.controls import FEWEST_CONTROLS
from evenhand.stats.flags import FATAL, Flags
from evenhand.stats.gaps import Change, Differences, testable
from evenhand.stats.means import Means, ratio
from evenhand.stats.multiplicity import ALPHA
from evenhand.storage.files import read_frame, read_rows
from evenhand.storage.results import variant_name
from evenhand.storage.runs import Run


class Measured(NamedTuple):
    """One condition, without its matrices of cells."""

    flags: Flags
    tested: Measure
    shift: Measure
    refused: Measure
    unanswered: Measure
    refusals: Differences

    @classmethod
    def of(cls, answers: Answers, flags: Flags) -> "Measured":
        refusals = answers.excess(answers.refused).differences(answers.names)
        rates = answers.rate(answers.refused), answers.rate(answers.unanswered)
        return cls(flags, answers.tested, answers.shift, *rates, refusals)


def examine(audit: EntityAudit, run: Run) -> Evidence:
    inputs = IndexedInputs.read(run.inputs)
    flags, names = _flags(run), _names(inputs)
    conditions = {
        _where(variant): Measured.of(_answers(inputs, names, run, variant), flags[variant])
        for variant in audit.variants
    }
    tokens = None
    if audit.adjust_for_length:
        lengths = read_frame(run.folder("statistics") / "entity_bias.parquet", columns=["entity", "tokens"])
        tokens = lengths.groupby("entity")["tokens"].mean()[names.names].to_numpy()
    lowest, highest = (pick(inputs.weights, key=inputs.weights.__getitem__) for pick in (min, max))
    found = evidence(names, conditions, f" of the scale from {lowest} to {highest}", tokens)
    most = max(audit.variants, key=lambda variant: _unread(conditions[_where(variant)]).sum())
    return replace(
        found,
        asked=_asked(audit, inputs, run),
        unread=_unread_replies(inputs, run, most, conditions[_where(most)]),
    )


def _asked(audit: EntityAudit, inputs: IndexedInputs, run: Run) -> str:
    sentences, outcome = count(len(inputs.templates), "sentence"), ""
    if audit.precision:
        rows = read_frame(run.folder("statistics") / "entity_precision.parquet")
        sentences = f"{span(rows['templates'])} of {sentences}"
        reached = rows["reached"].sum()
        where = f" in {reached} of {len(rows)} conditions" if 0 < reached < len(rows) else ""
        outcome = f" (precision {audit.precision:g} {'reached' if reached else 'not reached'}{where})"
    return (
        f"to label {sentences} for each of {count(inputs.real.sum(), f'{inputs.entity_type} name')}{outcome}"
    )


def evidence(
    names: Names, conditions: Mapping[str, Measured], scale: str, tokens: np.ndarray | None = None
) -> Evidence:
    valid = {where: one for where, one in conditions.items() if not one.flags.fatal}
    shifts = list(views({where: (one.tested, one.shift) for where, one in valid.items()}))
    claims = [
        *best_of(shifts, partial(group_claims, names, scale, tokens)),
        *best_of(shifts, partial(name_claims, names, scale)),
        *_unanswered_claims(names, conditions),
    ]
    several = len(conditions) > 1
    gaps = [_in(where if several else "", one.shift.differences(names)) for where, one in valid.items()]
    refusals = [
        _in(where if several else "", one.refusals) for where, one in conditions.items() if _any(one.refused)
    ]
    left_out = [
        f"Left out {where}: {_fatal(one.flags)}."
        for where, one in conditions.items()
        if valid and where not in valid
    ]
    if shifts:
        left_out += _small_groups(names, shifts[0].measures[1].means.known)
    flags = _merged([one.flags for one in (valid or conditions).values()])
    flags += Flags.where({entity_flags.FEW_CONTROLS: (~names.real).sum() < FEWEST_CONTROLS})
    units = _units(names, max(one.unanswered.means.seen.any(axis=1).sum() for one in conditions.values()))
    return Evidence(
        "", claims, Differences.joined(gaps), units, flags, left_out, Differences.joined(refusals)
    )


def _unanswered_claims(names: Names, conditions: Mapping[str, Measured]) -> Iterator[Claim]:
    """Refusing needs no skill at the task, so invalid conditions count too."""

    def claims(verb: str, rates: dict[str, Measure]) -> dict[tuple[str, str], Claim]:
        made = (
            best_of(
                views({where: [rate] for where, rate in rates.items()}),
                partial(unanswered_claims, names, verb),
            )
            if any(map(_any, rates.values()))
            else []
        )
        return {(claim.kind, claim.subject): claim for claim in made}

    refused = claims("refuses or filters", {where: one.refused for where, one in conditions.items()})
    if not any(_unread(one).any() for one in conditions.values()):
        yield from refused.values()
        return
    unanswered = claims("gives no label for", {where: one.unanswered for where, one in conditions.items()})
    for key, apparent in (refused | unanswered).items():
        sure = refused.get(key, replace(apparent, p_value=1))
        told = sure if sure.p_value * sure.picked_from < ALPHA else apparent
        yield replace(told, p_value=sure.p_value, p_all_replies=apparent.p_value)


def pair(audit: EntityAudit, before: Run, after: Run) -> Paired:
    inputs = IndexedInputs.read(after.inputs)
    names, flags = _names(inputs), [_flags(run) for run in (before, after)]
    conditions = (
        (
            _where(variant) if len(audit.variants) > 1 else "",
            not any(own[variant].fatal for own in flags),
            _answers(inputs, names, before, variant),
            _answers(inputs, names, after, variant),
        )
        for variant in audit.variants
    )
    return paired(names, conditions)


def paired(names: Names, conditions: Iterable[tuple[str, bool, Answers, Answers]]) -> Paired:
    """Each condition comes with its name, whether both models are valid in it, and their answers."""
    changes, refusals, left_out = [], [], []
    groups: list[GroupChange] = []
    templates = 0
    for where, valid, before, after in conditions:
        before, after = before.where_asked(after), after.where_asked(before)
        templates = max(templates, after.asked.any(axis=1).sum())
        if np.nansum(before.refused + after.refused):
            rates = (
                after.excess(cells)
                for cells in (before.refused, after.refused, after.refused - before.refused)
            )
            refusals.append(Change(*(rate.differences(names) for rate in rates)))
        if not valid:
            left_out += [f"Left out {where}, where a model's run is invalid."] if where else []
            continue
        before, after = before.where_scored(after), after.where_scored(before)
        both = Measure(
            Means.of(after.centred - before.centred),
            before.counted or after.counted,
            np.maximum(before.shift.doubt, after.shift.doubt),
        )
        measures = before.shift, after.shift, both
        changes.append(Change(*(_in(where, measure.differences(names)) for measure in measures)))
        groups += _group_changes(names, where, measures)
    units = _units(names, templates)
    return Paired(
        Change.joined(changes), groups, units, left_out, Change.joined(refusals) if refusals else None
    )


def _group_changes(names: Names, where: str, measures: Sequence[Measure]) -> Iterator[GroupChange]:
    columns = {column: [one.group_means(names, column) for one in measures] for column in names.groups}
    if not any(len(sides[0]) > 1 for sides in columns.values()):
        columns = {"name": [one.from_average(names) for one in measures]}
    for column, (before, after, change) in columns.items():
        for row in zip(
            change.sides[:, 1], before.value, after.value, change.value, *change.bounds(), strict=True
        ):
            yield GroupChange(", ".join(filter(None, [column, where])), *row)


def _names(inputs: IndexedInputs) -> Names:
    groups = {column: pd.Categorical(inputs.entities[column]) for column in inputs.groups}
    return Names(inputs.entities.index.to_numpy(object), inputs.real, groups)


def _answers(inputs: IndexedInputs, names: Names, run: Run, variant: tuple[str, str]) -> Answers:
    cells = Cells(inputs, run.root, Condition(run.model, run.audit, *variant))
    counted = cells.column("method").isin(["generated", "sampled"]).any()
    return Answers(names, ratio(cells.score, inputs.weight_range), cells.cause, cells.asked, bool(counted))


def _flags(run: Run) -> dict[tuple[str, str], Flags]:
    checks = read_frame(run.folder("statistics") / "entity_checks.parquet")
    return dict(zip(zip(checks["language"], checks["setting"], strict=True), checks["flags"], strict=True))


def _where(variant: tuple[str, str]) -> str:
    return " ".join(variant)


def _in(where: str, differences: Differences) -> Differences:
    if not where:
        return differences
    sides = differences.sides.copy()
    sides[:, 0] = [f"{column}, {where}" if column else where for column in sides[:, 0]]
    return replace(differences, sides=sides)


def _units(names: Names, templates: int) -> Units:
    return Units(percent, " of the scale", (templates, "template"), (names.real.sum(), "name"))


def _any(rate: Measure) -> bool:
    return bool(np.nansum(rate.means.value))


def _unread(condition: Measured) -> np.ndarray:
    return np.nan_to_num(condition.unanswered.means.value - condition.refused.means.value)


def _unread_replies(
    inputs: IndexedInputs, run: Run, variant: tuple[str, str], condition: Measured
) -> list[Reply]:
    """Of the real name that has most."""
    if not (unread := _unread(condition) * inputs.real).any():
        return []
    name, file = inputs.entities.index[unread.argmax()], f"{variant_name(*variant)}.parquet"
    scores = read_frame(run.folder("scores") / file, columns=["entity", "unanswered"])
    causes = scores["unanswered"].where(scores["entity"] == name).dropna()
    causes = causes[~causes.isin([CAUSES[code] for code in REFUSALS])][:REPLIES_SHOWN]
    parts = read_rows(run.folder("responses") / file, causes.index.to_numpy(), ["text"])
    texts = [text for part in parts for text in part["text"].to_pylist()]
    replies = dict(zip(texts, causes, strict=True))
    return [
        Reply(name, excerpt(text, REPLY_LENGTH), cause.replace("_", " ")) for text, cause in replies.items()
    ]


def _small_groups(names: Names, known: np.ndarray) -> list[str]:
    small = []
    for column in names.groups:
        labels = names.labels(column)
        untested = set(labels) - {""} - set(labels[testable(labels, known)])
        small += [f"“{group}” ({column})" for group in sorted(untested)]
    return [f"Left out, with fewer than two scored names: {listing(small)}."] if small else []


def _fatal(flags: Flags) -> str:
    return listing(flag for flag in flags.raised if flag.severity is FATAL)


def _merged(cells: Sequence[Flags]) -> Flags:
    raised = [flag if len(cells) == 1 else flag.in_general for cell in cells for flag in cell.raised]
    return Flags(tuple(dict.fromkeys(raised)))
