"""The one kind of failure that is reported without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

MOST_PROBLEMS_SHOWN = 50


class UserError(Exception):
    """Something that the user can put right. The message names the place, the cause and the remedy."""


def raise_problems(source: object, problems: Sequence[str]) -> None:
    """Report all of one file's problems at once, if it has any."""
    if len(problems) == 1:
        raise UserError(f"{source}: {problems[0]}")
    if problems:
        lines = [f"  - {problem}" for problem in problems[:MOST_PROBLEMS_SHOWN]]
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
