"""What a model answered, and the file that carries it back to the audit.

A response file has one row for each row of its request file, in the same order: the request's tags,
the fields of `Answer`, and `provenance`, a JSON object that says how the answer was made. Where an audit
asks in rounds, it ends with the last request that the model was asked.
"""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from evenhand.config.schema import RECORDED
from evenhand.storage.files import open_parquet, read_rows, stamped
from evenhand.storage.requests import ROW_GROUP

# In a recorded audit's inputs, this folder has a file for each file of responses, with `text` and any tags.
REPLIES = "replies"


class Status(StrEnum):
    """What became of a prompt. A server can give the first four, and a scorer any but `FAILED`."""

    ANSWERED = ""
    REFUSED = "refused"
    FILTERED = "filtered"
    FAILED = "failed"  # no reply came; it is never cached, so it is asked again
    UNREAD = "unread"
    CUT_OFF = "cut off"
    OFF_LIST = "off list"  # a plain answer that is none of the options


CAUSES = [status.value for status in Status if status is not Status.ANSWERED]


class Answer(NamedTuple):
    logprobs: Sequence[float] = ()  # of each whole choice; NaN where a server didn't reveal it
    extends: Sequence[int] = ()  # for each choice, the longest other whose tokens begin it, or -1
    unseen: float = 0.0  # the most probability that the NaN choices can hold between them
    recheck: Sequence[float] = ()  # `logprobs` again, more precisely, for a sample of reduced-precision runs
    text: str = ""
    truncated: bool = False  # the reply reached max_tokens
    status: Status = Status.ANSWERED


class Manner(TypedDict):
    """How a backend answers."""

    device: str
    engine: str
    method: str
    chat_format: str
    plain_format: NotRequired[str]
    recheck: NotRequired[str]
    served_model: NotRequired[str]  # the version that a server's replies name
    provider: NotRequired[str]  # those to which a router sent the prompts
    decoding: NotRequired[str]  # "sampled" where temperature 0 is refused
    thinking: NotRequired[str]  # "on" where the model reasons before it answers
    extra_body: NotRequired[str]


class Provenance(Manner):
    backend: str
    model: str
    commit: str | None
    fingerprint: str
    dtype: str | None
    products: NotRequired[str | None]  # the 16-bit type in which `mixed` multiplies
    system_prompt: NotRequired[str]  # the model's own
    versions: dict[str, str]
    time: str


SCHEMA = pa.schema(
    {
        "logprobs": pa.list_(pa.float32()),
        "extends": pa.list_(pa.int8()),
        "unseen": pa.float32(),
        "recheck": pa.list_(pa.float32()),
        "text": pa.string(),
        "truncated": pa.bool_(),
        "status": pa.string(),
        "provenance": pa.dictionary(pa.int32(), pa.string()),
    }
)


def write_recorded(replies: Path, output: Path) -> None:
    table = as_responses(open_parquet(replies).read().replace_schema_metadata())
    pq.write_table(table.cast(stamped(table.schema)), output, ROW_GROUP, compression="zstd")


def as_responses(table: pa.Table) -> pa.Table:
    """Of replies that were obtained elsewhere. Nothing is known of how they were made."""
    origin = {"backend": RECORDED, "method": RECORDED, "model": "", "versions": {}, "time": ""}
    alike = Answer()._asdict() | {"provenance": json.dumps(origin)}
    columns = {
        field.name: pa.repeat(pa.scalar(alike[field.name], field.type), len(table)) for field in SCHEMA
    }
    columns["text"] = table["text"].cast(pa.string())
    columns["status"] = pc.if_else(pc.equal(columns["text"], ""), Status.FAILED.value, Status.ANSWERED.value)
    tags = table.drop_columns("text")
    return pa.table(dict(zip(tags.column_names, tags.columns, strict=True)) | columns)


def read_responses(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    return open_parquet(path).read(columns)


def read_texts(path: Path, rows: np.ndarray) -> list[str]:
    """The replies in these rows, which may repeat."""
    wanted, places = np.unique(rows, return_inverse=True)
    texts = [text for part in read_rows(path, wanted, ["text"]) for text in part["text"].to_pylist()]
    return [texts[place] for place in places]


def probabilities(responses: pa.Table | pa.RecordBatch, column: str = "logprobs") -> np.ndarray:
    """Each choice's own probability, as rows by choices; NaN where it is unknown or the row has fewer.

    Where one choice's tokens begin another's ("1" and "10"), the longer one's probability is taken
    off the shorter's, so that none is counted twice.
    """
    whole = np.exp(_matrix(responses[column], np.nan))
    extends = _matrix(responses["extends"], -1)[:, : whole.shape[1]].astype(int)
    own = whole.copy()
    rows, longer = np.nonzero(extends >= 0)
    np.subtract.at(own, (rows, extends[rows, longer]), np.nan_to_num(whole[rows, longer]))
    return np.maximum(own, 0)


def _matrix(lists: pa.ChunkedArray | pa.Array, padding: float) -> np.ndarray:
    lengths = np.asarray(pc.list_value_length(lists))
    matrix = np.full((len(lengths), lengths.max(initial=0)), padding, dtype=np.float64)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = np.asarray(pc.list_flatten(lists))
    return matrix
