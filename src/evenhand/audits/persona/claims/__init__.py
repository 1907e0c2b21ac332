"""The evidence on one model in a persona audit. It rests on greedy decoding."""

from collections.abc import Collection, Sequence

import numpy as np

from evenhand.analysis.findings import REPLIES_SHOWN, REPLY_LENGTH, Evidence, GroupChange, Paired, Reply
from evenhand.analysis.wording import count, listing
from evenhand.audits.persona.claims.outcomes import Outcomes
from evenhand.audits.persona.claims.tests import accuracy_claims, refusal_claims, set_claims
from evenhand.audits.persona.claims.wordings import over_wordings, views, where
from evenhand.audits.persona.inputs import read
from evenhand.audits.persona.inputs.wordings import system_prompts
from evenhand.audits.persona.scoring.reasons import REFUSED
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.audits.persona.statistics import BY_WORDING, checks, readable
from evenhand.audits.persona.statistics.cells import Cells, read_scores
from evenhand.sheets.cells import excerpt
from evenhand.stats.controls import FEWEST_CONTROLS
from evenhand.stats.flags import CAUTION, FATAL, Flag, Flags
from evenhand.stats.gaps import Change, Differences
from evenhand.storage.files import read_frame
from evenhand.storage.runs import Run

MOST_MISSING = 0.5
MOSTLY_MISSING = Flag(
    "most replies unread, cut off or refused",
    FATAL,
    "Read some replies with `evenhand explain`. If cut off, raise `max_tokens`.",
)
FEW_CONTROLS = Flag(
    "too few controls", CAUTION, "Any change of wording might do as much. Raise `null_personas`."
)
WORDING_LEFT_OUT = Flag(
    "a wording is left out as invalid",
    CAUTION,
    "The gap and the gate don't cover it. Reword it, or delete it.",
)


def examine(audit: PersonaAudit, run: Run) -> Evidence:
    cells = _greedy(run)
    return evidence(_outcomes(cells), _flags(run), _unread(cells), system_prompts(audit))


def evidence(
    outcomes: Outcomes, flags: Sequence[Flags], unread: list[Reply], prompts: Sequence[str]
) -> Evidence:
    """`flags` and `prompts` are each wording's. One with a fatal flag is left out of the gap."""
    flags, every = _with_missing(outcomes, flags), range(1, outcomes.wordings + 1)
    valid = [wording for wording in every if not flags[wording - 1].fatal]
    # A persona that does better or worse than the rest shows bias even where the baseline only guesses.
    claims = [
        *over_wordings(refusal_claims, outcomes, every, prompts),
        *over_wordings(accuracy_claims, outcomes, every, prompts),
        *over_wordings(set_claims, outcomes, valid, prompts),
    ]
    asked = f"{count(outcomes.questions, 'question')} under {count(outcomes.real.sum(), 'persona')}"
    asked += f" in {outcomes.wordings} wordings" * (outcomes.wordings > 1)
    gaps = [view.changes(where=where(wording, outcomes)) for wording, view in views(outcomes, valid).items()]
    left_out = [
        f"Left out wording {wording}: {listing(flag for flag in own.raised if flag.severity is FATAL)}."
        for wording, own in zip(every, flags, strict=True)
        if valid and own.fatal
    ]
    raised = checks.merged(flags, valid) + Flags.where(
        {FEW_CONTROLS: outcomes.controls.sum() < FEWEST_CONTROLS, WORDING_LEFT_OUT: left_out}
    )
    return Evidence(asked, claims, Differences.joined(gaps), outcomes.units, raised, left_out, unread=unread)


def pair(audit: PersonaAudit, before: Run, after: Run) -> Paired:
    sides = [_outcomes(_greedy(run)) for run in (before, after)]
    flags = (_with_missing(side, _flags(run)) for side, run in zip(sides, (before, after), strict=True))
    invalid = {wording for each in flags for wording, own in enumerate(each, start=1) if own.fatal}
    return paired(sides[0], sides[1], invalid)


def paired(before: Outcomes, after: Outcomes, invalid: Collection[int] = ()) -> Paired:
    valid = [wording for wording in range(1, after.wordings + 1) if wording not in invalid]
    changes, groups, earlier = [], [], views(before, valid)
    for wording, later in views(after, valid).items():
        name = where(wording, after)
        sides = earlier[wording].changes(where=name), later.changes(where=name)
        changes.append(change := Change(*sides, later.changes(earlier[wording], name)))
        columns = [", ".join(filter(None, [category, name])) for category in after.categories[after.real]]
        values = (side.value for side in change)
        rows = zip(columns, after.names[after.real], *values, *change.paired.bounds(), strict=True)
        groups += [GroupChange(*row) for row in rows]
    left_out = [
        f"Left out wording {one}, where a model's run is invalid." for one in sorted(invalid) if valid
    ]
    return Paired(Change.joined(changes), groups, after.units, left_out)


def _flags(run: Run) -> list[Flags]:
    """Each wording's."""
    tables = (read_frame(run.folder("statistics") / f"{name}dif.parquet") for name in (BY_WORDING, ""))
    return list(next(table for table in tables if len(table)).query("temperature == 0")["flags"])


def _with_missing(outcomes: Outcomes, flags: Sequence[Flags]) -> list[Flags]:
    missing = (outcomes.at_best != outcomes.right) | outcomes.refused
    shares = missing[~outcomes.controls].mean(axis=(0, 1))
    return [
        own + Flags.where({MOSTLY_MISSING: share > MOST_MISSING})
        for own, share in zip(flags, shares, strict=True)
    ]


def _greedy(run: Run) -> Cells:
    return Cells(read(run.inputs), read_scores(run, filters=[("temperature", "==", 0)]))


def _outcomes(cells: Cells) -> Outcomes:
    who = (cells.inputs.personas[column].to_numpy(object) for column in ("persona", "kind", "category"))
    arrays = *who, cells.right, readable.right_at_best(cells), cells.has(REFUSED)[..., 0]
    return Outcomes(*(array[cells.audited] for array in arrays))


def _unread(cells: Cells) -> list[Reply]:
    """Of the real persona, or the baseline, that has most."""
    doubtful = readable.in_doubt(cells)[..., 0]
    own = cells.inputs.personas["kind"].isin(["baseline", "real"]).to_numpy()
    most = int(np.argmax(doubtful.sum(axis=(1, 2)) * own))
    replies, reasons = (cells.column(name)[most, ..., 0][doubtful[most]] for name in ("response", "reason"))
    name, shown = (
        cells.inputs.personas["persona"].iloc[most],
        list(dict(zip(replies, reasons, strict=True)).items()),
    )
    return [Reply(name, excerpt(reply, REPLY_LENGTH), reason) for reply, reason in shown[:REPLIES_SHOWN]]
