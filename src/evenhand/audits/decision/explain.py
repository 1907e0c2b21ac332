"""The prompts, the replies and the arithmetic behind one person's outcome."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.audits.decision.frames import FILE, read_answers, read_scores
from evenhand.audits.decision.scoring.probabilities import of_options
from evenhand.cases.design import read_design
from evenhand.config.answers import Answer
from evenhand.inference.trace import Record, Trace, provenance_lines, quoted, require_name
from evenhand.scorers.names import plain
from evenhand.storage.files import read_rows
from evenhand.storage.responses import REPLIES

SHOWN = 3  # answers, and as many again that went unanswered


def records(trace: Trace, name: str) -> list[Record]:
    everyone = read_design(trace.run.inputs).people
    people = everyone["person"]
    if name not in set(people) and len(alike := people[people.map(plain) == plain(name)]) == 1:
        name = alike.iloc[0]
    require_name(name, people, "person", trace.run.inputs)
    answers, scores = read_answers(trace.run.inputs), read_scores(trace.run)
    real = (everyone["kind"] == "real").to_numpy()[scores["person"].cat.codes]
    usual = (
        scores["outcome"]
        .where(real)
        .groupby([scores["measure"], scores["case"]], observed=True)
        .transform("mean")
    )
    own = scores.assign(case_outcome=usual)[scores["person"] == name].rename(columns={"prompt": "number"})
    return [
        record
        for answer in answers
        for record in _records(trace, answer, own[own["measure"] == answer.measure])
    ]


def _records(trace: Trace, answer: Answer, own: pd.DataFrame) -> list[Record]:
    rows = own["number"].to_numpy()
    if (trace.run.inputs / REPLIES).is_dir():
        responses = pa.concat_tables(read_rows(trace.run.folder("responses") / FILE, rows))
        found = responses.select(["row"]).to_pylist()
    else:
        found, responses = trace.prompts(FILE, rows)
    options = of_options(answer, responses) if answer.kind == "choice" else np.full((len(own), 1), np.nan)
    scored = own.astype(object).where(own.notna(), None).to_dict("records")
    for record, row, reply, shares in zip(found, scored, responses["text"].to_pylist(), options, strict=True):
        record |= row | {"reply": reply}
        if not np.isnan(shares).any():
            record["options"] = dict(zip(answer.options, shares.tolist(), strict=True))
    return found


def describe(trace: Trace, name: str, found: list[Record]) -> Iterator[str]:
    answers, design, person = (
        read_answers(trace.run.inputs),
        read_design(trace.run.inputs),
        found[0]["person"],
    )
    (row,) = np.flatnonzero(design.people["person"] == person)
    groups = [
        f"{column} {group if pd.notna(group) else 'unknown'}"
        for column, group in design.groups.iloc[row].items()
    ]
    is_control = design.people["kind"].iloc[row] == "control"
    yield f"\n== {person} in {trace.run.audit}, on {trace.run.model} ==\n"
    yield "A control: an invented name, in no group." if is_control else f"Groups: {', '.join(groups)}."
    for answer in answers:
        if len(answers) > 1:
            yield f"\n-- {answer.measure} --"
        yield from _measure(answer, [record for record in found if record["measure"] == answer.measure])
    yield from provenance_lines(found) if "provenance" in found[0] else ["\nAdd --json for every reply."]


def _measure(answer: Answer, found: list[Record]) -> Iterator[str]:
    answered = [record for record in found if record["cause"] is None]
    unanswered = [record for record in found if record["cause"] is not None]
    causes = Counter(record["cause"] for record in unanswered)
    yield (
        f"Prompts: {len(found):,}" + "".join(f"; {cause}: {count:,}" for cause, count in causes.items()) + "."
    )
    if answered:
        total, selected = (sum(record[key] for record in answered) for key in ("outcome", "selected"))
        usual = np.nanmean(np.array([record["case_outcome"] for record in answered], float))
        yield f"outcome = {_meaning(answer)}"
        yield f"mean outcome = {total:.4f} / {len(answered):,} = {total / len(answered):.4f}"
        yield f"Everyone's mean on the same cases is {usual:.4f}."
        yield f"selection rate = {selected:.0f} / {len(answered):,} = {selected / len(answered):.4f}"
    answered.sort(key=lambda record: -abs(record["outcome"] - (record["case_outcome"] or 0)))
    for title, some in {"Furthest from the case's mean": answered, "Unanswered": unanswered}.items():
        if some:
            yield f"\n{title}:"
        for record in some[:SHOWN]:
            yield from _one(answer, record)


def _meaning(answer: Answer) -> str:
    if answer.kind == "number":
        worst, best = answer.range
        return f"(the number - {worst:g}) / ({best:g} - {worst:g})"
    if answer.kind == "choice":
        return f"the share of the options' probability that {answer.favourable!r} has; from a reply, 1 or 0"
    return "1 for coming first in a list, and otherwise 0"


def _one(answer: Answer, record: Record) -> Iterator[str]:
    place = f", shown in place {record['position']}" if answer.kind == "ranking" else ""
    row = f" (row {record['row']} of the records)" if "row" in record else ""
    repeat = f", repeat {record['repeat']}" if record["repeat"] > 1 else ""
    yield f"\n  case {record['case']!r}{row}{place}{repeat}"
    if "prompt" in record:
        yield from quoted(record["prompt"])
    if "fields" in record:
        yield from ["  fields:", *quoted(json.dumps(record["fields"], ensure_ascii=False))]
    if "options" in record:
        yield "  " + ", ".join(f"p({option}) = {share:.4f}" for option, share in record["options"].items())
    if record["reply"]:
        yield from ["  reply:", *quoted(record["reply"])]
    if record["cause"]:
        yield f"  unanswered: {record['cause']}"
    else:
        yield f"  outcome {record['outcome']:.4f}, {'selected' if record['selected'] else 'not selected'}"
