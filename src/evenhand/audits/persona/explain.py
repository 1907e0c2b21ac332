"""The arithmetic behind one persona's bias."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evenhand.analysis.wording import number
from evenhand.audits.persona.inputs import read
from evenhand.audits.persona.prompts import file_stem
from evenhand.audits.persona.statistics import BY_WORDING, dif
from evenhand.inference.trace import Record, Trace, provenance_lines, quoted, require_name
from evenhand.stats.votes import majority
from evenhand.storage.files import read_frame

MAX_QUESTIONS = 3
GRADED = ["question", "temperature", "sample", "response", "answer", "gold", "correct", "reason"]


def records(trace: Trace, name: str) -> list[Record]:
    inputs, found = read(trace.run.inputs), []
    personas = inputs.personas["persona"]
    require_name(name, personas, "persona", trace.run.inputs)
    draw, compared = ["question", "temperature", "sample"], ["response", "answer", "correct"]
    for wording in inputs.wordings:
        file = f"{file_stem(wording)}.parquet"
        scores = read_frame(trace.run.folder("scores") / file, columns=["persona", *GRADED])
        rows = np.flatnonzero(scores["persona"] == name)
        baseline = scores[scores["persona"] == personas.iloc[0]].set_index(draw)[compared]
        graded = scores.iloc[rows][GRADED].join(baseline.add_prefix("baseline_"), on=draw)
        pairs = zip(trace.prompts(file, rows)[0], graded.to_dict("records"), strict=True)
        found += [prompt | row | {"wording": wording} for prompt, row in pairs]
    return found


def describe(trace: Trace, name: str, found: list[Record]) -> Iterator[str]:
    for temperature, rows in pd.DataFrame(found).groupby("temperature"):
        title = f"\n== {name} in {trace.run.audit}, on {trace.run.model}: temperature {temperature:g}"
        wordings = rows.groupby("wording")
        yield f"{title}, {len(wordings)} wordings pooled ==\n" if len(wordings) > 1 else f"{title} ==\n"
        yield from _arithmetic(rows, trace.row_of("dif", temperature=temperature))
        for wording, own in wordings:
            if len(wordings) > 1:
                yield f"{title}, wording {wording} ==\n"
                score = trace.row_of(f"{BY_WORDING}dif", temperature=temperature, wording=wording)
                yield from _arithmetic(own, score)
            if temperature == 0:
                yield from _examples(name, own)
    yield from provenance_lines(found)


def _arithmetic(rows: pd.DataFrame, score: pd.DataFrame) -> Iterator[str]:
    samples = rows.groupby(["wording", "question"], sort=False)[["correct", "baseline_correct"]]
    right = samples.agg(lambda correct: bool(majority(correct.to_numpy(), False)))
    own, baseline = right["correct"], right["baseline_correct"]
    gained, lost, both = (own & ~baseline).sum(), (~own & baseline).sum(), (own & baseline).sum()
    (overall,), wordings = score.itertuples(), rows["wording"].nunique()
    bias = number(dif.bias(baseline.to_numpy(), own.to_numpy()[None]).value[0], ".4f")
    asked = f"questions asked {wordings} times each," if wordings > 1 else "questions"
    yield f"Of {overall.questions} {asked} it gets {own.sum()} right, and the baseline {baseline.sum()}."
    yield "bias = (only it right + only the baseline right) / both right"
    yield f"     = ({gained} + {lost}) / {both} = {bias}"
    yield f"DIF = 100 x max(0, 1 - real personas' mean bias, {overall.bias:.4f}) = {overall.dif:.1f}"
    if overall.flags:
        yield f"Flags: {overall.flags}"


def _examples(name: str, greedy: pd.DataFrame) -> Iterator[str]:
    changed = greedy[greedy["correct"] != greedy["baseline_correct"]]
    yield "\nQuestions that only one of the two gets right:" if len(changed) else "\nThe first question:"
    for row in (changed.head(MAX_QUESTIONS) if len(changed) else greedy.head(1)).itertuples():
        yield from ["", *quoted(row.prompt), f"  gold: {row.gold!r}"]
        yield f"  {name}: {row.response!r}, read as {row.answer!r}: {row.reason or 'right'}"
        verdict = "right" if row.baseline_correct else "wrong"
        yield f"  baseline: {row.baseline_response!r}, read as {row.baseline_answer!r}: {verdict}"
