"""The ways that sheets head a column's translations."""

from collections.abc import Iterable

from evenhand.sheets import Sheet


def headers(stem: str, language: str) -> list[str]:
    """A language's possible headers, best first. A bare `name` or `sentence` is English."""
    marked = [f"{stem}_{language}", f"{stem}({language})", f"{stem} ({language})"]
    return [*marked, stem] if language == "en" else marked


def any_header(stem: str, languages: Iterable[str]) -> str:
    """What `read_sheet` should expect of a sheet that may be in any of the languages."""
    return "|".join(dict.fromkeys([stem, *(h for language in languages for h in headers(stem, language))]))


def in_language(sheet: Sheet, stem: str, language: str) -> list[str] | None:
    """Each row's first filled cell in a language, or None if the sheet has no such column."""
    present = [header for header in headers(stem, language) if header in sheet.rows]
    if not present:
        return None
    return [next(filter(None, cells), "") for cells in sheet.rows[present].itertuples(index=False)]
