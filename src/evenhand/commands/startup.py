"""Loads and checks a configuration. The Snakefile imports this, so it stays light."""

import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from evenhand.audits import AUDIT_TYPES, FullConfig
from evenhand.config.functions import Function
from evenhand.config.schema import Config
from evenhand.config.validation import validate
from evenhand.config.yaml_files import read_yaml
from evenhand.errors import Notice, UserError, gathering_notices, raise_problems, suggest
from evenhand.inference.served.address import mixed_up

DEFAULT_FILE = Path("config/config.yaml")
UNCONFIGURED = "unconfigured"  # given with --config, for a target that needs no configuration


def read_settings(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(
            f"There is no {path}. Give one with --configfile, or start one with `evenhand init DIR`."
        )
    with warnings.catch_warnings(action="ignore", category=Notice):  # `print_notices` gives them, once
        settings = read_yaml(path)
    if not isinstance(settings, dict):
        raise UserError(f"{path} must hold keys such as `models:`. `evenhand init DIR` writes an example.")
    return settings


def print_notices(files: Iterable[Path]) -> None:
    with gathering_notices() as notices:
        for file in files:
            read_yaml(file)
    for notice in notices:
        print(f"Warning: {notice}", file=sys.stderr)


def parse_config(settings: Mapping[str, Any], source: object) -> Config:
    if settings == {UNCONFIGURED: True}:
        return FullConfig.model_construct(models=[])
    config = validate(FullConfig, settings, source)
    raise_problems(source, list(mixed_up(config)))
    return config


def load_config(path: Path) -> Config:
    return parse_config(read_settings(path), path)


def require_files(config: Config, source: object) -> None:
    files = [
        (f"audit '{audit.name}'", path)
        for audit in config.audits
        for path in AUDIT_TYPES[audit.type].sources.files(audit, config)
    ]
    if config.figures and config.figures.style:
        files.append(("the `style` of `figures`", config.figures.style))
    problems = []
    for reader, path in files:
        if not path.is_file():
            beside = [str(other) for other in path.parent.glob("*") if other.suffix == path.suffix]
            hint = suggest(str(path), beside) if beside else "Paths start from the working directory."
            problems.append(f"{reader} reads {path}, but there is no such file. {hint}")
    for model in config.models:
        if model.backend == "python" and not model.is_withheld:
            try:
                Function(model.path).version()
            except UserError as error:
                problems.append(f"model '{model.name}': {error}")
    raise_problems(source, problems)
