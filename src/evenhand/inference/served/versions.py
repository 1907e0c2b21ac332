"""Keeps the answers of one version of a served model apart from those of the next."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.errors import UserError
from evenhand.storage.files import read_json, write_json

NOTE = "version.json"


def require_one(versions: Iterable[str | None]) -> None:
    """Oldest first. An empty one is an answer whose server named none."""
    if len(named := list(dict.fromkeys(filter(None, versions)))) > 1:
        raise UserError(
            f"its server has answered as {named[0]!r} and now as {named[-1]!r}, and a difference between "
            "versions could pass for bias. Give the model a new `revision`, such as today's date, to ask "
            "every prompt afresh; or go back to the first version to finish with the stored answers."
        )


def hold_to_first(cache_folder: Path, version: str) -> None:
    """The first version that answers is noted beside its answers, for later runs and other projects."""
    if noted := _noted(cache_folder):
        require_one([noted, version])
    else:  # collecting compares the answers too
        write_json({"served_model": version}, cache_folder / NOTE)


def hold_to_stored(cache_folders: Sequence[Path], version: str) -> None:
    """Compares the version that a probe met with that of the answers under a model's fingerprints.

    Answers of the first format name none. For them the version is noted, so that its next change shows.
    """
    for folder in cache_folders:
        if noted := _noted(folder):
            require_one([noted, version])
            continue
        for named in _named_by_answers(folder):
            require_one([named, version])
        with suppress(OSError):  # a cache that is only read
            write_json({"served_model": version}, folder / NOTE)


def _noted(cache_folder: Path) -> str:
    try:
        return read_json(cache_folder / NOTE)["served_model"]
    except (OSError, ValueError, KeyError):  # none yet, or damaged
        return ""


def _named_by_answers(cache_folder: Path) -> Iterator[str]:
    for file in cache_folder.glob("*/[!.]*.parquet"):
        with suppress(OSError, ValueError, KeyError, pa.ArrowException):  # planning warns of a damaged file
            for origin in pq.ParquetFile(file).read(["provenance"])["provenance"].unique().to_pylist():
                yield json.loads(origin).get("served_model", "")
