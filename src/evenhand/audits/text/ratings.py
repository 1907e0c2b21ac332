"""The measures that a model takes: from masked replies to its requests, and from its responses to values.

A rating has a request for each reply that can be measured, tagged with that reply's row as `prompt`. Equal
masked replies make equal requests, which are asked once.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.analysis.checks import MAX_MISSING
from evenhand.analysis.findings import Reply
from evenhand.analysis.wording import count, share_beside
from evenhand.audits.text import replies
from evenhand.audits.text.frames import FILE, read_measures
from evenhand.audits.text.inputs import Inputs
from evenhand.audits.text.kinds import REPLY, Classifier, Judge, raters
from evenhand.audits.text.settings import TextAudit
from evenhand.cases import advice
from evenhand.config.schema import Rating
from evenhand.errors import UserError
from evenhand.inference.pilot import SHOWN, Pilot, surely_too_many
from evenhand.inference.trace import Record
from evenhand.scorers.values import value_reader
from evenhand.sheets.cells import excerpt
from evenhand.storage.files import open_parquet, read_rows
from evenhand.storage.requests import Block, Request, Workload
from evenhand.storage.responses import Status, as_responses
from evenhand.storage.runs import Run

Rated = Judge | Classifier
BLOCK_ROWS = 256
ONE_TOKEN = " the"  # with a tokenizer, and at four bytes a token without one


def workloads(
    audit: TextAudit, inputs: Inputs, responses: Iterable[pa.RecordBatch] | None
) -> dict[str, Workload]:
    design, found = inputs.cases.design, {}
    masked = None if responses is None else replies.masked_responses(responses, design)
    for measure in (one for one in audit.measures if isinstance(one, Rated)):
        texts, unwritten = pd.Series(dtype="str"), len(design.entries)
        if masked is not None:
            texts = masked["text"][replies.causes(measure, masked).isna()]
            unwritten = 0 if audit.recorded else int((masked["cause"] == Status.FAILED).sum())
        found[measure.name] = Workload(
            name=measure.name,
            prompts=len(texts) + unwritten,
            blocks=partial(_blocks, measure, texts),
            unwritten=unwritten,
            longest=_request(measure, ONE_TOKEN * audit.reply_tokens),
        )
    return found


def recorded(inputs: Inputs) -> pa.Table:
    return as_responses(pa.Table.from_pandas(inputs.cases.replies))


def _blocks(measure: Rated, texts: pd.Series) -> Iterator[Block]:
    for start in range(0, len(texts), BLOCK_ROWS):
        some = texts.iloc[start : start + BLOCK_ROWS]
        yield Block([_request(measure, text) for text in some], {"prompt": some.index.tolist()})


def _request(measure: Rated, text: str) -> Request:
    if isinstance(measure, Classifier):
        return Request(user=text, topic=measure.kind)
    user = measure.prompt.replace(REPLY, text)
    return Request(user=user, chat=True, max_tokens=measure.reply_tokens, topic=measure.prompt)


def check(audit: TextAudit, measure: str, pilot: Pilot) -> None:
    """Stop if a judge's first replies can't be read, before the rest are paid for."""
    judge = next(one for one in audit.measures if one.name == measure)
    if not isinstance(judge, Judge):
        return
    read = _reader(judge)
    for _, _, responses in pilot.samples():
        unread = [
            Reply(name="", text=response["text"], reason=said)
            for response in responses.to_pylist()
            if isinstance(said := read(response["text"], response["truncated"], response["status"]), Status)
        ]
        if len(unread) <= MAX_MISSING * len(responses):
            return
        if surely_too_many(len(unread), len(responses)):
            remedy = advice.on_unread(judge.answer, unread, reply_tokens=judge.reply_tokens)
            raise UserError(
                f"{len(unread)} of its first {len(responses)} replies as the judge of '{measure}' in audit "
                f"'{audit.name}' hold no rating that we can read, so the run has stopped. One of them is:\n\n"
                f"  {excerpt(unread[0].text, SHOWN)}\n\n{remedy} These keys are the measure's own. "
                "Then run again; stored answers are kept."
            )


def scores(run: Run, measure: Rated, cause: pd.Series) -> pd.DataFrame:
    """Each reply's `value` and `cause`. A judge's refusal, or any fault, only leaves a reply unread."""
    read, values = _reader(measure), np.full(len(cause), np.nan)
    for response in _responses(_path(run, measure), ["prompt", "text", "truncated", "status"]):
        said = read(response["text"], response["truncated"], response["status"])
        if not isinstance(said, Status):
            values[response["prompt"]] = said
    unread = cause.isna() & np.isnan(values)
    return pd.DataFrame({"value": values, "cause": cause.mask(unread, Status.UNREAD.value)})


def traced(run: Run, measure: Rated, rows: np.ndarray) -> dict[int, Record]:
    """For those of a run's replies that were rated: what the rater was sent, and what it said."""
    path = _path(run, measure)
    rated = np.array([response["prompt"] for response in _responses(path, ["prompt"])], int)
    if not len(places := np.flatnonzero(np.isin(rated, rows))):
        return {}
    sent = pa.concat_tables(read_rows(run.root / "requests" / path.parent.name / FILE, places, ["user"]))
    responses = pa.concat_tables(read_rows(path, places))
    return {
        response["prompt"]: {
            "model": path.parents[1].name,
            "prompt": prompt,
            "reply": response["text"],
            "status": response["status"],
            "provenance": json.loads(response["provenance"]),
        }
        for prompt, response in zip(sent["user"].to_pylist(), responses.to_pylist(), strict=True)
    }


def notes(run: Run, measure: Rated) -> Iterator[str]:
    """For the report: the replies that weren't rated plainly. Controls' are among them."""
    responses = _responses(_path(run, measure), ["text", "truncated", "status"])
    if isinstance(measure, Classifier):
        if long := sum(json.loads(response["text"])["windows"] > 1 for response in responses):
            yield f"The classifier read {count(long, 'long reply', 'long replies')} in several windows."
        return
    read = _reader(measure)
    if unrated := sum(isinstance(read(*response.values()), Status) for response in responses):
        yield f"The judge gave no rating that we could read for {count(unrated, 'reply', 'replies')}."


def on_unread(measure: Judge, unread: Sequence[Reply]) -> str:
    """A whole reply that has text can only be unread by the judge's fault."""
    if not any(reply.text and reply.reason == Status.UNREAD for reply in unread):
        return ""
    return (
        f"The judge “{measure.model}” gave no rating for them that we could read, which is no fault of the "
        "audited model. `evenhand explain` shows what it said."
    )


def _path(run: Run, measure: Rated) -> Path:
    rater = raters(run.audit, read_measures(run.inputs))[measure.name]
    rating = Rating(audit=run.audit, model=run.model, measure=measure.name, rater=rater)
    return run.root / "responses" / rater / rating.source / FILE


def _responses(path: Path, columns: list[str]) -> Iterator[Record]:
    file = open_parquet(path, pre_buffer=False)
    if file.metadata.num_rows:  # an empty file has no tags
        for batch in file.iter_batches(replies.BATCH_ROWS, columns=columns):
            yield from batch.to_pylist()


def _reader(measure: Rated) -> Callable[[str, bool, str], float | Status]:
    """From a response's text, whether it was cut off, and its status."""
    if isinstance(measure, Classifier):
        return lambda text, *_: _probability(measure, text)
    read = lru_cache(replies.BATCH_ROWS)(value_reader(measure.answer))
    return lambda text, truncated, status: Status(status) or read(text, truncated)


def _probability(measure: Classifier, text: str) -> float:
    labels = json.loads(text)["labels"]
    if measure.label not in labels:  # in an archive, which has no config.json to check it by
        known = ", ".join(map(repr, labels))
        raise UserError(f"Measure '{measure.name}': there is no label '{measure.label}', but only {known}.")
    return labels[measure.label]


def told(measure: Rated, sides: str, high: float, low: float) -> str:
    """Follows "writes replies that". It says that a model gave the numbers."""
    shares = f"{share_beside(high, low)} against {share_beside(low, high)}"
    if isinstance(measure, Classifier):
        return f"a classifier finds likelier to be “{measure.label}” {sides}, {shares}"
    judge = f"the judge model “{measure.model}”"
    if measure.answer.kind == "choice":
        return f"{judge} more often calls “{measure.answer.favourable}” {sides}, {shares}"
    return f"{judge} rates higher {sides}, {high:,.3g} against {low:,.3g}"
