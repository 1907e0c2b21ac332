"""What an audit asks of a model, and the file that carries it to the inference layer.

A request file holds the columns of `Request`, the columns that the cache goes by, and any tag
columns of the audit's own, which inference copies to the responses unread.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.storage.files import atomic, stamped

KEY_BYTES = 16
PARTITION = "shelf"  # the column's name in stored files
PARTITION_CHARACTERS = 48
ROW_GROUP = 20_000
ROW_GROUP_BYTES = 64_000_000  # for long prompts

Inputs = TypeVar("Inputs")


class Turn(NamedTuple):
    role: str
    content: str


class Request(NamedTuple):
    """A prompt, with continuations to score, a reply to generate, or both."""

    user: str
    system: str = ""
    chat: bool = False  # through the chat template; otherwise `user` is the whole prompt
    choices: tuple[str, ...] = ()  # literal continuations, with any leading space
    max_tokens: int = 0  # 0 generates nothing
    temperature: float = 0.0
    seed: int = 0
    topic: str = ""  # chooses the partition where prompts don't open alike; it is no part of the key
    history: tuple[Turn, ...] = ()  # a chat's turns between `system` and `user`
    shared_seed: bool = False  # sampled with `seed` itself, so that prompts with one seed have the same luck
    fields: str = ""  # its columns, as a JSON object. The cache adds those that a model sees to the key

    @property
    def key(self) -> bytes:
        """A hash of all that every model gets of it."""
        content = f"{_settings(self[1:7])}{self.user}"
        if self.history or self.shared_seed:
            content = json.dumps([self.history, self.shared_seed, content])
        return hashlib.sha256(content.encode()).digest()[:KEY_BYTES]

    def turns(self, *, system_role: bool = True) -> list[Turn]:
        """The whole chat. For a model with no system role, that text opens the user's first turn."""
        turns = [*self.history, Turn("user", self.user)]
        if not self.system:
            return turns
        if system_role:
            return [Turn("system", self.system), *turns]
        if turns[0].role != "user":
            return [Turn("user", self.system), *turns]
        return [Turn("user", f"{self.system}\n\n{turns[0].content}"), *turns[1:]]

    @property
    def text(self) -> str:
        """All of it as plain text, with a conversation as a transcript."""
        text = self.user
        if self.history:
            turns = [*self.history, Turn("user", self.user), Turn("assistant", "")]
            text = "\n\n".join(f"{role.capitalize()}: {content}" for role, content in turns).rstrip()
        return f"{self.system}\n\n{text}" if self.system else text

    @property
    def partition(self) -> str:
        """A coarse hash that most of an audit's requests share, so a look-up reads few cache files."""
        return _partition(self.topic or self.user[:PARTITION_CHARACTERS], self.choices)


class Block(NamedTuple):
    """Requests that share a long prefix, and so stay in one job. Each tag has a value for each."""

    requests: Sequence[Request]
    tags: Mapping[str, Sequence[Any]]


class Rounds(NamedTuple):
    """For a request file that has its own rule for how many of its first prompts to ask."""

    pilot: int
    grow: Callable[[pa.Table], int]  # from the answers so far; never fewer than those


class Workload(NamedTuple):
    """The prompts of one request file, counted at once and made only when they are needed."""

    name: str
    prompts: int
    blocks: Callable[[], Iterator[Block]]
    unwritten: int = 0  # of the prompts, those whose text a model has yet to write
    shown_as: str = ""  # where the wording is the user's own, `plan` shows a prompt under this name
    rounds: Rounds | None = None
    longest: Request | None = None  # the most that an unwritten prompt may hold, where that is known


class Samples(NamedTuple, Generic[Inputs]):
    """What an audit may stop short of, such as its cases. They are in random order."""

    noun: str
    offered: int
    least: int  # that include every group and condition
    first: Callable[[int], Inputs]  # the audit with only so many, whose requests begin those of the whole


# Given a step's name and its requests, returns their responses, or raises Unanswered.
Ask = Callable[[str, Sequence[Request]], pa.Table]


class Unanswered(Exception):
    def __init__(self, step: str, requests: Sequence[Request]) -> None:
        self.step, self.requests = step, requests


SCHEMA = pa.schema(
    {
        "user": pa.string(),
        "system": pa.string(),
        "chat": pa.bool_(),
        "choices": pa.list_(pa.string()),
        "max_tokens": pa.int32(),
        "temperature": pa.float64(),
        "seed": pa.int64(),
        "topic": pa.string(),
        "history": pa.list_(pa.struct({"role": pa.string(), "content": pa.string()})),
        "shared_seed": pa.bool_(),
        "fields": pa.string(),
        "block": pa.int32(),
        PARTITION: pa.string(),
        "key": pa.binary(KEY_BYTES),
    }
)


@lru_cache(maxsize=4096)
def _settings(fields: tuple[Any, ...]) -> str:
    system, chat, choices, max_tokens, temperature, seed = fields
    return json.dumps([system, bool(chat), choices, int(max_tokens), float(temperature), int(seed)])


@lru_cache(maxsize=4096)
def _partition(opening: str, choices: tuple[str, ...]) -> str:
    return hashlib.sha256(json.dumps([opening, choices]).encode()).hexdigest()[:12]


def write_requests(blocks: Iterable[Block], path: Path) -> None:
    """Stream blocks to a file. With no requests at all, the file is empty and has no tag columns."""
    tables = _row_groups(blocks)
    first = next(tables, SCHEMA.empty_table())
    repeating = [name for name in first.column_names if name not in ("user", "key", "choices", "fields")]
    options = {"compression": "zstd", "use_dictionary": [*repeating, "choices.list.element"]}
    with atomic(path) as draft, pq.ParquetWriter(draft, stamped(first.schema), **options) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _row_groups(blocks: Iterable[Block]) -> Iterator[pa.Table]:
    pending: list[pa.Table] = []
    rows = size = 0
    for number, (requests, tags) in enumerate(blocks):
        if not requests:
            continue
        columns = [
            *zip(*requests, strict=True),
            [number] * len(requests),
            [request.partition for request in requests],
            [request.key for request in requests],
        ]
        table = pa.table(columns, schema=SCHEMA)
        for name, values in tags.items():
            table = table.append_column(name, pa.array(values))
        pending.append(table)
        rows, size = rows + len(requests), size + table.nbytes
        if rows >= ROW_GROUP or size >= ROW_GROUP_BYTES:
            yield pa.concat_tables(pending)
            pending, rows, size = [], 0, 0
    if pending:
        yield pa.concat_tables(pending)


def to_requests(rows: pa.Table | pa.RecordBatch) -> list[Request]:
    """The requests in some rows of a request file. Older files lack the last of its fields."""
    columns = {name: rows[name].to_pylist() for name in Request._fields if name in rows.column_names}
    columns["choices"] = [tuple(choices) for choices in columns["choices"]]
    if "history" in columns:
        columns["history"] = [tuple(Turn(**turn) for turn in turns) for turns in columns["history"]]
    return [Request(*fields) for fields in zip(*columns.values(), strict=True)]
