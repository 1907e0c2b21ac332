"""Stored judgements as tables, and as text for a terminal."""

from collections.abc import Iterator
from dataclasses import astuple, fields

import pandas as pd

from evenhand.analysis.findings import Compared, Finding, GroupChange, Judgement, Judgements
from evenhand.analysis.wording import count, listing
from evenhand.report.tables import INTERVAL, Table
from evenhand.stats.flags import FATAL
from evenhand.stats.verdicts import Gate, Verdict

CAUTION = "Scores describe the model, not the people, countries or companies named."
SIZES = "Sizes are percentages of the scale, or percentage points."
MAX_SHOWN = 12  # verdicts on a terminal
MAX_FINDINGS = 3  # under each

VERDICTS = "model audit verdict p_value gap low high gate flags summary tolerance reason left_out"
COMPARISONS = (
    "comparison audit gap_before gap_after change low high gate before after tolerance summary reason"
)


def tables(judged: Judgements) -> dict[str, Table]:
    verdicts = [
        (
            *(row.model, row.audit, str(row.verdict), row.p_value, *row.gap, str(row.gate or ""), row.flags),
            *(row.summary, row.tolerance, row.reason, " ".join(row.left_out)),
        )
        for row in judged.verdicts
    ]
    findings = [(row.model, row.audit, *astuple(one)) for row in judged.verdicts for one in row.findings]
    comparisons = [
        (
            *(row.comparison, row.audit, row.gap_before, row.gap_after, *row.change, str(row.gate or "")),
            *(row.before, row.after, row.tolerance, " ".join([row.summary, *row.left_out]), row.reason),
        )
        for row in judged.comparisons
    ]
    groups = [(row.comparison, row.audit, *group) for row in judged.comparisons for group in row.groups]
    frames = {
        "verdicts": pd.DataFrame(verdicts, columns=VERDICTS.split()).astype({"tolerance": float}),
        "findings": pd.DataFrame(findings, columns=["model", "audit", *(f.name for f in fields(Finding))]),
        "comparisons": pd.DataFrame(comparisons, columns=COMPARISONS.split()).astype({"tolerance": float}),
        "comparison_groups": pd.DataFrame(groups, columns=["comparison", "audit", *GroupChange._fields]),
    }
    layouts = _verdicts, _findings, _comparisons, _comparison_groups
    return {name: layout(frame) for (name, frame), layout in zip(frames.items(), layouts, strict=True)}


def _gated(frame: pd.DataFrame) -> list[str]:
    return ["tolerance", "gate"] if any(frame["gate"]) else []


def _verdicts(frame: pd.DataFrame) -> Table:
    caption = (
        "Each model's verdict on each audit. The gap is the audit's largest difference, and the gate holds "
        f"it to the tolerance. Bold: bias found. {SIZES}"
    )
    shown = frame[["audit", "model", "verdict", "p_value", "gap", *INTERVAL, *_gated(frame), "flags"]]
    return Table(
        frame,
        caption,
        pd.DataFrame({"verdict": frame["verdict"] == str(Verdict.FOUND)}),
        notes=["flags"],
        shown=shown.rename(columns={"p_value": "p_adjusted"}),
        intervals={"gap": INTERVAL},
        percent=["gap", "tolerance"],
        sections=["audit"],
    )


def _findings(frame: pd.DataFrame) -> Table:
    caption = (
        "The claims behind each verdict. Bold: the claim holds, with p adjusted for the others of its model "
        f"and audit. {SIZES}"
    )
    return Table(
        frame,
        caption,
        pd.DataFrame({"estimate": frame["found"]}),
        headings={"kind": "Claim"},
        shown=frame[["audit", "model", "kind", "subject", "estimate", *INTERVAL, "p_adjusted"]],
        intervals={"estimate": INTERVAL},
        percent=["estimate"],
        sections=["audit", "model"],
    )


def _comparisons(frame: pd.DataFrame) -> Table:
    sections = ["comparison", "before", "after"]
    return Table(
        frame,
        f"The change in each audit's gap, its largest difference, from one model to another. {SIZES}",
        shown=frame[[*sections, "audit", "gap_before", "gap_after", "change", *INTERVAL, *_gated(frame)]],
        intervals={"change": INTERVAL},
        percent=["gap_before", "gap_after", "change", "tolerance"],
        sections=sections,
    )


def _comparison_groups(frame: pd.DataFrame) -> Table:
    return Table(
        frame,
        f"Each group's distance from the baseline or the average, under one model and another. {SIZES}",
        intervals={"change": INTERVAL},
        percent=["before", "after", "change"],
        sections=["comparison", "audit", "column"],
    )


def gravest_first(verdicts: list[Judgement]) -> list[Judgement]:
    return sorted(verdicts, key=lambda row: (row.gate is not Gate.FAIL, list(Verdict).index(row.verdict)))


def as_text(judged: Judgements) -> str:
    ordered = gravest_first(judged.verdicts)
    lines = [line for row in ordered[:MAX_SHOWN] for line in verdict_lines(row)]
    if rest := [row.verdict for row in ordered[MAX_SHOWN:]]:
        tally = ", ".join(f"{rest.count(verdict)} {verdict}" for verdict in Verdict if verdict in rest)
        lines.append(f"The report has {count(len(rest), 'more verdict')}: {tally}.")
    lines += [line for row in judged.comparisons for line in comparison_lines(row)]
    return "".join(f"{printable(line)}\n" for line in [*lines, CAUTION])


def verdict_lines(row: Judgement) -> Iterator[str]:
    yield f"{row.model} on {row.audit}: {row.verdict}"
    told = row.verdict in (Verdict.FOUND, Verdict.UNCLEAR)  # then the summary has the first finding
    others = [one.text for one in row.findings[told:] if one.found or one.unclear]
    details = [row.summary, *others[:MAX_FINDINGS]]
    if cautions := [flag for flag in row.flags.raised if flag.severity is not FATAL]:
        details.append(f"Caution: {listing(cautions)}.")
    details += [f"Unread, for “{reply.name}” ({reply.reason}): {reply.text}" for reply in row.unread]
    details += [*row.left_out, *_gate(row)]
    yield from (f"  {line}" for line in details)


def comparison_lines(row: Compared) -> Iterator[str]:
    yield f"Comparison {row.comparison} on {row.audit}"
    yield from (f"  {line}" for line in [row.summary, *row.left_out, *(_gate(row) or [row.reason])])


def _gate(row: Judgement | Compared) -> list[str]:
    return [f"Gate: {row.gate}. {row.reason}"] if row.gate else []


def printable(line: str) -> str:
    """A name can neither break the line nor command the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
