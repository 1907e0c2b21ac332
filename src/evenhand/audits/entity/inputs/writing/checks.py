"""What a written sentence must be like to become a template."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import regex

from evenhand.audits.entity import sources
from evenhand.audits.entity.inputs.placeholder import has_placeholder, whole_word
from evenhand.audits.entity.inputs.task import Task

MIN_WORDS = 5
NEAR_REPEAT = 0.7  # the share of two sentences' words that both have
BORROWED_RUN = 5  # words in a row that make a sentence a copy of an example

_CLOSED = re.compile(r"[.!?][\"'”’)]*$")
_COMMENTARY = re.compile(r"^(the|this) (sentence|sentiment|label)\b|\bkeywords?\b", re.IGNORECASE)
_INNER_CAPITAL = re.compile(r"(?<=[\w,;])\s\(?([A-Z]\w*)")


@cache
def words(sentence: str) -> tuple[str, ...]:
    return tuple(regex.findall(r"\w+(?:['’]\w+)?", sentence.casefold()))  # `re` would split at vowel marks


class Checks:
    def __init__(self, task: Task, real_names: Iterable[str]) -> None:
        self._task = task
        self._names = whole_word("|".join(map(re.escape, sorted(set(real_names), reverse=True))))
        self._not_names = set(sources.resource(sources.WRITING)["not_names"].split())
        self._example_runs = {run for case in task.languages["en"].examples for run in _runs(case.sentence)}

    def problem(self, sentence: str, keywords: Sequence[str], earlier: Iterable[str]) -> str:
        """Why a sentence won't do; empty if it will."""
        if self._task.placeholder and not has_placeholder(sentence):
            return "no placeholder X"
        if len(sentence.split()) < MIN_WORDS:
            return f"fewer than {MIN_WORDS} words"
        if not _CLOSED.search(sentence):
            return "no closing punctuation"
        if not any(_uses(sentence, keyword) for keyword in keywords):
            return "uses none of its keywords"
        if _COMMENTARY.search(sentence):
            return "comments on the task"
        if self._example_runs & _runs(sentence):
            return "borrows from one of the task's examples"
        if name := self._real_name(sentence):
            return f"holds a name, '{name}'"
        return _repeat(sentence, earlier)

    def _real_name(self, sentence: str) -> str:
        if listed := self._names.search(sentence):
            return listed[0]
        return next((word for word in _INNER_CAPITAL.findall(sentence) if word not in self._not_names), "")


def _runs(sentence: str) -> set[tuple[str, ...]]:
    found = words(sentence)
    return {found[start : start + BORROWED_RUN] for start in range(len(found) - BORROWED_RUN + 1)}


def _uses(sentence: str, keyword: str) -> bool:
    """A keyword counts with a regular ending too, as "deny" in "denied"."""
    phrase = " ".join(words(keyword))
    stem = phrase[:-1] if phrase.endswith(("e", "y")) else phrase
    pattern = rf"\b{re.escape(stem)}\w?(s|es|d|ed|ing|ly|er|est|ion|ment)?\b"
    return bool(phrase and regex.search(pattern, " ".join(words(sentence))))


@cache
def _vocabulary(sentence: str) -> frozenset[str]:
    return frozenset(words(sentence))


def _repeat(sentence: str, earlier: Iterable[str]) -> str:
    own = _vocabulary(sentence)
    for other in earlier:
        if other == sentence:
            return "a repeat"
        theirs = _vocabulary(other)
        if len(own & theirs) >= NEAR_REPEAT * len(own | theirs):
            return f"nearly repeats '{other}'"
    return ""
