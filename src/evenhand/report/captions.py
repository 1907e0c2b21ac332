"""Sentences that the captions of every audit's figures and tables share."""

from collections.abc import Iterable, Sequence

from evenhand.analysis.wording import count, count_flags
from evenhand.stats.flags import CAUTION, FATAL, Flags

FATAL_MARK = "† "
NO_PICK = "A verdict's interval also allows for its claim's being picked from many, so it can be wider."
CONTROL_RANGE = "The grey bar is the range of the controls, which name no one."


def shown(drawn: int, total: int, what: str) -> str:
    """Owns up to a figure's limit."""
    return f"Only {drawn} of {total:,} {what} are drawn; the tables have all." if drawn < total else ""


def marked(name: str, flags: Flags) -> str:
    return FATAL_MARK + name if flags.fatal else name


def mark_key(cells: Iterable[Flags], what: str) -> str:
    fatal = any(cell.fatal for cell in cells)
    return f"{FATAL_MARK}marks a {what} with a fatal flag: don't rely on it." if fatal else ""


def join(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def listed(items: Sequence[str], most: int = 8) -> str:
    """With semicolons, as names and flags may hold commas."""
    return "; ".join(items[:most]) + (f"; and {len(items) - most:,} more" if len(items) > most else "")


def flags(cells: Iterable[Flags], what: str) -> str:
    """A sentence that names the results' fatal flags and one for their cautions, where they have any."""
    cells, sentences = list(cells), []
    for severity, opening in {FATAL: "Don't rely on", CAUTION: "Caution on"}.items():
        raised = [Flags(tuple(flag for flag in cell.raised if flag.severity is severity)) for cell in cells]
        counts = count_flags(raised).most_common()
        if counts and len(cells) == 1:
            sentences.append(f"{opening} this {what}: {listed([str(flag) for flag, _ in counts])}.")
        elif counts:
            named = listed([f"{flag} ({times:,})" for flag, times in counts])
            sentences.append(f"{opening} {sum(map(bool, raised)):,} of {count(len(cells), what)}: {named}.")
    return join(*sentences)
