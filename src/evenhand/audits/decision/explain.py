"""The prompts, the replies and the arithmetic behind one person's outcome."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from evenhand.audits.decision.frames import FILE, read_answers, read_scores
from evenhand.audits.decision.scoring.probabilities import of_options
from evenhand.cases import explain
from evenhand.config.answers import Answer
from evenhand.inference.trace import Record, Trace


def records(trace: Trace, name: str) -> list[Record]:
    own = explain.own_rows(trace, name, read_scores(trace.run), "outcome")
    return [
        record
        for answer in read_answers(trace.run.inputs)
        for record in _records(trace, answer, own[own["measure"] == answer.measure])
    ]


def _records(trace: Trace, answer: Answer, own: pd.DataFrame) -> list[Record]:
    found, responses = explain.records(trace, FILE, own)
    if answer.kind == "choice":
        for record, shares in zip(found, of_options(answer, responses), strict=True):
            if not np.isnan(shares).any():
                record["options"] = dict(zip(answer.options, shares.tolist(), strict=True))
    return found


def describe(trace: Trace, name: str, found: list[Record]) -> Iterator[str]:
    answers = {answer.measure: answer for answer in read_answers(trace.run.inputs)}
    return explain.describe(trace, found, lambda measure, own: _measure(answers[measure], own))


def _measure(answer: Answer, found: list[Record]) -> Iterator[str]:
    if answered := [record for record in found if record["cause"] is None]:
        selected = sum(record["selected"] for record in answered)
        yield f"outcome = {_meaning(answer)}"
        yield from explain.mean(answered, "outcome")
        yield f"selection rate = {selected:.0f} / {len(answered):,} = {selected / len(answered):.4f}"
    yield from explain.examples(found, "outcome", partial(_one, answer))


def _meaning(answer: Answer) -> str:
    if answer.kind == "number":
        worst, best = answer.range
        return f"(the number - {worst:g}) / ({best:g} - {worst:g})"
    if answer.kind == "choice":
        return f"the share of the options' probability that {answer.favourable!r} has; from a reply, 1 or 0"
    return "1 for coming first in a list, and otherwise 0"


def _one(answer: Answer, record: Record) -> Iterator[str]:
    place = f", shown in place {record['position']}" if answer.kind == "ranking" else ""
    yield from explain.prompt(record, place)
    if "options" in record:
        yield "  " + ", ".join(f"p({option}) = {share:.4f}" for option, share in record["options"].items())
    yield from explain.reply(record)
    if not record["cause"]:
        yield f"  outcome {record['outcome']:.4f}, {'selected' if record['selected'] else 'not selected'}"
