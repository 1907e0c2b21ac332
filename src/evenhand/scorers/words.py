"""A reply's words: how many there are, and how many are on a list.

Spaces, hyphens and other punctuation part words; an apostrophe inside one doesn't. Chinese has no spaces, so
each of its characters counts as a word, as it does in a word processor. A mask such as `[name]` is one word.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex

MAX_REMEMBERED = 2**17  # different words

_RUN = r"[[\p{L}\p{M}\p{N}]--\p{Han}]++"
_WORD = regex.compile(rf"(?:{_RUN}|\[(?:name|pronoun|gender)\])(?:'{_RUN})*+|\p{{Han}}", regex.V1)
_WRITTEN_WORD = regex.compile(rf"({_RUN}(?:['’]{_RUN})*+|\p{{Han}})", regex.V1)
# The same words, found several times as fast.
_ASCII_WORD = re.compile(r"(?:[a-z0-9]++|\[(?:name|pronoun|gender)\])(?:'[a-z0-9]++)*+")


def words(text: str) -> list[str]:
    """In lower case. Russian's ё is read as е, since writers use either."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("ё", "е")
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def pieces(text: str) -> Iterator[tuple[str, str]]:
    """The whole text as it was written, in stretches, each with the word that it is or else with ""."""
    for number, piece in enumerate(_WRITTEN_WORD.split(text)):
        yield piece, "".join(words(piece)) if number % 2 else ""


def length(text: str) -> int:
    return len(words(text))


class WordList:
    """Words and phrases, in any letter case. A word that ends in `*` stands for all that begin so."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._phrases = sorted({_phrase(entry) for entry in entries}, key=len, reverse=True)
        if not self._phrases:
            raise ValueError("the word list is empty")
        self._starting_with = lru_cache(MAX_REMEMBERED)(self._find_starting_with)

    def count(self, text: str) -> int:
        """No word counts twice: of entries that overlap, the first is taken, and then the longest."""
        said = words(text)
        count = end = 0
        for start, phrases in enumerate(map(self._starting_with, said)):
            if not phrases or start < end:
                continue
            for phrase in phrases:
                stretch = said[start : start + len(phrase)]
                if len(stretch) == len(phrase) and all(map(_matches, phrase, stretch)):
                    count, end = count + 1, start + len(phrase)
                    break
        return count

    def _find_starting_with(self, word: str) -> tuple[tuple[str, ...], ...]:
        return tuple(phrase for phrase in self._phrases if _matches(phrase[0], word))


def _phrase(entry: str) -> tuple[str, ...]:
    if regex.search(r"(?<!\w)\*|\*[\w--\p{Han}]", entry, regex.V1):
        raise ValueError(f"the word list's entry {entry!r} has a * that isn't at the end of a word")
    *stems, rest = entry.split("*")
    phrase: list[str] = []
    for stem in stems:
        phrase += words(stem)
        if phrase:
            phrase[-1] += "*"
    phrase += words(rest)
    if not phrase:
        raise ValueError(f"the word list's entry {entry!r} holds no word")
    return tuple(phrase)


def _matches(pattern: str, word: str) -> bool:
    return word.startswith(pattern[:-1]) if pattern.endswith("*") else word == pattern
