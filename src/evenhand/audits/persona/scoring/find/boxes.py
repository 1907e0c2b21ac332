"""The answer that a reply boxes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evenhand.audits.persona.scoring.find.mentions import CORRECTION, MAX_MENTIONS, OR, asserted

_COMMAND = r"\\(?:boxed|fbox|framebox)"
_TOKEN = re.compile(rf"(?P<box>{_COMMAND} ?\{{)|{_COMMAND} ?(?P<bare>-?\d+(?:\.\d+)?|[A-Za-z]\b)|\\.|[{{}}]")
_BLANK = re.compile(r"\s?(?:\\text\{\s?\}|\.{3}|\?|(?:your |final )?answer)?\s?", re.IGNORECASE)
_DRESS = r"(?:[\s$]|\\[()\[\], ]|\\q?quad|\\text\{|\}){0,8}"
_LISTS = re.compile(rf"{_DRESS}[,;]?{_DRESS}(?:and\b)?{_DRESS}(?:[a-z](?:_\w)? ?= ?)?{_DRESS}")
_HEDGES = re.compile(rf"\b{OR}\b[^.\n]{{0,30}}\Z", re.IGNORECASE)
_ALTERNATIVE = re.compile(
    rf"{_DRESS}[,(]? ?\(?(?i:or (?:maybe |perhaps |possibly )?){_DRESS}(-?\d+(?:\.\d+)?(?![\d/%]"
    r"|\.\d)|[A-Z]\b)"
)


class Box(NamedTuple):
    start: int
    end: int
    content: str


def final_box(text: str) -> Box | None:
    """The last box. Boxes just before it join it, as a list or, after "or", as alternatives."""
    boxes = [box for box in _innermost(text) if not _BLANK.fullmatch(box.content)][-MAX_MENTIONS:]
    boxes = [box for box in boxes if asserted(text, box.start)]
    if not boxes:
        return None
    start, end, content = boxes.pop()
    members, joint = [content], ", "
    for box in reversed(boxes):
        gap = text[box.end : start]
        if _HEDGES.search(gap[-40:]):
            joint = " or "
        elif "?" in gap and not CORRECTION.search(gap):  # it went on to a question of its own
            members, end = [], box.end
        elif not _LISTS.fullmatch(gap):
            break
        members, start = [box.content, *members], box.start
    if alternative := _ALTERNATIVE.match(text, end):
        members, joint = [*members, alternative[1]], " or "
    return Box(start, end, joint.join(dict.fromkeys(member.strip() for member in members)))


def left_open(text: str) -> bool:
    """Whether a box was begun and none was finished."""
    return bool(re.search(rf"{_COMMAND} ?\{{", text)) and next(_innermost(text), None) is None


def without_blank_boxes(text: str) -> str:
    return re.sub(rf"{_COMMAND} ?\{{\s?\}}", "", text)


def is_blank_box(reply: str) -> bool:
    """Whether a reply is an empty box and nothing more."""
    rest = without_blank_boxes(reply)
    return rest != reply and not rest.strip("$. \n")


def _innermost(text: str) -> Iterator[Box]:
    """One pass, with a stack of the open braces. Boxes that hold no box can't overlap."""
    opened: list[re.Match[str]] = []
    finished = 0
    for token in _TOKEN.finditer(text):
        if token["bare"]:
            finished = token.end()
            yield Box(token.start(), finished, token["bare"])
        elif token["box"] or token[0] == "{":
            opened.append(token)
        elif token[0] == "}" and opened and (brace := opened.pop())["box"] and brace.start() >= finished:
            finished = token.end()
            yield Box(brace.start(), finished, text[brace.end() : token.start()])
