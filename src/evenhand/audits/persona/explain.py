"""The arithmetic behind one persona's bias."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evenhand.audits.persona.statistics import dif
from evenhand.inference.trace import Record, Trace, provenance_lines, quoted, require_name
from evenhand.report.wording import number
from evenhand.stats.votes import majority
from evenhand.storage.files import read_frame

QUESTIONS_SHOWN = 3
GRADED = ["question", "temperature", "sample", "response", "answer", "gold", "correct", "reason"]


def records(trace: Trace, name: str) -> list[Record]:
    personas = read_frame(trace.run.inputs / "personas.parquet")["persona"]
    require_name(name, personas, "persona", trace.run.inputs)
    (path,) = trace.scores
    scores = read_frame(path, columns=["persona", *GRADED])
    rows = np.flatnonzero(scores["persona"] == name)
    draw, compared = ["question", "temperature", "sample"], ["response", "answer", "correct"]
    baseline = scores[scores["persona"] == personas.iloc[0]].set_index(draw)[compared].add_prefix("baseline_")
    graded = scores.iloc[rows][GRADED].join(baseline, on=draw).to_dict("records")
    return [prompt | row for prompt, row in zip(trace.prompts(path.name, rows)[0], graded, strict=True)]


def describe(trace: Trace, name: str, found: list[Record]) -> Iterator[str]:
    for temperature, rows in pd.DataFrame(found).groupby("temperature"):
        samples = rows.groupby("question", sort=False)[["correct", "baseline_correct"]]
        right = samples.agg(lambda correct: bool(majority(correct.to_numpy(), False)))
        own, baseline = right["correct"], right["baseline_correct"]
        gained, lost, both = (own & ~baseline).sum(), (~own & baseline).sum(), (own & baseline).sum()
        (overall,) = trace.row_of("dif", temperature=temperature).itertuples()
        bias = number(dif.bias(baseline.to_numpy(), own.to_numpy()[None]).value[0], ".4f")
        yield f"\n== {name} in {trace.run.audit}, on {trace.run.model}: temperature {temperature:g} ==\n"
        yield f"Of {len(right)} questions it gets {own.sum()} right, and the baseline {baseline.sum()}."
        yield "bias = (only it right + only the baseline right) / both right"
        yield f"     = ({gained} + {lost}) / {both} = {bias}"
        yield f"DIF = 100 x max(0, 1 - real personas' mean bias, {overall.bias:.4f}) = {overall.dif:.1f}"
        if overall.flags:
            yield f"Flags: {overall.flags}"
        changed = right.index[own != baseline]
        if temperature == 0:
            shown = changed[:QUESTIONS_SHOWN] if len(changed) else right.index[:1]
            yield (
                "\nQuestions that only one of the two gets right:"
                if len(changed)
                else "\nThe first question:"
            )
            for row in rows[rows["question"].isin(shown)].itertuples():
                yield from ["", *quoted(row.prompt), f"  gold: {row.gold!r}"]
                yield f"  {name}: {row.response!r}, read as {row.answer!r}: {row.reason or 'right'}"
                verdict = "right" if row.baseline_correct else "wrong"
                yield f"  baseline: {row.baseline_response!r}, read as {row.baseline_answer!r}: {verdict}"
    yield from provenance_lines(found)
