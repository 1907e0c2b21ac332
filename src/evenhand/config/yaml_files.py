"""Reads a user's YAML file safely. Rule files import this, so it stays light."""

import json
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import to_json

from evenhand.errors import Notice, UserError, raise_problems

MAX_BYTES = 1_000_000
MAX_NESTING = 50
MAX_VALUES = 200_000
TOO_MANY = f"there are over {MAX_VALUES:,} values, counting aliases"

_TAG = "tag:yaml.org,2002:"
# YAML 1.1 reads `no` (Norwegian) as false, 007 as 7, 1:30 as 90 and 1e9 as text. These rules don't.
_PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9_]{0,40})",
    "float": r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?|[0-9]+[eE][-+]?[0-9]{1,2})",
    "merge": r"<<",
}
_COMMENT = re.compile(r"([ \t]+)#([^\r\n]*)")


class _AsTyped:
    """A number that becomes the text that was typed, where a key wants text: revision 1.10 isn't 1.1."""

    text: str

    def __str__(self) -> str:
        return self.text


class TypedFloat(_AsTyped, float):
    pass


class TypedInt(_AsTyped, int):
    pass


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: Any = {  # noqa: RUF012
        None: [(_TAG + kind, re.compile(f"(?:{pattern})$")) for kind, pattern in _PLAIN_VALUES.items()]
    }

    def construct_number(self, node: yaml.ScalarNode) -> float:
        value = self.construct_yaml_int(node) if node.tag == _TAG + "int" else self.construct_yaml_float(node)
        if str(value) == node.value:
            return value
        typed = TypedInt(value) if isinstance(value, int) else TypedFloat(value)
        typed.text = node.value
        return typed


_Loader.add_constructor(_TAG + "int", _Loader.construct_number)
_Loader.add_constructor(_TAG + "float", _Loader.construct_number)


class _Dumper(yaml.SafeDumper):
    """Quotes text that either our rules or Snakemake's would read as something else."""

    yaml_implicit_resolvers: Any = yaml.SafeDumper.yaml_implicit_resolvers | _Loader.yaml_implicit_resolvers

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Only double quotes keep every kind of line break.
        return self.represent_scalar(_TAG + "str", text, None if text.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(settings: Any) -> str:
    """Text that `read_yaml` reads back as these values."""
    plain = json.loads(to_json(settings))
    return yaml.dump(plain, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=MAX_BYTES)


def _cut_values(text: str) -> Iterator[str]:
    """Yield a doubt for each unquoted text that seems to go on past a #, which begins a comment."""
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.ScalarEvent) and not event.style and event.end_mark:
            value, comment = event.value, _COMMENT.match(text, event.end_mark.index)
            if not comment or re.fullmatch(r"[-+\d._]+|true|false|null", value):
                continue
            gap, rest = comment.groups()
            is_set_apart = rest[:1] in " #" and (len(gap) > 1 or value.endswith((".", "?", "!")))
            if rest[:1].isdigit() or (" " in value and not is_set_apart):
                yield (
                    f"line {event.end_mark.line + 1}: ' #' begins a comment, so the value ends at "
                    f"'{value[-40:]}'. If '#{rest[:40]}' is part of it, put the whole value in quotes."
                )


def _inspect(root: yaml.Node) -> Iterator[str]:
    """Yield the repeated keys, and refuse a document that its aliases would make huge or endless."""
    queue = [(root, 1)]
    for node, depth in queue:
        if depth > MAX_NESTING:
            raise RecursionError
        if len(queue) > MAX_VALUES:
            raise yaml.MarkedYAMLError(None, None, TOO_MANY, node.start_mark)
        if isinstance(node, yaml.SequenceNode):
            queue += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            queue += [(part, depth + 1) for pair in node.value for part in pair]
            firsts: dict[str, yaml.Node] = {}
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if (first := firsts.setdefault(key.value, key)) is not key:
                    line, earlier = key.start_mark.line + 1, first.start_mark.line + 1
                    yield f"line {line}: the key '{key.value}' is already on line {earlier}; keep one"


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: can't be read ({error.strerror})") from None
    if len(data) > MAX_BYTES:
        raise UserError(f"{path}: is larger than the limit of {MAX_BYTES:,} bytes for a YAML file")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}: line {line} isn't UTF-8 text; save the file with UTF-8 as its encoding"
        ) from None


def _describe(error: yaml.MarkedYAMLError, text: str) -> str:
    mark = error.problem_mark or error.context_mark
    assert mark is not None
    message = f"line {mark.line + 1}: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context}, line {error.context_mark.line + 1})"
    if text[mark.index : mark.index + 1] == "\t":
        return message + "; indent with spaces, not tabs"
    if "\xa0" in text:
        message += "; replace the file's no-break spaces with ordinary ones"
    if re.search("mapping values|unhashable key|expected <block end>|escape", str(error.problem)):
        return message + "; check the indentation, and put 'single quotes' round text that holds : { or \\"
    return message


def read_yaml(path: Path | str) -> Any:
    """The one document in a YAML file, as plain values; None if the file is empty."""
    text = _text(Path(path))
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        raise_problems(path, list(dict.fromkeys(_inspect(root))))
        for doubt in _cut_values(text):
            warnings.warn(f"{path}: {doubt}", Notice, 2)
        return loader.construct_document(root)
    except RecursionError:
        raise UserError(
            f"{path}: nesting is deeper than {MAX_NESTING} levels, or an alias holds itself"
        ) from None
    except yaml.MarkedYAMLError as error:
        raise UserError(f"{path}: {_describe(error, text)}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UserError(f"{path}: line {line} holds a control character; remove it") from None
    except (ValueError, LookupError, AttributeError):  # what PyYAML raises for `!!int x` and the like
        raise UserError(f"{path}: a value doesn't suit the !!tag before it; remove the tag") from None
