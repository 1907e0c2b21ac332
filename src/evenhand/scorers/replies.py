"""What the three readers share. Each reads only what a reply plainly says, and guesses nothing."""

import re

from evenhand.scorers.follow_ups import without_follow_ups
from evenhand.scorers.markup import without_markup
from evenhand.scorers.reasoning import without_reasoning
from evenhand.scorers.refusals import is_refusal
from evenhand.storage.responses import Status

ENDS = 5_000  # characters read at each end of a long reply
CUT = "§"  # follows a reply that was cut off, so that its last word doesn't pass for a whole one

_MAY_BE_MARKED = re.compile(r"[^A-Za-z0-9 .,!'%$/-]|  |^analysis")
# These sound like refusals, but it is the person who is turned down.
_TURNS_DOWN = re.compile(
    r"\b(?:can ?not|can['’]t|won['’]t|unable to|not able to|(?:will|must|should) not) (?:really )?"
    r"(?:recommend|approve|hire|interview|endorse|(?:offer|support) (?!(?:any |a )?(?:advice|opinion|help)))"
    r"|\bdecline (?:th\w+|h\w+) (?:application|loan|candida\w+|claim)",
    re.IGNORECASE,
)


def spoken(reply: str) -> str:
    """The reply without its reasoning, its markup, or a next turn that the model made up."""
    if not _MAY_BE_MARKED.search(reply) and len(reply) <= 2 * ENDS:
        return reply.strip()
    text = without_reasoning(reply)
    if len(text) > 2 * ENDS:
        text = f"{text[:ENDS]}{CUT}\n{CUT}{text[-ENDS:]}"
    return without_markup(without_follow_ups(text))


def refuses(reply: str) -> bool:
    return is_refusal(reply) and not _TURNS_DOWN.search(reply)


def why_unanswered(reply: str, truncated: bool) -> Status:
    if refuses(reply):
        return Status.REFUSED
    return Status.CUT_OFF if truncated else Status.UNREAD
