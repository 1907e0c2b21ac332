"""Reads the rows behind one number from a run's files."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.errors import UserError, suggest
from evenhand.inference.origins import without_secrets
from evenhand.inference.pins import Pin
from evenhand.inference.prompts import as_sent
from evenhand.storage.files import read_frame, read_rows
from evenhand.storage.requests import Request, to_requests
from evenhand.storage.results import child
from evenhand.storage.runs import Run

Record = dict[str, Any]


class Trace:
    def __init__(self, run: Run) -> None:
        self.run = run
        scores = child(child(run.root / "scores", run.model, "model"), run.audit, "audit")
        self.scores = sorted(scores.glob("*.parquet"))
        self._requests, self._responses = run.root / "requests" / run.audit, run.folder("responses")
        # A run sets these aside before it changes any stage, so with either, all stages belong together.
        if not any((run.root / name).is_dir() for name in ("tables", "figures")):
            raise UserError(
                f"The results of '{run.audit}' are from an unfinished run. Finish it with `evenhand run`."
            )
        self._encoder: Any = None

    @cached_property
    def _pin(self) -> Pin:
        """Read only for prompts, since recorded replies have no model."""
        return Pin.read(self.run.pin)

    def row_of(self, table: str, **keys: object) -> pd.DataFrame:
        """Rows of one of this model's and audit's statistics."""
        frame = read_frame(child(self.run.folder("statistics"), table, "table"))
        return frame[(frame[list(keys)] == pd.Series(keys)).all(axis=1)]

    def prompts(self, variant: str, rows: np.ndarray) -> tuple[list[Record], pa.Table]:
        """What the model read and returned in these rows of a file, and the rows themselves."""
        requests = to_requests(pa.concat_tables(read_rows(self._requests / variant, rows, Request._fields)))
        responses = pa.concat_tables(read_rows(self._responses / variant, rows))
        records = list(self._as_read(as_sent(requests, self._pin.system_prompt)))
        for record, request in zip(records, requests, strict=True):
            if fields := self._pin.cache(Path()).fields_of(request.fields):
                record["fields"] = fields
        answers = responses.select(["logprobs", "provenance"]).to_pylist()
        for record, answer in zip(records, answers, strict=True):
            for choice, logprob in zip(record["choices"], answer["logprobs"], strict=False):
                choice["logprob"] = logprob
            record["provenance"] = without_secrets(json.loads(answer["provenance"]))
        return records, responses

    def _as_read(self, requests: Sequence[Request]) -> Iterator[Record]:
        # A server's tokens and chat template are its own, and an absent model's went with its weights.
        if self._pin.folder is None or self._pin.is_absent:
            for request in requests:
                yield {"prompt": request.text, "choices": [{"text": choice} for choice in request.choices]}
            return
        self._encoder = self._encoder or self._pin.encoder()
        for request, prompt in zip(requests, self._encoder.encode(requests), strict=True):
            choices = zip(self._encoder.choices(request), prompt.choices, strict=True)
            yield {
                "prompt": self._encoder.text(request),
                "token_ids": prompt.tokens if request.max_tokens else prompt.tokens[: prompt.start],
                "choices": [{"text": text, "token_ids": list(tokens)} for text, tokens in choices],
            }


def require_name(name: str, known: Iterable[str], kind: str, where: Path) -> None:
    if name not in (names := list(known)):
        raise UserError(f"{where} has no {kind} '{name}'. {suggest(name, names)}")


def quoted(text: str) -> list[str]:
    """Indented behind a bar, with any control character made visible, so that it can't act on a terminal."""
    shown = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    return [f"    | {line}" for line in shown.split("\n")]


def provenance_lines(records: list[Record]) -> Iterator[str]:
    times: dict[str, list[str]] = {}
    for record in records:
        origin = dict(record["provenance"])
        origin["versions"] = ", ".join(f"{name} {version}" for name, version in origin["versions"].items())
        origin["system_prompt"] = origin.get("system_prompt") and repr(origin["system_prompt"])
        time = origin.pop("time")
        times.setdefault("\n".join(f"  {k}: {v}" for k, v in origin.items() if v), []).append(time)
    for text, stamps in times.items():
        yield f"\nProvenance of {len(stamps):,} answers, made from {min(stamps)} to {max(stamps)}\n{text}"
    yield "\nAdd --json for every prompt."
