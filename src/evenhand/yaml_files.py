"""Reads a user's YAML file safely. Rule files import this, so it stays light."""

import re
from pathlib import Path
from typing import Any

import yaml

from evenhand.errors import UserError, raise_problems

MOST_BYTES = 1_000_000
MOST_NESTING = 50
MOST_VALUES = 200_000  # with every alias written out

_TAG = "tag:yaml.org,2002:"
# YAML 1.1 reads `no` (Norwegian) as false, 007 as 7, 1:30 as 90 and 1e9 as text. These rules don't.
_PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9_]{0,40})",
    "float": r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?|[0-9]+[eE][-+]?[0-9]{1,2})",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """Checks nesting, size and keys as it reads, before any alias is expanded."""

    yaml_implicit_resolvers: Any = {  # noqa: RUF012
        None: [(_TAG + kind, re.compile(f"(?:{pattern})$")) for kind, pattern in _PLAIN_VALUES.items()]
    }

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.problems: list[str] = []
        self._depth = 0
        self._extents: dict[yaml.Node, tuple[int, int]] = {}  # each finished node's values and levels

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark
        self._depth += 1
        _refuse_if(self._depth > MOST_NESTING, f"nesting is deeper than {MOST_NESTING} levels", mark)
        is_alias = self.check_event(yaml.AliasEvent)
        node: Any = super().compose_node(parent, index)
        if is_alias:
            _refuse_if(node not in self._extents, "an alias refers to a value that holds it", mark)
        else:
            self._measure(node)
        values, levels = self._extents[node]
        self._depth -= 1
        _refuse_if(self._depth + levels > MOST_NESTING, f"nesting is deeper than {MOST_NESTING} levels", mark)
        _refuse_if(values > MOST_VALUES, f"there are over {MOST_VALUES:,} values, counting aliases", mark)
        return node

    def _measure(self, node: yaml.Node) -> None:
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
            self._note_repeated_keys([key for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
        extents = [self._extents[child] for child in children]
        self._extents[node] = (
            1 + sum(values for values, _ in extents),
            1 + max((levels for _, levels in extents), default=0),
        )

    def _note_repeated_keys(self, keys: list[yaml.ScalarNode]) -> None:
        lines: dict[str, int] = {}
        for key in keys:
            line = key.start_mark.line + 1
            if key.value in lines:
                self.problems.append(
                    f"line {line}: the key '{key.value}' is already on line {lines[key.value]}; keep one"
                )
            lines.setdefault(key.value, line)


def _refuse_if(condition: bool, problem: str, mark: yaml.Mark) -> None:
    if condition:
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: can't be read ({error.strerror})") from None
    if len(data) > MOST_BYTES:
        raise UserError(f"{path}: is larger than the limit of {MOST_BYTES:,} bytes for a YAML file")
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}: line {line} isn't UTF-8 text; save the file as UTF-8") from None


def _describe(error: yaml.MarkedYAMLError, text: str) -> str:
    mark = error.problem_mark or error.context_mark
    assert mark is not None
    message = f"line {mark.line + 1}: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context}, line {error.context_mark.line + 1})"
    if text[mark.index : mark.index + 1] == "\t":
        return message + "; indent with spaces, not tabs"
    if re.search("mapping values|unhashable key|expected <block end>|escape", str(error.problem)):
        return message + "; check the indentation, and put 'single quotes' round text that holds : { or \\"
    return message


def read_yaml(path: Path | str) -> Any:
    """The one document in a YAML file, as plain values; None if the file is empty."""
    text = _text(Path(path))
    try:
        loader = _Loader(text)
        document = loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        raise UserError(f"{path}: {_describe(error, text)}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UserError(f"{path}: line {line} holds a control character; remove it") from None
    except (ValueError, LookupError, AttributeError):  # what PyYAML raises for `!!int x` and the like
        raise UserError(f"{path}: a value doesn't suit the !!tag before it; remove the tag") from None
    raise_problems(path, loader.problems)
    return document
