"""Keeps the answers of one version of a served model apart from those of the next."""

from collections.abc import Iterable
from pathlib import Path

from evenhand.errors import UserError
from evenhand.storage.files import read_json, write_json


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
    path = cache_folder / "version.json"
    try:
        require_one([read_json(path)["served_model"], version])
    except (OSError, ValueError, KeyError):  # none yet, or damaged; collecting compares the answers too
        write_json({"served_model": version}, path)
