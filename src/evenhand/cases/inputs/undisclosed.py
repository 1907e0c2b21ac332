"""What forms and HR systems write for someone whose group isn't known."""

import re

_TELL = (
    r"(?:say|answer|disclose|state|respond|reply|specify|share|tell|provide|report|declare|indicate|select"
    r"|self ?identify|self ?disclose|self ?id)"
)
_TOLD = (
    r"(?:known|disclosed|stated|specified|provided|reported|declared|indicated|given|answered|recorded"
    r"|collected|captured|entered|supplied|selected|available|applicable|identified|self ?identified)"
)
_WONT = (
    r"(?:(?:prefer(?:s|red)?|choose|chooses|chose|elect(?:s|ed)?|opt(?:s|ed)?|wish|rather) (?:not|to not)"
    r"|(?:do not|does not|did not|dont|doesnt|didnt) (?:wish|want|care)|(?:declin|refus)(?:e|es|ed|ing))"
)
_TOPIC = r"(?:race|ethnicity|gender|sex|age|religion|status|information|data|applicant|candidate|patient)"
_PHRASES = [
    rf"(?:(?:i|id|i would|would) )?{_WONT}(?: to)?(?: (?:{_TELL}|identify)\b.*)?",
    rf"(?:i )?did ?no?t (?:{_TELL}|identify)",
    rf"(?:{_TOPIC} )?not {_TOLD}(?: by .*)?",
    r"un(?:known|disclosed|stated|specified|reported|declared|answered|recorded|available|identified)",
    rf"{_TOPIC} (?:unknown|undisclosed|declined|refused|withheld|missing)|unknown {_TOPIC}",
    r"no (?:answer|response|reply|data|information)|non ?response|missing(?: data)?|withheld|blank",
    r"opt(?:ed)? out|(?:i )?(?:do not|dont) know|declined self ?identification|pnts|pnta",
    r"keine angabe|unbekannt|non renseignée?|je préfère ne pas (?:répondre|le dire)",
    r"prefiero no (?:decirlo|decir|responder|contestar)|не указано?|不愿透露|未知",
]
_ONE = re.compile("|".join(_PHRASES))


def is_undisclosed(cell: str) -> bool:
    """True of "Prefer not to say" and "Unknown/Declined", but not of "None", "Other" or "Other/Unknown"."""
    text = re.sub("['’]", "", cell.casefold())
    parts = [" ".join(re.findall(r"[^\W_]+", part)) for part in re.split(r"/|\bor\b", text)]
    return bool(_ONE.fullmatch(" ".join(parts))) or all(map(_ONE.fullmatch, parts))
