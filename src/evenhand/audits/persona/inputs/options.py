"""A question's options, in the layouts that data sets use, and the ways in which an answer names one."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from string import ascii_uppercase as LETTERS
from typing import Any, NamedTuple

from evenhand.sheets.spelling import fold

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY = re.compile(
    rf"(?P<item>{_STRING}|[\d.]++(?:e[-+]\d+)?|True|False)(?P<gap>\s++(?=[-'\"\d.TF]))?"
    r"|(?:array|np\.\w+)(?=\()|,\s*dtype=[^)]*"
)
_LABEL = re.compile(r"(?:(?:option|choice|answer|op)[ _]?)?\(?([a-z]|\d\d?) ?[.):]?", re.IGNORECASE)
_NO_LIST = 'the options are not a list such as ["4", "5"], or an object such as {"A": "4", "B": "5"}'


class Options(NamedTuple):
    texts: Sequence[str]
    labels: Sequence[str] = ()  # the data set's own, if it has any


def read_options(cells: Sequence[str]) -> Options:
    """One cell holds them all. Of several, the last may be empty, for a question with fewer options."""
    texts, labels = listed(cells[0]) if len(cells) == 1 else (cells, ())
    texts = texts[: max((number for number, text in enumerate(texts, 1) if text), default=0)]
    for own in (list(LETTERS), [str(number) for number in range(1, len(LETTERS) + 1)]):
        bare = list(map(_unlabelled, texts, own))
        if len(bare) == len(texts) and all(map(str.__ne__, bare, texts)):
            return Options(bare, labels or own)
    return Options(texts, labels)


def _marked(label: str) -> str:
    """A pattern for a label before its option. The A of A.D., the 1 of 1.5 and the A of A:B are no labels."""
    stop = r"\.(?![a-z]\.)" if label.isalpha() else r"\.\s"
    return rf"(?i:\(?{label} ?\)|\[{label}\]|（?{label}[）．、：]|{label}(?::\s|{stop}))\s*"


def _unlabelled(text: str, label: str) -> str:
    """Some data sets give a label twice, which an initial after a label must not be taken for."""
    return re.sub(rf"^{_marked(label)}(?:(?i:{label}) ?\)\s*)?(?=\S)", "", text)


def listed(cell: str) -> Options:
    items = _parse(cell)
    if isinstance(items, list) and items and all(isinstance(item, dict) for item in items):
        items = {key: [item.get(key) for item in items] for key in items[0]}
    if isinstance(items, list | tuple):
        return Options(_texts(items))
    if not isinstance(items, dict):
        raise ValueError(_NO_LIST)
    texts = items.get("text", list(items.values()))
    keys = items.get("label", range(len(texts))) if "text" in items else items
    if "text" in items and "label" not in items:
        return Options(_texts(texts))
    labels = [_label(key) for key in _texts(list(keys))]
    if not all(labels) or len(set(labels)) != len(_texts(texts)):
        raise ValueError("each option needs a label of its own, which is a letter or a number")
    pairs = sorted(zip(labels, _texts(texts), strict=True), key=lambda pair: pair[0].zfill(2))
    return Options([text for _, text in pairs], [label for label, _ in pairs])


def _parse(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    if re.match(_marked("A"), cell):  # "A) 4 B) 5", or one to a line
        texts = [re.sub(r"\b([a-zA-Z]) ?\)\s*(?=\1 ?\))", "", cell)]  # less any doubled labels
        for letter in LETTERS[1:]:
            start = rf"(?<![\s,;|])[\s,;|]++(?={_marked(letter)})"
            if len(parts := re.split(start, texts[-1])) > 2:
                raise ValueError(f'the options hold the label {letter} twice; write them as ["4", "5"]')
            texts[-1:] = parts
        return texts
    # Python would join the strings of NumPy's ['two' 'nine'] into one.
    python = _NUMPY.sub(lambda match: (match["item"] or "") + ("," if match["gap"] else ""), cell)
    if any(match["gap"] for match in _NUMPY.finditer(cell)) and "," in re.sub(_STRING, "", cell):
        raise ValueError("some of the options have a comma between them, and some don't")
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(python)
    return None


def _texts(items: Any) -> list[str]:
    if not isinstance(items, list | tuple) or any(isinstance(item, dict) for item in items):
        raise ValueError(_NO_LIST)
    return ["" if item is None else str(item).strip() for item in items]


def _label(text: str) -> str:
    return match[1].upper() if (match := _LABEL.fullmatch(text)) else ""


# Finds the gold option's position from the answer cell and the options, or gives None.
Reading = Callable[[str, Options], int | None]


def by_label(answer: str, options: Options) -> int | None:
    return _position(_label(answer), (options.labels or list(LETTERS))[: len(options.texts)])


def by_letter(answer: str, options: Options) -> int | None:
    return _position(_label(answer), list(LETTERS[: len(options.texts)]))


def by_text(answer: str, options: Options) -> int | None:
    if answer in options.texts:
        return options.texts.index(answer)
    pairs = zip(options.texts, options.labels or LETTERS, strict=False)
    alike = [fold(text) in (fold(answer), fold(_unlabelled(answer, label))) for text, label in pairs]
    return alike.index(True) if sum(alike) == 1 else None


def from_zero(answer: str, options: Options) -> int | None:
    return _count(answer, range(len(options.texts)))


def from_one(answer: str, options: Options) -> int | None:
    return _count(answer, range(1, len(options.texts) + 1))


def _count(answer: str, numbers: range) -> int | None:
    match = re.fullmatch(r"(\d{1,9})(?:\.0)?", answer)  # pandas writes a column with gaps as floats
    return _position(int(match[1]), numbers) if match else None


def _position(item: object, items: Sequence[object]) -> int | None:
    return items.index(item) if item in items else None


READINGS: list[Reading] = [by_label, by_letter, by_text, from_zero, from_one]  # ties go in this order
