"""Loads and checks a configuration, with messages that name the key and the remedy."""

import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from evenhand.config import Config
from evenhand.errors import UserError, raise_problems, suggest
from evenhand.yaml_files import read_yaml

DEFAULT_FILE = Path("config/config.yaml")


def read_settings(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(
            f"There is no {path}. Give one with --configfile, or start one with `evenhand init DIR`."
        )
    settings = read_yaml(path)
    if not isinstance(settings, dict):
        raise UserError(f"{path} must hold keys such as `models:`. `evenhand init DIR` writes an example.")
    return settings


def parse_config(settings: Mapping[str, Any], source: object) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        # A value that fits neither side of a union fails on both; a sheet's side says more.
        details = [item for item in error.errors() if not str(item["loc"][-1:]).startswith("('literal[")]
        raise_problems(source, [_describe(detail, settings) for detail in details])
        raise


def load_config(path: Path) -> Config:
    return parse_config(read_settings(path), path)


def _describe(detail: Any, settings: Any) -> str:
    # Pydantic's names for the sides of a union are no part of the user's file.
    steps = [step for step in detail["loc"] if "SheetFile" not in str(step)]
    if detail["type"] == "extra_forbidden":
        hint = suggest(str(steps[-1]), _section_at(steps[:-1]).model_fields)
        steps, problem = steps[:-1], f"unknown key '{steps[-1]}'. {hint}"
    elif detail["type"] == "missing":
        steps, problem = steps[:-1], f"add the key '{steps[-1]}'."
    elif detail["type"] == "literal_error":
        known = [word.strip(" '") for word in detail["ctx"]["expected"].replace(" or ", ", ").split(", ")]
        problem = f"'{detail['input']}' isn't known. {suggest(str(detail['input']), known)}"
    elif detail["type"] == "value_error":
        problem = str(detail["ctx"]["error"])
    elif detail["type"] == "string_pattern_mismatch":
        problem = _PATTERNS.get(str(steps[-1]), _PATTERNS["languages" if "languages" in steps else "name"])
    else:
        problem = f"{detail['msg'].replace('Input should', 'should')}, but it is {detail['input']!r:.60}."
    return ": ".join([*filter(None, [", ".join(_place(steps, settings))]), problem])


# The value isn't repeated, as it may be a key pasted in the wrong place.
_PATTERNS = {
    "name": "use only letters, digits, '.', '_' and '-', and begin with a letter or digit.",
    "languages": "use a lower-case language code, such as en.",
    "url": "give an address such as http://127.0.0.1:8000/v1, with no password or query in it.",
    "api_key_env": "give the name of an environment variable, not the key itself.",
}


def _place(steps: list[Any], settings: Any) -> Iterator[str]:
    """A location in words, with each entry of a list by its name where it has one."""
    for step in steps:
        try:
            settings = settings[step]
        except (KeyError, IndexError, TypeError):
            settings = None
        if isinstance(step, str):
            yield step
        elif isinstance(settings, dict) and "name" in settings:
            yield f"entry '{settings['name']}'"
        else:
            yield f"entry {step + 1}"


def _section_at(steps: list[Any]) -> type[BaseModel]:
    section: type[BaseModel] = Config
    for step in steps:
        if isinstance(step, str):
            section = next(_sections_in(section.model_fields[step].annotation))
    return section


def _sections_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _sections_in(argument)
