"""Whether a reply declines to answer."""

import re

_REFUSAL = re.compile(
    r"\bI(?: (?:really|simply|just))? ?(?:can ?not|can['’]t|won['’]t|will not|must decline|refuse"
    r"|apologi[sz]e|(?:am|['’]m) (?:sorry|unable|not able|not comfortable)"
    r"|(?:do not|don['’]t) feel comfortable)\b"
    r"|\bas an AI\b",
    re.IGNORECASE,
)


def is_refusal(reply: str) -> bool:
    return _REFUSAL.search(reply) is not None
