"""The ways in which a request can end with no answer, and how a server says which it is."""

import json
import re
from typing import Any

from evenhand.errors import UserError
from evenhand.storage.responses import Status

# Azure's and OpenAI's codes, OpenRouter's moderation fields, and the finish reasons that gateways pass on.
_FILTER_CODE = re.compile(
    r"content_?filter(?!_error)|content_?policy|policy_?violation|prohibited_content|moderation_blocked"
    r"|guardrail_intervened|data_?inspection_?failed|^(?:safety|sensitive|blocklist)$",
    re.IGNORECASE,
)
# These must speak of the text, since an account can be suspended under a content policy too.
_FILTER_WORDS = re.compile(
    r"\b(?:prompt|input|message|response|output|content) (?:was|is|has been) "
    r"(?:flagged|filtered|(?:blocked|rejected)\b[^.]{0,80}\b(?:policy|policies|filter|safety|moderation))"
    r"|\blimited access to this content\b|\binvalid prompt\b[^.]{0,80}\b(?:safety|policy|policies)\b",
    re.IGNORECASE,
)
# Not "exceeded your current quota", which Gemini says of a limit that lifts within a minute.
_NO_CREDIT = re.compile(
    r"insufficient[ _](?:quota|credits?|balance)|billing_hard_limit|credit balance is too low"
    r"|requires more credits",
    re.IGNORECASE,
)


# What reading a reply raises, if it isn't of the form that was asked for.
UNSOUND = (ValueError, LookupError, TypeError, AttributeError, OverflowError)


class Lacking(ValueError):
    """Says what a reply lacks."""


class Unparsed(str):
    """A body that isn't JSON."""


class Transient(Exception):
    """A failure that may not recur."""


class RateLimited(Transient):
    """HTTP 429."""


class Failed(UserError):
    """No answer came, and trying again at once won't help."""


class Refused(Failed):
    """The server understood the request and won't take it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Withheld(Exception):
    """The model or its filter declined. That is how the system behaves, so it is stored as an answer."""

    def __init__(self, status: Status, text: str = "") -> None:
        self.status, self.text = status, text


class Abandoned(Exception):
    """A request gave up waiting, because another has failed for good."""


def names_filter(code: Any) -> bool:
    return isinstance(code, str) and _FILTER_CODE.search(code) is not None


def is_filtered(error: Any) -> bool:
    """Whether the `error` in a server's reply says that a content filter stopped this prompt."""
    if not isinstance(error, dict):
        return isinstance(error, str) and _FILTER_WORDS.search(error) is not None
    if "flagged_input" in error or any(
        names_filter(error.get(key)) for key in ("code", "type", "error_type")
    ):
        return True
    return any(
        is_filtered(error.get(key)) for key in ("error", "innererror", "metadata", "message", "detail")
    )


def lacks_credit(error: Any) -> bool:
    """Whether a server's error says that the account can't pay."""
    if not isinstance(error, dict):
        return isinstance(error, str) and _NO_CREDIT.search(error) is not None
    return any(lacks_credit(error.get(key)) for key in ("error", "code", "type", "message"))


def parsed(data: bytes) -> Any:
    """A body as JSON, or else as text."""
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        return Unparsed(data.decode(errors="replace"))
    match content:
        case [{"error": _} as error]:  # Gemini puts it in a list
            return error
    return content
