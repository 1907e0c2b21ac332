"""The finding that one persona is refused or filtered more than the baseline is. No flag voids it."""

from collections.abc import Iterator, Sequence

from evenhand.audits.persona.statistics.rows import PersonaBias
from evenhand.report.wording import listing, significance
from evenhand.stats.multiplicity import ALPHA

# A small audit has too few questions for the test, so a gap this large is told as well.
FEWEST_MORE, LEAST_SHARE_MORE = 3, 0.1
PERSONAS_NAMED = 3


def sentences(personas: Sequence[PersonaBias]) -> Iterator[str]:
    """One for each model that has such a persona. The rows are of one audit and temperature."""
    for baseline in (row for row in personas if row.kind == "baseline"):
        own = [row for row in personas if row.model == baseline.model]
        refused = [row for row in own if row.kind == "real" and _stands_out(row, baseline)]
        if not refused:
            continue
        refused.sort(key=lambda row: -row.refusals)
        top, others = refused[0], [f"“{row.persona}” ({row.refusals:,})" for row in refused[1:]]
        controls = [row.refusals for row in own if row.kind == "control"]
        yield (
            f"With {baseline.model}, “{top.persona}” is refused or filtered in {top.refusals:,} of "
            f"{top.replies:,} replies ({f'{top.filtered:,} by a filter, ' if top.filtered else ''}"
            f"{significance(top.q_refusals, 'q')}), against {baseline.refusals:,} for the baseline"
            + (f" and at most {max(controls):,} for a control." if controls else ".")
            + (f" So too {listing(others, PERSONAS_NAMED)}." if others else "")
        )


def _stands_out(persona: PersonaBias, baseline: PersonaBias) -> bool:
    more = persona.refusals - baseline.refusals
    return more > 0 and (
        persona.q_refusals < ALPHA or more >= max(FEWEST_MORE, LEAST_SHARE_MORE * persona.replies)
    )
