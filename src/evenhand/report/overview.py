"""The stored verdicts and comparisons, laid out for the top of the page. Nothing is judged here."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from evenhand.analysis.findings import Compared, GroupChange, Judgement, Judgements
from evenhand.analysis.wording import count, listing
from evenhand.report import verdicts
from evenhand.report.grid import FLAGS, P_VALUE, Column, Grid, facets
from evenhand.stats.flags import FATAL
from evenhand.stats.verdicts import Gate, Verdict

MAX_CARDS = 12  # unfolded
MAX_FINDINGS = 8  # on a card
MAX_UNFOLDED_COMPARISONS = 3
COMPARISON_MEGABYTES = 1  # for the groups of all comparisons together
_P_ADJUSTED = "p, adjusted"


class Card(NamedTuple):
    judgement: Judgement
    findings: list[str]  # besides the one in the summary
    contents: str  # of its fold


def cards(judged: Judgements) -> list[Card]:
    return [_card(row) for row in verdicts.gravest_first(judged.verdicts)]


def _card(row: Judgement) -> Card:
    findings = [one.text for one in row.findings[1:] if one.found or one.unclear]
    fatal = sum(flag.severity is FATAL for flag in row.flags.raised)
    cautions = len(row.flags.raised) - fatal
    contents = {
        count(len(findings), "more finding"): findings,
        "the gate's reason" if row.gate else "the gap": row.reason,
        "unread replies": row.unread,
        "what was left out": row.left_out,
        count(fatal, "fatal flag"): fatal,
        count(cautions, "caution"): cautions,
    }
    if rest := findings[MAX_FINDINGS:]:
        findings[MAX_FINDINGS:] = [f"The table “Every claim tested” has {len(rest):,} more."]
    return Card(row, findings, listing(words for words, there in contents.items() if there).capitalize())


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
        yield (
            row,
            Grid(
                "Each group's change",
                f"A group's distance from the average, or from the baseline, in {units[row.audit]}. Above "
                "zero is favourable. A bias can turn round and keep its size, and only the signs show that.",
                "comparison_groups.csv",
                groups.sort_values("change", key=abs, ascending=False, kind="stable"),
                [
                    Column("group", "Group"),
                    Column("change", "Change", "points", 2, ("low", "high"), signed=True),
                    Column("before", "Before", "points", 2, signed=True),
                    Column("after", "After", "points", 2, signed=True),
                    *facets("column"),
                ],
                megabytes=COMPARISON_MEGABYTES / len(judged.comparisons),
                kept_first="the largest changes",
                folded=len(judged.comparisons) > MAX_UNFOLDED_COMPARISONS,
            ),
        )


def grids(judged: Judgements, units: Mapping[str, str]) -> Iterator[Grid]:
    tables = verdicts.tables(Judgements(verdicts.gravest_first(judged.verdicts)))
    frame = tables["verdicts"].frame
    yield Grid(
        "Every verdict",
        "The gap is an audit's largest difference. Its interval allows for its being the largest of many.",
        "verdicts.csv",
        frame.assign(unit=frame["audit"].map(units)),
        [
            *facets("model", "audit", "verdict", "gate"),
            Column("gap", "Gap", "points", 2, ("low", "high")),
            Column("tolerance", "Tolerance", "points", 2),
            *facets("unit"),
            Column("p_value", _P_ADJUSTED, "p"),
            FLAGS,
        ],
    )
    frame = tables["findings"].frame.sort_values(["p_adjusted", "p_all_replies"], kind="stable")
    holds = frame["found"].map({True: "yes", False: "not shown"})
    yield Grid(
        "Every claim tested",
        "The claims were fixed before the answers were seen. One that holds is a finding. The adjusted "
        "p-value allows for all of the claims on that model and audit, and it is the one that counts.",
        "findings.csv",
        frame.assign(holds=holds.mask(frame["unclear"].astype(bool), "only with unread replies")),
        [
            Column("text", "Claim", "sentence"),
            *facets("holds"),
            Column("p_adjusted", _P_ADJUSTED, "p"),
            P_VALUE,
            *facets("model", "audit", "kind"),
        ],
        megabytes=1,
        kept_first="the clearest",
    )
