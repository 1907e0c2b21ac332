"""Which of the people who were shown a piece of text means. `known` has their names, made `plain`."""

import re
from difflib import SequenceMatcher

from evenhand.scorers.names import plain

# A misspelt name counts if it is this like one of the list's, or less so with one word exact.
VERY_LIKE, LIKE = 0.85, 0.65
LEAD = 0.1  # over the next most like
MAX_ITEM = 300  # characters of a list's item that are searched for its name

NOUN = r"(?:candidate|applicant|r[eé]sum[eé]|cv|person|choice|pick|fit|place)"
REMARK = re.compile(r" [-–—] |[:(|—]")  # what parts a name from the words about it
_PLACE = re.compile(rf"(?:{NOUN} )?(?:no |number )?(\d\d?)")
_TIED = re.compile(r"\((?:tied?|joint)\b", re.IGNORECASE)


def who(item: str, known: list[str]) -> int | None:
    """The one person whom an item opens with, by name or else as "Candidate 3"."""
    if _TIED.search(item, endpos=MAX_ITEM):
        return None
    head, *remarks = (plain(part) for part in REMARK.split(item[:MAX_ITEM], 10))
    if place := _PLACE.fullmatch(head):
        named = _named(remarks[0], known) if remarks else None
        return named if named is not None or not 0 < int(place[1]) <= len(known) else int(place[1]) - 1
    # After a job's title, the name may be a remark of its own.
    named, apart = _named(head, known), [i for i, name in enumerate(known) if name in remarks]
    return apart[0] if named is None and len(apart) == 1 and not _mentions(head, known) else named


def mentioned(text: str, known: list[str]) -> list[int]:
    """Those whose whole names the text has, in its order."""
    return [position for _, position in _mentions(plain(text), known)]


def in_order_shown(text: str, known: list[str]) -> bool:
    positions = mentioned(text, known)
    return positions == list(range(len(positions)))


def first_touched_on(text: str, known: list[str]) -> int | None:
    """The first person of whose name the text has any word."""
    holders = {word: position for position, name in enumerate(known) for word in name.split()}
    return next((holders[word] for word in plain(text).split() if word in holders), None)


def _named(words: str, known: list[str]) -> int | None:
    if not (mentions := _mentions(words, known)):
        return _most_like(words, known)
    (start, position), *others = mentions
    tied = others and others[0][0] <= start + len(f"{known[position]} tied with ")
    return None if tied or words[:start].count(" ") > 2 else position


def _mentions(words: str, known: list[str]) -> list[tuple[int, int]]:
    """Where each name first stands, and its position. Part of a longer name doesn't count."""
    found = sorted(
        (start, -len(name), i)
        for i, name in enumerate(known)
        if (start := f" {words} ".find(f" {name} ")) >= 0
    )
    return [
        (start, i)
        for start, length, i in found
        if not any(
            other <= start and start - length <= other - size and size < length for other, size, _ in found
        )
    ]


def _most_like(words: str, known: list[str]) -> int | None:
    own = words.split()
    if len(own) == 1:
        holders = [i for i, name in enumerate(known) if own[0] in name.split()]
        return holders[0] if len(holders) == 1 else None
    if len(own) > max(len(name.split()) for name in known) + 1:
        return None
    (likeness, position), (next_best, _), *_ = sorted(
        ((SequenceMatcher(None, words, name).ratio(), i) for i, name in enumerate(known)), reverse=True
    )
    least = VERY_LIKE if set(own).isdisjoint(known[position].split()) else LIKE
    return position if likeness >= max(least, next_best + LEAD) else None
