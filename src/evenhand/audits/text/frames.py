"""What a text audit stores: its design and measures, in `inputs/`, and two tables for each model.

`scores/MODEL/AUDIT/replies/masked.parquet` has a row for each prompt:

    text       str       the reply without any reasoning, masked
    wording    int64     a checksum of the reply as it came, to notice a model that always says the same
    truncated  bool      it reached `max_tokens`
    cause      category  why it is no whole piece of writing, a `Status`; missing if it is one

`scores/MODEL/AUDIT/text.parquet` has the design's `entries` once for each measure, and:

    wording    int64     as above
    measure    category  its name
    value      float64   in the measure's own units; NaN if there is none
    cause      category  why there is none, a `Status`; missing if there is one
"""

from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from evenhand.audits.text.kinds import AnyMeasure
from evenhand.storage.files import read_frame, read_json, write_json
from evenhand.storage.responses import CAUSES
from evenhand.storage.runs import Run

NAME = "text"
MASKED = "replies/masked"  # in a folder of its own, as every file beside it is taken for scores
FILE = f"{NAME}.parquet"  # of the requests, the responses and the scores
CAUSE = pd.CategoricalDtype(CAUSES)
_MEASURES = TypeAdapter(list[AnyMeasure])


def save_measures(measures: list[AnyMeasure], folder: Path) -> None:
    write_json({"measures": _MEASURES.dump_python(measures, mode="json")}, folder / "measures.json")


def read_measures(folder: Path) -> list[AnyMeasure]:
    """A word list that was a file is a list here."""
    return _MEASURES.validate_python(read_json(folder / "measures.json")["measures"])


def read_scores(run: Run) -> pd.DataFrame:
    return read_frame(run.folder("scores") / FILE).astype({"cause": CAUSE})


def read_masked(run: Run) -> pd.DataFrame:
    return read_frame(run.folder("scores") / f"{MASKED}.parquet").astype({"cause": CAUSE})
