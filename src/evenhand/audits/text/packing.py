"""The text audit's part in `evenhand pack`."""

from typing import Any

from evenhand.config.schema import Config
from evenhand.storage.archive import Archive


def pack(config: Config, settings: dict[str, Any], archive: Archive) -> None:
    """Its sheets and word lists go in like any other path of the configuration."""
