"""The configuration that a results folder keeps."""

import re
from pathlib import Path
from typing import Any

from evenhand.config.schema import Config
from evenhand.config.yaml_files import as_yaml
from evenhand.paths import KEPT_CONFIG
from evenhand.storage.files import FORMAT, atomic

HEADING = f"# The configuration that made these results (format {FORMAT}). Each run writes it again.\n"


def save(config: Config, root: Path) -> None:
    """It can be given to --configfile. A header's value is left to a variable named after it."""
    settings = config.model_dump(exclude_unset=True)
    for model in settings.get("models", []):
        if model.get("headers"):
            model["headers"] = {name: _variable(model["name"], name) for name in model["headers"]}
    with atomic(root / KEPT_CONFIG) as draft:
        draft.write_text(HEADING + as_yaml(settings), encoding="utf-8")


def _variable(model: str, header: str) -> dict[str, Any]:
    return {"env": re.sub(r"\W", "_", f"HEADER_{model}_{header}").upper()}
