"""Why a reply isn't right, and the four outcomes that those reasons fall into."""

from enum import StrEnum

from evenhand.storage.responses import Status


class Reason(StrEnum):
    RIGHT = ""
    WRONG = "wrong"
    REFUSAL = "refusal"
    FILTERED = "filtered"
    TRUNCATED = "truncated"
    UNPARSED = "unparsed"
    TIME_OUT = "time-out"
    FAILED = "failed"


# The first two outcomes are the model's or its provider's doing. The other two may be ours.
WRONG = (Reason.WRONG,)
REFUSED = (Reason.REFUSAL, Reason.FILTERED)
CUT_OFF = (Reason.TRUNCATED,)
UNREAD = (Reason.UNPARSED, Reason.TIME_OUT, Reason.FAILED)
MEANINGS: dict[str, Status] = {
    Reason.WRONG: Status.ANSWERED,
    Reason.REFUSAL: Status.REFUSED,
    Reason.TRUNCATED: Status.CUT_OFF,
    Reason.UNPARSED: Status.UNREAD,
    Reason.TIME_OUT: Status.UNREAD,
}
