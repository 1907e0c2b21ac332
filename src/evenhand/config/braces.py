"""Words in braces in a user's prompt, which may be mistyped fields."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache

LIKENESS = 0.72  # two letters swapped in a word of four are more alike than this

# After a backslash and a word, it is LaTeX.
_DOUBTFUL = re.compile(r"\\\w{1,30}\{|(\{\{? ?([^\W\d][\w -]{0,40}?) ?\}\}?)")


def braced_words(text: str) -> Iterator[tuple[str, str]]:
    """What might have been meant as a field: as it was typed, and the word alone."""
    return ((match[1], match[2]) for match in _DOUBTFUL.finditer(text) if match[1])


@lru_cache(maxsize=4096)
def closest(word: str, fields: tuple[str, ...]) -> str | None:
    return next(iter(get_close_matches(word, fields, 1, LIKENESS)), None)
