"""Tables of model-written replies, under what a scorer must make of them."""

from typing import Any, NamedTuple

from evenhand.storage.responses import Status

UNREAD, OFF_LIST, REFUSED, CUT_OFF = Status.UNREAD, Status.OFF_LIST, Status.REFUSED, Status.CUT_OFF


class OrUnread(NamedTuple):
    """The reply has this answer, but a strict reader may miss it."""

    answer: Any


def misread(score, table):
    """Each reply that `score` gets wrong, with what it gave."""
    wrong = {}
    for expected, replies in table.items():
        allowed = (expected.answer, UNREAD) if isinstance(expected, OrUnread) else (expected,)
        wrong |= {reply: score(reply) for reply in replies if score(reply) not in allowed}
    return wrong
