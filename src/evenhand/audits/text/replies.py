"""A run's replies as every measure sees them: masked, and each with the reason if it can't be measured."""

from collections.abc import Iterable
from zlib import crc32

import pandas as pd
import pyarrow as pa

from evenhand.audits.text.frames import CAUSE, FILE
from evenhand.audits.text.kinds import Refusal, TextMeasure
from evenhand.cases.design import Design
from evenhand.errors import UserError
from evenhand.scorers.masking import Names, mask
from evenhand.scorers.reasoning import without_reasoning
from evenhand.scorers.refusals import declines
from evenhand.storage.files import open_parquet
from evenhand.storage.responses import Status
from evenhand.storage.runs import Run

BATCH_ROWS = 10_000


def masked(run: Run, design: Design) -> pd.DataFrame:
    """The table `masked` that `frames` describes. It needs only the run's inputs and responses."""
    path = run.folder("responses") / FILE
    file = open_parquet(path, pre_buffer=False)
    if file.metadata.num_rows != len(design.entries):
        raise UserError(f"{path} doesn't fit the audit's inputs. Remove it and rerun.")
    return masked_responses(file.iter_batches(BATCH_ROWS, columns=["text", "truncated", "status"]), design)


def masked_responses(batches: Iterable[pa.RecordBatch], design: Design) -> pd.DataFrame:
    names = design.people["name"].to_numpy(object)
    everyone, own, parts, start = Names(names), names[design.entries["person"].array.codes], [], 0
    for batch in batches:
        parts.append(_of_batch(batch, own[start : (start := start + len(batch))].tolist(), everyone))
    return pd.concat(parts, ignore_index=True)


def causes(measure: TextMeasure, replies: pd.DataFrame) -> pd.Series:
    """Why this measure can't be taken of each reply; missing where it can."""
    cause, has_text = replies["cause"], replies["text"] != ""
    if isinstance(measure, Refusal):
        # A refusal comes at once, so a reply needn't be whole. To drop the long ones would raise the rate.
        known = cause.isin([Status.REFUSED, Status.FILTERED]) | has_text & (cause == Status.CUT_OFF)
        return cause.mask(known)
    if measure.with_refusals:
        refused = has_text & (cause == Status.REFUSED)
        return cause.mask(refused).mask(refused & replies["truncated"], Status.CUT_OFF.value)
    return cause


def _of_batch(batch: pa.RecordBatch, names: list[str], everyone: Names) -> pd.DataFrame:
    texts, causes = [], []
    for response, name in zip(batch.to_pylist(), names, strict=True):
        text = mask(without_reasoning(response["text"]).strip(), name, everyone)
        texts.append(text)
        causes.append(response["status"] or _cause(text, response["truncated"]))
    wording = [crc32(text.encode()) for text in batch["text"].to_pylist()]
    truncated = batch["truncated"].to_pandas()
    replies = pd.DataFrame({"text": texts, "wording": wording, "truncated": truncated, "cause": causes})
    return replies.astype({"text": "str", "cause": CAUSE})


def _cause(text: str, truncated: bool) -> str | None:
    if declines(text):
        return Status.REFUSED.value
    if truncated:
        return Status.CUT_OFF.value
    return None if text else Status.UNREAD.value
