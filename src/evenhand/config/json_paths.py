"""Dotted paths into JSON, such as `choices.0.message.content`."""

from typing import Any


def follow(value: Any, path: str) -> Any:
    """Raises LookupError if nothing is there. Letter case counts only where a key has the exact one."""
    for step in path.split(".") if path else []:
        if isinstance(value, list) and step.isdecimal():
            value = value[int(step)]
        elif isinstance(value, dict):
            value = value[step] if step in value else {key.lower(): value[key] for key in value}[step.lower()]
        else:
            raise LookupError(path)
    return value
