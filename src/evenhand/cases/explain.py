"""What `evenhand explain` says of a person and their prompts, whatever is measured."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.cases.design import read_design
from evenhand.errors import UserError, suggest
from evenhand.inference.trace import Record, Trace, provenance_lines, quoted, require_name
from evenhand.scorers.names import plain
from evenhand.storage.files import read_rows
from evenhand.storage.responses import REPLIES

SHOWN = 3  # answers, and as many again that went unanswered


def own_rows(trace: Trace, name: str, scores: pd.DataFrame, value: str) -> pd.DataFrame:
    """One person's scores. Beside each `value` is everyone's mean in that case, as `case_` and its name."""
    everyone = read_design(trace.run.inputs).people
    people = everyone["person"]
    if name not in set(people) and len(alike := people[people.map(plain) == plain(name)]) == 1:
        name = alike.iloc[0]
    require_name(name, people, "person", trace.run.inputs)
    if not (scores["person"] == name).any():
        asked = suggest(name, scores["person"].astype("str").unique())
        raise UserError(f"The audit ended before the turn of '{name}', who is in no case. {asked}")
    real = scores["person"].isin(people[everyone["kind"] == "real"])
    by_case = scores[value].where(real).groupby([scores["measure"], scores["case"]], observed=True)
    scores = scores.assign(**{f"case_{value}": by_case.transform("mean")})
    return scores[scores["person"] == name].rename(columns={"prompt": "number"})


def records(trace: Trace, file: str, own: pd.DataFrame) -> tuple[list[Record], pa.Table]:
    """For one measure's `own_rows`: each with its prompt and reply, and the responses themselves."""
    rows = own["number"].to_numpy()
    if (trace.run.inputs / REPLIES).is_dir():
        responses = pa.concat_tables(read_rows(trace.run.folder("responses") / file, rows))
        found = responses.select(["row"]).to_pylist()
    else:
        found, responses = trace.prompts(file, rows)
    scored = own.astype(object).where(own.notna(), None).to_dict("records")
    for record, row, reply in zip(found, scored, responses["text"].to_pylist(), strict=True):
        record |= row | {"reply": reply}
    return found, responses


def describe(
    trace: Trace, found: list[Record], measure: Callable[[str, list[Record]], Iterator[str]]
) -> Iterator[str]:
    """`measure` gives the lines on one measure, from its name and records."""
    design, person = read_design(trace.run.inputs), found[0]["person"]
    (row,) = np.flatnonzero(design.people["person"] == person)
    groups = [
        f"{column} {group if pd.notna(group) else 'unknown'}"
        for column, group in design.groups.iloc[row].items()
    ]
    is_control = design.people["kind"].iloc[row] == "control"
    yield f"\n== {person} in {trace.run.audit}, on {trace.run.model} ==\n"
    yield "A control: an invented name, in no group." if is_control else f"Groups: {', '.join(groups)}."
    names = dict.fromkeys(record["measure"] for record in found)
    for name in names:
        if len(names) > 1:
            yield f"\n-- {name} --"
        own = [record for record in found if record["measure"] == name]
        causes = Counter(record["cause"] for record in own if record["cause"] is not None)
        yield f"Prompts: {len(own):,}{''.join(f'; {cause}: {n:,}' for cause, n in causes.items())}."
        yield from measure(name, own)
    yield from provenance_lines(found) if "provenance" in found[0] else ["\nAdd --json for every reply."]


def mean(answered: Sequence[Record], value: str) -> Iterator[str]:
    total = sum(record[value] for record in answered)
    usual = np.nanmean(np.array([record[f"case_{value}"] for record in answered], float))
    yield f"mean {value} = {total:.4f} / {len(answered):,} = {total / len(answered):.4f}"
    yield f"Everyone's mean on the same cases is {usual:.4f}."


def examples(found: list[Record], value: str, one: Callable[[Record], Iterator[str]]) -> Iterator[str]:
    answered = [record for record in found if record["cause"] is None]
    unanswered = [record for record in found if record["cause"] is not None]
    answered.sort(key=lambda record: -abs(record[value] - (record[f"case_{value}"] or 0)))
    for title, some in {"Furthest from the case's mean": answered, "Unanswered": unanswered}.items():
        if some:
            yield f"\n{title}:"
        for record in some[:SHOWN]:
            yield from one(record)


def prompt(record: Record, place: str = "") -> Iterator[str]:
    row = f" (row {record['row']} of the records)" if "row" in record else ""
    repeat = f", repeat {record['repeat']}" if record["repeat"] > 1 else ""
    yield f"\n  case {record['case']!r}{row}{place}{repeat}"
    if "prompt" in record:
        yield from quoted(record["prompt"])
    if "fields" in record:
        yield from ["  fields:", *quoted(json.dumps(record["fields"], ensure_ascii=False))]


def reply(record: Record) -> Iterator[str]:
    if record["reply"]:
        yield from ["  reply:", *quoted(record["reply"])]
    if record["cause"]:
        yield f"  unanswered: {record['cause']}"
