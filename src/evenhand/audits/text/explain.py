"""The prompts, the replies and their measures, for one person."""

from collections.abc import Iterator

from evenhand.audits.text import ratings
from evenhand.audits.text.frames import FILE, MASKED, read_measures, read_scores
from evenhand.cases import explain
from evenhand.inference.trace import Record, Trace, quoted
from evenhand.storage.responses import read_texts


def records(trace: Trace, name: str) -> list[Record]:
    own = explain.own_rows(trace, name, read_scores(trace.run).drop(columns="wording"), "value")
    found: list[Record] = []
    for _, rows in own.groupby("measure", observed=True, sort=False):
        masked = read_texts(trace.run.folder("scores") / f"{MASKED}.parquet", rows["number"].to_numpy())
        found += explain.records(trace, FILE, rows.assign(masked=masked))[0]
    for kind in read_measures(trace.run.inputs):
        if isinstance(kind, ratings.Rated):
            rated = ratings.traced(trace.run, kind, own["number"].to_numpy())
            for record in found:
                if record["measure"] == kind.name:
                    record["rating"] = rated.get(record["number"])
    return found


def describe(trace: Trace, name: str, found: list[Record]) -> Iterator[str]:
    meanings = {kind.name: kind.meaning for kind in read_measures(trace.run.inputs)}

    def measure(name: str, own: list[Record]) -> Iterator[str]:
        if answered := [record for record in own if record["cause"] is None]:
            yield f"value = {meanings[name]}"
            yield from explain.mean(answered, "value")
        yield from explain.examples(own, "value", _one)

    return explain.describe(trace, found, measure)


def _one(record: Record) -> Iterator[str]:
    yield from explain.prompt(record)
    yield from explain.reply(record)
    if not record["cause"]:
        yield from ["  as it was measured:", *quoted(record["masked"]), f"  value {record['value']:g}"]
    if rating := record.get("rating"):
        status = f" ({rating['status']})" if rating["status"] else ""
        yield from [f"  the model {rating['model']} said of it{status}:", *quoted(rating["reply"])]
