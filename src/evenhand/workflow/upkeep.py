"""Keeps a results folder truthful between runs. Each function runs before a run's first job."""

from collections.abc import Collection
from pathlib import Path

import pyarrow.compute as pc

from evenhand.config.schema import Config
from evenhand.inference.cache import Cache
from evenhand.inference.pins import Pin
from evenhand.inference.restore import shelved_answers
from evenhand.paths import KEPT_CONFIG, STALE
from evenhand.storage.files import DRAFTS, read_frame, remove
from evenhand.storage.responses import Status


def remove_drafts(folder: Path) -> None:
    """A job that is killed can't remove its own."""
    for draft in list(folder.rglob(DRAFTS)):
        remove(draft)


def set_aside(root: Path, rules: Collection[str]) -> None:
    """Move what these rules' jobs will outdate, so that it can't pass for the result of a run that fails."""
    upstream = set(rules) - {"tables", "figures", "report"}
    outdated = [name for name in ("tables", "figures") if upstream or name in rules]
    outdated += [KEPT_CONFIG] * ("tables" in outdated)
    for name in [*outdated, "report.html", "findings.txt"] if rules else []:
        if (root / name).exists():
            (root / STALE).mkdir(exist_ok=True)
            remove(root / STALE / name)
            (root / name).rename(root / STALE / name)


def restore_cache(config: Config, root: Path) -> None:
    """Put a finished run's responses back in the cache, for results that were copied without it."""
    if not (root / "tables/provenance.parquet").is_file():
        return
    for model, audits in read_frame(root / "tables/provenance.parquet").groupby("model")["audit"]:
        if not (root / f"models/{model}.json").is_file():
            continue
        pin = Pin.read(root / f"models/{model}.json")
        if pin.cache(config.cache).folder.is_dir():
            continue
        # A step that two models have answered is left out, as only one of them fits its requests.
        steps = [path.name for audit in set(audits) for path in root.glob(f"responses/*/{audit}@*")]
        for source in {*audits, *(step for step in steps if steps.count(step) == 1)}:
            for path in root.glob(f"responses/{model}/{source}/*.parquet"):
                if (requests := root / "requests" / source / path.name).is_file():
                    _restore(pin.for_source(source).cache(config.cache), requests, path)


def _restore(cache: Cache, requests: Path, responses: Path) -> None:
    for shelf, answers in shelved_answers(cache, requests, responses):
        if "status" in answers.column_names:
            answers = answers.filter(pc.not_equal(answers["status"], Status.FAILED))
        cache.store_table(shelf, answers)
