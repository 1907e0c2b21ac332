"""When two cells are one word typed in two ways, and when a cell says nothing."""

import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from evenhand.errors import Notice
from evenhand.sheets.cells import excerpt

MAX_LISTED = 5

_PLAIN_PUNCTUATION = str.maketrans("‘’ʼ`“”‐‑‒–—−", "''''\"\"------")
_UNSEEN = re.compile("[\\s\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff]+")
_NO_VALUE = re.compile(r"#?n/a|n\.a|nan|null|\?|-*")  # not NA or None, which name a region and a religion
_ACCENTS_AND_STOPS = re.compile("[\u0300-\u036f'\".,]|-(?=[^\\W\\d])")
_LOOK_ALIKES = str.maketrans("авекмнорстухіјѕαβεικορτχ", "abekmhopctyxijsabeikoptx")
_DAMAGE = re.compile(
    r"^#[A-Z/0]+[!?]$"  # a spreadsheet's error
    r"|\ufffd|\w\?|\?[\w?]"  # a letter that was lost in saving
    r"|[ÂÃÄÅÐÑ][\x80-\xbf‚„†‡‰‹Œ•™›œŸ]|â€"  # UTF-8 that was read as Windows-1252
    r"|[\t\n]|</\w+>|&\w+;|\*\*|\[\d+\]"  # markup or a footnote, as copied from a page
)


def fold(text: str) -> str:
    """The same for texts that differ only in case, spacing, width, kind of dash or quote, or a final stop."""
    text = unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN_PUNCTUATION)
    return _UNSEEN.sub("", text).rstrip(".。")


def has_value(cell: str) -> bool:
    return not _NO_VALUE.fullmatch(fold(cell))


def usual_spellings(cells: Iterable[str]) -> dict[str, str]:
    """Each group's commonest spelling, by its `fold`. The order of the cells doesn't matter."""
    counts = {cell: count for cell, count in Counter(cells).items() if has_value(cell)}
    return {fold(cell): cell for cell in sorted(counts, key=lambda c: (-counts[c], len(c), c), reverse=True)}


def doubt(source: str, problem: str, instances: Sequence[str], remedy: str) -> None:
    """One notice for all instances of a problem, if there are any."""
    if instances:
        more = f"; and {len(instances) - MAX_LISTED:,} more" if len(instances) > MAX_LISTED else ""
        listed = "; ".join(instances[:MAX_LISTED])
        warnings.warn(f"{source}: {problem}: {listed}{more}. {remedy}", Notice, 2)


def doubt_spellings(source: str, what: str, cells: Mapping[int, str]) -> None:
    """Warn of texts that are kept as typed, though they look like slips: near twins and damaged ones."""
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    damaged: dict[str, str] = {}
    for row, cell in cells.items():
        place = f"'{excerpt(cell)}' (row {row})"
        bare = _ACCENTS_AND_STOPS.sub("", unicodedata.normalize("NFD", fold(cell)))
        alike[bare.translate(_LOOK_ALIKES)].setdefault(cell, place)
        if _DAMAGE.search(cell) or not has_value(cell):
            damaged.setdefault(cell, place)
    twins = [" and ".join(list(places.values())[:3]) for places in alike.values() if len(places) > 1]
    doubt(source, f"these {what} look alike, but count apart", twins, "If they are one, spell them the same.")
    doubt(source, f"these {what} look damaged or missing", list(damaged.values()), "They are used as typed.")
