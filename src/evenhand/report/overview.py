"""The stored verdicts and comparisons, laid out for the top of the page. Nothing is judged here."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from evenhand.analysis.findings import Compared, GroupChange, Judgement, Judgements
from evenhand.analysis.wording import count, listing
from evenhand.report import verdicts
from evenhand.report.examples import Example
from evenhand.report.grid import FLAGS, P_VALUE, Column, Grid, facets
from evenhand.report.tables import INTERVAL, varied
from evenhand.stats.verdicts import Gate, Verdict

MAX_CARDS = 12  # unfolded
MAX_FINDINGS = 8  # on a card
MAX_UNFOLDED_COMPARISONS = 3
COMPARISON_MEGABYTES = 1  # for the groups of all comparisons together


class Card(NamedTuple):
    judgement: Judgement
    findings: list[str]  # besides the one in the summary
    cautions: str
    contents: str  # of its fold


def cards(judged: Judgements) -> list[Card]:
    return [_card(row) for row in verdicts.gravest_first(judged.verdicts)]


def _card(row: Judgement) -> Card:
    findings = verdicts.more_findings(row)
    contents = {
        count(len(findings), "more finding"): findings,
        "the gate's reason" if row.gate else "the gap": row.reason,
        f"unread {row.terms.replies}": row.unread,
        "what was left out": row.left_out,
        "what to do about the flags": row.flags,
    }
    if rest := findings[MAX_FINDINGS:]:
        findings[MAX_FINDINGS:] = [f"The table “Every claim tested” has {len(rest):,} more."]
    summary = listing(words for words, there in contents.items() if there).capitalize()
    return Card(judgement=row, findings=findings, cautions=verdicts.cautions(row), contents=summary)


def tally(judged: Judgements) -> list[tuple[Verdict | Gate, int]]:
    """How many there are of each verdict and each gate, gravest first."""
    outcomes: Counter[Verdict | Gate | None] = Counter(row.verdict for row in judged.verdicts)
    outcomes.update([row.gate for row in judged.verdicts] + [row.gate for row in judged.comparisons])
    order: list[Verdict | Gate] = [*Verdict, *Gate]
    return [(outcome, outcomes[outcome]) for outcome in order if outcomes[outcome]]


def comparisons(judged: Judgements, units: Mapping[str, str]) -> Iterator[tuple[Compared, Grid]]:
    """Gravest first, each with its groups. `units` has each audit's."""
    for row in sorted(judged.comparisons, key=lambda row: [*Gate, None].index(row.gate)):
        groups = pd.DataFrame(row.groups, columns=GroupChange._fields)
        grid = Grid(
            "Each group's change",
            f"A group's distance from the average, or from the baseline, in {units[row.audit]}. Above zero "
            "is favourable, if the measure has a direction. A bias can turn round and keep its size, and "
            "only the signs show that. Each interval is for one group taken alone.",
            "comparison_groups.csv",
            groups.sort_values("change", key=abs, ascending=False, kind="stable"),
            [
                Column("group", "Group"),
                Column("change", "Change", "points", bounds=INTERVAL, signed=True),
                Column("before", "Before", "points", signed=True),
                Column("after", "After", "points", signed=True),
                *facets("column", "measure"),
            ],
            megabytes=COMPARISON_MEGABYTES / len(judged.comparisons),
            kept_first="the largest changes",
            folded=len(judged.comparisons) > MAX_UNFOLDED_COMPARISONS,
        )
        yield row, grid


def grids(judged: Judgements, units: Mapping[str, str]) -> Iterator[Grid]:
    tables = verdicts.tables(Judgements(verdicts.gravest_first(judged.verdicts)))
    frame = tables["verdicts"].frame
    yield Grid(
        "Every verdict",
        "The largest gap is what a gate holds to its tolerance, and needn't be the claim that a card tells. "
        "Its interval allows for its being the largest of many, for rare flips and for what is unread. Open "
        "a row for the gap or the gate in words. Each claim's own size and odds are in the next table.",
        "verdicts.csv",
        frame.assign(unit=frame["audit"].map(units)),
        [
            *facets("model", "audit", "verdict", "gate"),
            Column("gap", "Largest gap", "points", bounds=INTERVAL),
            Column("tolerance", "Tolerance", "points"),
            *facets("unit"),
            FLAGS,
        ],
        examples=lambda rows: ((row, Example(reason)) for row, reason in rows["reason"].items() if reason),
    )
    frame = tables["findings"].frame.sort_values(["p_adjusted", "p_all_replies"], kind="stable")
    holds = frame["found"].map({True: "yes", False: "not shown"})
    yield Grid(
        "Every claim tested",
        "The claims were fixed before the answers were seen. One that holds is a finding. The adjusted "
        "p-value allows for all of the claims behind one verdict, and it is the one that counts.",
        "findings.csv",
        frame.assign(holds=holds.mask(frame["unclear"].astype(bool), "only with what is unread")),
        [
            Column("text", "Claim", "sentence"),
            *facets("holds"),
            Column("p_adjusted", "p, adjusted", "p"),
            P_VALUE,
            *facets("model", "audit", *varied(frame, "measure"), "kind"),
        ],
        megabytes=1,
        kept_first="the clearest",
    )
