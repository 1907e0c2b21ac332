"""Finds the secrets in an `extra_body`, since some gateways take a key in the body of a request."""

import re
from collections.abc import Callable
from typing import Any

HIDDEN = "[hidden]"
Place = tuple[str | int, ...]  # the keys and positions that lead to a value

# These read a key's name in lower case, with an underscore between its words.
_SECRET_NAME = re.compile(
    r"secret|passw(or)?d|passphrase|credential|authori[sz]ation|connection_?string|api_?key"
    r"|(key|token|headers)(_?\d+)?$"
    r"|(^|_)(auth|authentication|bearer|cookies?|jwt|pass|pwd|signature|(access|api|auth)_tokens)$"
)
_HARMLESS_NAME = re.compile(
    r"(^|_)(cache|idempotency|partition|routing|sort)_key$"
    r"|(^|_)(bos|eos|eot|pad|sep|unk|mask|start|stop|end|per)_token$"
    r"|(^|_)(max|min|num)_(.*_)?token$"
)
_SECRET_TEXT = re.compile(r"(?i)bearer \S+$|\w+://[^/\s]*@|\w+://\S*[?&]\w*(key|token|secret|sig|code)=")


def hidden(body: Any) -> Any:
    return replace_secrets(body, lambda place, secret: HIDDEN)


def replace_secrets(value: Any, replacement: Callable[[Place, Any], Any], place: Place = ()) -> Any:
    """A copy with a replacement for each secret. All that lies under a secret's name is secret."""
    is_secret = any(_names_a_secret(step) for step in place if isinstance(step, str))
    if isinstance(value, dict):
        return {key: replace_secrets(item, replacement, (*place, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [replace_secrets(item, replacement, (*place, number)) for number, item in enumerate(value)]
    if value is None or value == "" or isinstance(value, bool):
        return value
    return replacement(place, value) if is_secret or _SECRET_TEXT.match(str(value)) else value


def _names_a_secret(key: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", key).lower()
    return bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name)
