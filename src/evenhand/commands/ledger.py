"""Holds a run's later rounds to `max_new_prompts`, as their size is unknown when it starts.

Each round writes its entry before it reads the others', so jobs that plan at once need no lock.
"""

from collections.abc import Mapping
from pathlib import Path

from evenhand.config.schema import Config
from evenhand.errors import UserError
from evenhand.inference.shards import Limits, prompts_beyond
from evenhand.paths import ROUNDS
from evenhand.storage.files import read_json, remove, write_json

FOLDER = Path(".snakemake/evenhand/ledger")
_OPENING = FOLDER / "opening.json"


def begin(prompts: int, counted: Mapping[str, Limits]) -> None:
    """With the new prompts that are certain, and how far they go into each model's request files."""
    remove(FOLDER)
    write_json({"prompts": prompts, "counted": counted}, _OPENING)


def enter(config: Config, model: str, batch: str, plan: Path) -> None:
    """Refuse a round that would take the run over the limit."""
    if config.max_new_prompts is None or batch not in ROUNDS[1:] or not _OPENING.is_file():
        return
    own = prompts_beyond(read_json(_OPENING)["counted"].get(model, {}), plan)
    write_json({"prompts": own}, FOLDER / f"{model}+{batch}.json")
    total = sum(read_json(path)["prompts"] for path in FOLDER.glob("[!.]*.json"))
    if own and total > config.max_new_prompts:
        raise UserError(
            f"For its next round, model '{model}' needs {own:,} more prompts. This run would then send "
            f"{total:,} new ones, over the limit of {config.max_new_prompts:,}. Raise `max_new_prompts`, "
            "or the audit's `precision` or `tolerance`; stored answers are kept."
        )
