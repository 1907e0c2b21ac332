"""Sums up how a run's answers were made."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from evenhand.storage.responses import read_responses

KEYS = [
    "model",
    "audit",
    "backend",
    "path",
    "commit",
    "dtype",
    "device",
    "engine",
    "method",
    "chat_format",
    "plain_format",
    "versions",
]
# The table's last columns.
LATER_KEYS = [
    "served_model",
    "provider",
    "decoding",
    "thinking",
    "extra_body",
    "system_prompt",
    "products",
    "temperature",
]


def summarise(response_folders: Sequence[Path]) -> pd.DataFrame:
    """A row for each model, audit and way of answering. Folders are responses/{model}/{audit}."""
    rows, keys = [], KEYS + LATER_KEYS
    for folder in response_folders:
        counts: Counter[str] = Counter()
        for path in sorted(folder.glob("*.parquet")):
            column = read_responses(path, ["provenance"])["provenance"].to_pandas()
            counts.update(column.value_counts().to_dict())
        for text, count in (+counts).items():
            origin = json.loads(text)
            origin |= {
                "path": origin["model"],
                "model": folder.parent.name,
                "audit": folder.name,
                "versions": ", ".join(f"{name} {version}" for name, version in origin["versions"].items()),
                # A server may ignore it or cap it, and its replies don't say.
                "temperature": "requested, not confirmed" if origin.get("device") == "server" else "",
            }
            rows.append([*(origin.get(key) or "" for key in keys), count, origin["time"]])
    groups = pd.DataFrame(rows, columns=[*keys, "answers", "time"]).groupby(keys, sort=False)
    totals = groups.agg(answers=("answers", "sum"), first_time=("time", "min"), last_time=("time", "max"))
    return totals.reset_index()[[*KEYS, *totals.columns, *LATER_KEYS]]
