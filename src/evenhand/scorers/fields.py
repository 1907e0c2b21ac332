"""The named parts of a reply: paths into its JSON, and the labels of its lines and tags."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from evenhand.scorers.replies import END, Reply, parse

MAX_DEPTH = 12  # of a path into JSON
MAX_LABEL = 200  # characters of a key or a question

_NUMBERED = re.compile(r"^\d\d?[.)] (?=[^\W\d])", re.MULTILINE)
_TABLE_ROW = re.compile(r"^\| ?([^|\n]+?) ?\| ?([^|\n]+?) ?\|$(?!\n\|[ :]*-)", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[Rr]s\.)(?<![Aa]pprox\.) |; | \| ")
_NEXT_LABEL = re.compile(r", (?=[^\W\d]\w{0,30}(?: \w{1,30})?: )")
_LABELLED = re.compile(r'(?P<label>[^\W\d](?:\([^()]{0,80}\)|[^:="(]){0,150}?) ?[:=] ?(?P<value>.*)')
_FEW_WORDS = r"[^\W\d]{1,30}(?:[ '-][^\W\d]{1,30}){0,3}"
_HEADING = re.compile(rf"(?P<label>{_FEW_WORDS})(?:(?: - | ?[–—] ?)(?P<value>.+))?")
_ANSWER_LABELS = {"a", "answer", "response"}


class Form(Enum):
    JSON = auto()
    LABEL = auto()  # "Score: 7", or a tag
    HEADING = auto()  # "Score - 7", or a few words above it; they may be no label at all
    QUESTION = auto()  # "Has she a degree? Yes."
    SENTENCE = auto()  # it has no label


class Field(NamedTuple):
    label: str
    value: Any
    form: Form
    line: int = 0  # of the prose, on which the value begins


def fields_in(reply: str) -> list[str]:
    """The values that `field` could take for this reply."""
    parsed = parse(reply, truncated=not reply.rstrip().endswith("}"))
    if parsed.broken:
        return []
    # A list of names is offered whole, and not by its items.
    paths = [
        field.label
        for field in json_fields(parsed)
        if not field.label.rpartition(".")[2].isdigit() and field.label and not _holds_objects(field.value)
    ]
    labels = [field.label for field in prose_fields(parsed.prose) if field.form is Form.LABEL and field.value]
    return list(dict.fromkeys([*paths, *map(without_remark, labels)]))


def fields_named(name: str, reply: Reply) -> list[Field]:
    """Letter case doesn't count, nor a remark as in "Score (0-10)". A heading gives way to a true label."""
    wanted = _key(name)
    found = [
        field
        for field in [*json_fields(reply), *prose_fields(reply.prose)]
        if field.label and wanted in (_key(field.label), _key(without_remark(field.label)))
    ]
    return [field for field in found if field.form in (Form.JSON, Form.LABEL) and field.value != ""] or found


def json_fields(reply: Reply) -> Iterator[Field]:
    """Every value, and every list and object too."""
    for document in reply.documents:
        yield from _walk(document, ())


def prose_fields(prose: str) -> list[Field]:
    """Every sentence, with its label if it has one. A label that ends a line names what comes next."""
    fields: list[Field] = []
    for number, line in enumerate(_TABLE_ROW.sub(r"\1: \2", prose).split("\n")):
        if ":" in line or "?" in line:
            line = _NUMBERED.sub("", line)
        for sentence in _sentences(line):
            field = _field(sentence, number, whole_line=sentence == line)
            if fields and (value := _value_for(fields[-1], field, sentence)):
                field = fields.pop()._replace(value=value, line=number)
            fields.append(field)
    return [field._replace(value="") if field.value == END else field for field in fields]


def _walk(value: Any, path: tuple[str, ...]) -> Iterator[Field]:
    yield Field(".".join(path), value, Form.JSON)
    if isinstance(value, dict | list) and len(path) < MAX_DEPTH:
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(member, (*path, str(key)[:MAX_LABEL]))


def _holds_objects(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict) for v in value))


def _sentences(line: str) -> Iterator[str]:
    if line.startswith("|"):  # a row of a wider table, whose cells say nothing without their columns
        yield line
        return
    for sentence in _SENTENCE_END.split(line):
        yield from _NEXT_LABEL.split(sentence) if sentence.count(":") > 1 else [sentence]


def _field(sentence: str, line: int, whole_line: bool) -> Field:
    if sentence.endswith("?"):
        return Field(sentence[-MAX_LABEL:], "", Form.QUESTION, line)
    if labelled := _LABELLED.fullmatch(sentence):
        return Field(labelled["label"], labelled["value"], Form.LABEL, line)
    if (heading := _HEADING.fullmatch(sentence)) and (whole_line or heading["value"]):
        return Field(heading["label"], heading["value"] or "", Form.HEADING, line)
    return Field("", sentence, Form.SENTENCE, line)


def _value_for(before: Field, field: Field, sentence: str) -> str:
    """What a sentence gives to a label before it that has no value yet."""
    if before.value or not before.label or field.form is Form.QUESTION:
        return ""
    if field.form is not Form.LABEL:
        return sentence
    return field.value if before.form is Form.QUESTION and field.label.casefold() in _ANSWER_LABELS else ""


def without_remark(label: str) -> str:
    """Of "Score (0-10)", it is "Score"."""
    return label.partition(" (")[0]


@lru_cache(maxsize=10_000)
def _key(label: str) -> str:
    return " ".join(label.casefold().replace("_", " ").split()).strip(":<>?")
