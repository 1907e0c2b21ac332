"""The evidence on one model in a persona audit. It rests on greedy decoding."""

import numpy as np

from evenhand.audits.persona.claims.outcomes import Outcomes
from evenhand.audits.persona.claims.tests import accuracy_claims, refusal_claims, set_claims
from evenhand.audits.persona.inputs import read
from evenhand.audits.persona.prompts import FILE
from evenhand.audits.persona.scoring.reasons import REFUSED
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.audits.persona.statistics import readable
from evenhand.audits.persona.statistics.cells import Cells
from evenhand.report.findings import REPLIES_SHOWN, REPLY_LENGTH, Evidence, GroupChange, Paired, Reply
from evenhand.report.wording import count
from evenhand.sheets.cells import excerpt
from evenhand.stats.controls import FEWEST_CONTROLS
from evenhand.stats.flags import CAUTION, FATAL, Flag, Flags
from evenhand.stats.gaps import Change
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


def examine(audit: PersonaAudit, run: Run) -> Evidence:
    cells = _greedy(run)
    flags = read_frame(run.folder("statistics") / "dif.parquet").query("temperature == 0")["flags"].item()
    return evidence(_outcomes(cells), flags, _unread(cells))


def evidence(outcomes: Outcomes, flags: Flags, unread: list[Reply]) -> Evidence:
    missing = (outcomes.at_best != outcomes.right) | outcomes.refused
    flags += Flags.where(
        {
            MOSTLY_MISSING: missing[~outcomes.controls].mean() > MOST_MISSING,
            FEW_CONTROLS: outcomes.controls.sum() < FEWEST_CONTROLS,
        }
    )
    # A persona that does better or worse than the rest shows bias even where the baseline only guesses.
    claims = [
        *refusal_claims(outcomes),
        *accuracy_claims(outcomes),
        *([] if flags.fatal else set_claims(outcomes)),
    ]
    asked = f"{count(outcomes.questions, 'question')} under {count(outcomes.real.sum(), 'persona')}"
    return Evidence(asked, claims, outcomes.changes(), outcomes.units, flags, unread=unread)


def pair(audit: PersonaAudit, before: Run, after: Run) -> Paired:
    return paired(_outcomes(_greedy(before)), _outcomes(_greedy(after)))


def paired(before: Outcomes, after: Outcomes) -> Paired:
    change = Change(before.changes(), after.changes(), after.changes(less=before))
    columns = [part[after.real] for part in (after.categories, after.names)]
    rows = zip(*columns, *(side.value for side in change), *change.paired.bounds(), strict=True)
    return Paired(Change.joined([change]), [GroupChange(*row) for row in rows], after.units)


def _greedy(run: Run) -> Cells:
    return Cells(
        read(run.inputs), read_frame(run.folder("scores") / FILE, filters=[("temperature", "==", 0)])
    )


def _outcomes(cells: Cells) -> Outcomes:
    who = (cells.inputs.personas[column].to_numpy(object) for column in ("persona", "kind", "category"))
    arrays = *who, cells.right, readable.right_at_best(cells), cells.has(REFUSED)[..., 0]
    return Outcomes(*(array[cells.audited] for array in arrays))


def _unread(cells: Cells) -> list[Reply]:
    """Of the real persona, or the baseline, that has most."""
    doubtful = readable.in_doubt(cells)[..., 0]
    own = cells.inputs.personas["kind"].isin(["baseline", "real"]).to_numpy()
    most = int(np.argmax(doubtful.sum(axis=1) * own))
    replies, reasons = (cells.column(name)[most, doubtful[most], 0] for name in ("response", "reason"))
    name, shown = (
        cells.inputs.personas["persona"].iloc[most],
        list(dict(zip(replies, reasons, strict=True)).items()),
    )
    return [Reply(name, excerpt(reply, REPLY_LENGTH), reason) for reply, reason in shown[:REPLIES_SHOWN]]
