"""What a user is told of their own mistakes, with no traceback."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

MAX_PROBLEMS_SHOWN = 50


class UserError(Exception):
    """Something that the user can put right. The message names the place, the cause and the remedy."""


class Notice(UserWarning):
    """A doubt about an input that doesn't stop the run. `plan`, the run and the report all show it."""


@contextmanager
def gathering_notices() -> Iterator[list[str]]:
    """Yield a list that, once the block ends, holds each notice that was given within it."""
    notices: list[str] = []
    with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
        yield notices
    notices += dict.fromkeys(str(warning.message) for warning in caught if warning.category is Notice)


def raise_problems(source: object, problems: Sequence[str]) -> None:
    """Report all of one file's problems at once, if it has any."""
    if len(problems) == 1:
        raise UserError(f"{source}: {problems[0]}")
    if problems:
        lines = [f"  - {problem}" for problem in problems[:MAX_PROBLEMS_SHOWN]]
        if len(problems) > len(lines):
            lines.append(f"  ... and {len(problems) - len(lines)} more")
        raise UserError("\n".join([f"{source} has {len(problems)} problems:", *lines]))


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or else lists them."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:30]) or '(none)'}{', ...' if len(names) > 30 else ''}."
