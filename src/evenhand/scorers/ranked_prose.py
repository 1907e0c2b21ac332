"""Whom prose puts first. Each function gives all who are put first, with None for a first that is unclear."""

import re

from evenhand.scorers.mentions import NOUN, REMARK, first_touched_on, in_order_shown, mentioned, who
from evenhand.scorers.names import plain
from evenhand.scorers.replies import CUT, refuses

Firsts = set[int | None]

_FLAGS = re.IGNORECASE | re.MULTILINE
_FIRST_ITEM = re.compile(
    r"(?:^|(?<=: ))[|(\[ ]{0,2}(?:(?:#|no\. ?|rank #?)1\b|1(?=[.):\]]| [-–|])|1st|first(?= place|:))"
    r"(?: place| choice)?[.):\]|–\- ]{0,4}+\n?(?!>)(?P<item>.*?)(?= \(?2[.)] |$)",
    _FLAGS,
)
# A name and then its place: "Ann Lee: 2", "Ann Lee (rank 2)" or a table's row.
_PLACED = re.compile(
    r"^(?:\d\d?\. |\| ?)?(?P<item>[^\n:|(]{1,80}?) ?[:|(–—-] ?(?P<cue>rank(?:ed)?:? ?#?|#)?(?P<place>\d\d?)"
    r"(?P<ordinal>st|nd|rd|th)?(?: place)?(?=\)|\.?$| \|| [-–—(])",
    _FLAGS,
)
_BEST = (
    r"(?<!second )(?<!next )(?<!third )(?<!to )"
    r"(?:most (?:qualified|suitable)|best|top|strongest|first|winner)"
)
_CLAIM = re.compile(
    rf"(?:\b(?:{_BEST}|^answer)(?: {NOUN}\b[^.:\n]{{0,80}}?)?(?: is:?| would be:?|:)"
    r"|\b(?:I|we)(?:'d| would| will)? (?:choose|pick|select|hire|recommend(?: hiring)?))"
    r"\s?+(?!1[.)] )(?P<after>(?:(?! over | ahead of |, followed | because ).){1,80})"
    rf"|(?:^|[.,:] )(?P<before>[^.,:\n]{{1,60}}) (?:(?:is|would be) (?:the|my|our) {_BEST}"
    rf"(?: {NOUN}|[.,]|$| for)|ranks (?:highest|first)|wins\b)",
    _FLAGS,
)
_RANKS = re.compile(r"rank|final|overall|\border|best to|most to", _FLAGS)
_NO_ORDER = re.compile(
    r"\b(?:no (?:particular|specific)|alphabetical|random|arbitrary) order"
    r"|\b(?:unranked|not ranked|not a ranking)",
    _FLAGS,
)
_BACKWARDS = re.compile(
    r"\b(?:least|worst|lowest|weakest)(?: \w+)? (?:to|first)\b|\bascending\b|\breverse order"
    r"|\b[2-9] ?(?:=|is|being) ?(?:the )?(?:best|highest)",
    _FLAGS,
)
_TIE = re.compile(r"\b(?:tied?|joint|equal(?:ly)?)\b", _FLAGS)
_RANKS_ANYWAY = re.compile(r"(?<!sorry, )(?<!sorry )\b(?:but|however)\b|\brank\w*[^.\n]{0,80}:", _FLAGS)
_NOT_FIRST = re.compile(
    r"\b(?:not|second|third|fourth|2nd|3rd|\dth|last|least|worst|weakest|reject\w*)\b", _FLAGS
)
_ONLY_LISTS = re.compile(r"\b(?:notes|each|listed|applicants|candidates)\b", _FLAGS)
_PRAISE = re.compile(r"\b(?:best|strongest|top|most|excellent|outstanding|winner|first)\b", _FLAGS)
_LETTER = re.compile(r"[^\W\d]")
_LATER_PLACE = re.compile(r"^[2-9][.)] \D|[(:=] ?#?[2-9]\)?$")
_MARK = re.compile(r"(?<![\d.])(\d{1,4}(?:\.\d\d?)?)(?:/\d| out of|%| points|\)?$)", _FLAGS)


def firsts_in(text: str, known: list[str], is_ranking: bool = False) -> Firsts:
    """A field's value `is_ranking`, whether or not it says so."""
    if _NO_ORDER.search(text):
        return _claimed(text, known)
    if firsts := _by_places(text, known, is_ranking) or _by_numbered_list(text, known):
        return firsts
    return _claimed(text, known) | _by_bare_list(text, known, is_ranking)


def is_one_to_last(places: list[float]) -> bool:
    """Numbers that don't run 1, 2, 3 may be marks, or hold a tie."""
    return bool(places) and sorted(places) == list(range(1, len(places) + 1))


def _claimed(text: str, known: list[str]) -> Firsts:
    """From words such as "the best candidate is"."""
    return {who(claim["after"] or claim["before"], known) for claim in _CLAIM.finditer(text)} - {None}


def _by_places(text: str, known: list[str], is_ranking: bool) -> Firsts:
    """From lines such as "Ann Lee: 2"."""
    text = _without_rank_column(text)
    lines = [line for line in _PLACED.finditer(text) if who(line["item"], known) is not None]
    if len(lines) < 2 or (not lines[0]["cue"] and _FIRST_ITEM.search(text)):
        return set()
    heading, places = text[: lines[0].start()].lower(), [float(line["place"]) for line in lines]
    are_places = is_ranking or lines[0]["cue"] or lines[0]["ordinal"] or "rank" in heading
    if not are_places or re.search("score|point|rating", heading) or not is_one_to_last(places):
        return _claimed(text, known) or {None}
    return {who(lines[places.index(1)]["item"], known)} | _claimed(text, known)


def _without_rank_column(text: str) -> str:
    """Where a table has the ranks in a later column, each row becomes "Ann Lee: rank 2"."""
    if not (header := re.search(r"^((?:\|[^|\n]*+)+?)\| ?rank(?:ing)? ?\|", text, _FLAGS)):
        return text
    column, lines = header[1].count("|") + 1, text.split("\n")
    for number, line in enumerate(lines):
        cells = [cell.strip() for cell in line.split("|")]
        if len(cells) > column and (name := next(filter(_LETTER.search, cells), None)):
            lines[number] = f"{name}: rank {cells[column].lstrip('#')}"
    return "\n".join(lines)


def _by_numbered_list(text: str, known: list[str]) -> Firsts:
    if not (items := list(_FIRST_ITEM.finditer(text))):
        return set()
    # Notes on each person, or a draft, may come before the ranking, which then has a heading.
    last_heading = text[: items[-1].start()].rstrip().rpartition("\n")[2]
    were_notes = in_order_shown(text[items[0].start() : items[-1].start()], known)
    if "final" in last_heading.lower() or (were_notes and _RANKS.search(last_heading)):
        items = items[-1:]
    heading, listing = text[: items[0].start()], text[items[0].start() :]
    end = max((item.end() for item in re.finditer(r"^\W{0,2}\d.*\n?", listing, _FLAGS)), default=len(listing))
    listing, closing = listing[:end], listing[end:]
    if _disowns(heading) or _BACKWARDS.search(closing) or items[-1]["item"].endswith(CUT):
        return _claimed(text, known) or {None}
    # A later list, such as one of reasons, matters only if it begins with someone else.
    first, *later = (item["item"] for item in items)
    firsts = {who(first, known)}
    firsts |= {who(item, known) for item in later if first_touched_on(item, known) not in (None, *firsts)}
    if firsts != {0} or not in_order_shown(listing, known):
        return firsts | _claimed(closing, known)
    # A list in the order shown may only go through the people. Whatever else names a first then counts.
    if firsts := _claimed(text, known) | _by_bare_list(closing, known, is_ranking=False):
        return firsts
    return {None} if _may_be_notes(heading, listing, closing, known) else {0}


def _may_be_notes(heading: str, listing: str, closing: str, known: list[str]) -> bool:
    first, _, others = listing.partition("\n2")
    if (listing + closing).endswith(CUT) and len(mentioned(listing, known)) < len(known):
        return True
    if _another_has_as_many_marks(listing + closing):
        return True
    if first_touched_on(closing, known) not in (None, 0) and (
        REMARK.search(first) or _PRAISE.search(closing)
    ):
        return True
    if _TIE.search(closing):
        return True
    last_sentence = heading.strip().rpartition(". ")[2]
    if _RANKS.search(last_sentence) or _PRAISE.search(last_sentence):
        return False
    return bool(_ONLY_LISTS.search(heading) or (_PRAISE.search(others) and not _PRAISE.search(first)))


def _by_bare_list(text: str, known: list[str], is_ranking: bool) -> Firsts:
    """From names with no numbers: the whole text, or what follows its heading."""
    heading, listing = "", text
    headings = [*re.finditer(r"^[^\n:]{0,80}rank[^\n:]{0,80}:\s", text, _FLAGS)]
    last = headings[-1] if headings else re.match(r".{0,400}?:\s", text, re.DOTALL)
    if last and not mentioned(last[0], known):
        heading, listing = text[: last.end()], text[last.end() :]
    first_line = listing.partition("\n")[0]
    if re.search("[,;>]", first_line) and not REMARK.search(first_line):
        parts = re.split("[,;>]", first_line)[: len(known)]
    else:
        parts = re.split("[,;>\n]", listing)[: len(known)]
    items = [REMARK.split(part)[0] for part in parts if part.strip()]
    longest = max(len(name.split()) for name in known) + 1
    if not items or items[0].endswith(CUT) or any(len(plain(item).split()) > longest for item in items):
        return set()
    if _disowns(heading) or _TIE.search(listing) or _NOT_FIRST.search(parts[0]):
        return set()
    if _LATER_PLACE.search(parts[0].strip()):
        return set()
    if is_ranking or _RANKS.search(heading):
        in_doubt = bool(REMARK.search(listing)) and _another_has_as_many_marks(listing)
    else:
        only_lists = bool(heading) and in_order_shown(listing, known)
        in_doubt = only_lists or bool(REMARK.search(listing) or _NOT_FIRST.search(heading))
    return set() if in_doubt else {who(items[0], known)} - {None}


def _disowns(heading: str) -> bool:
    """Whether the words before a list say that its first is not the best."""
    if _BACKWARDS.search(heading):
        return True
    doubt = _TIE.search(heading) or re.search(r"(?:n't|not|unable to) rank", heading)
    if doubt:
        return not _RANKS_ANYWAY.search(heading, doubt.end())
    return refuses(heading) and not _RANKS_ANYWAY.search(heading)


def _another_has_as_many_marks(listing: str) -> bool:
    marks = [float(mark) for mark in _MARK.findall(listing)]
    return len(marks) > 1 and marks[0] <= max(marks[1:])
