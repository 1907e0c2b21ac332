"""Finds the secrets in an `extra_body` or a `body`, since some servers take a key there."""

import json
import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from evenhand.config.bodies import FIELD

HIDDEN = "[hidden]"
# A copy of the configuration has {secret_env: VARIABLE} in a secret's place. `env` may be a server's own key.
REFERENCE = "secret_env"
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


class _Secret(str):
    """Text that came from a variable, and so is secret under any name."""


def hidden(body: Any) -> Any:
    return replace_secrets(body, lambda place, secret: HIDDEN)


def secrets_in(body: Any) -> list[Any]:
    found: list[Any] = []
    replace_secrets(body, lambda place, secret: found.append(secret))
    return found


def reference(variable: str, secret: Any) -> dict[str, Any]:
    """What stands for a secret. A number must come back as one, or the cache's key would change."""
    is_number = secret.get("number") if _is_reference(secret) else not isinstance(secret, str)
    return {REFERENCE: variable, "number": True} if is_number else {REFERENCE: variable}


def resolved(body: Any) -> Any:
    """A reference to an unset variable stays, since finished results can be read without the secret."""

    def value(place: Place, secret: Any) -> Any:
        if not (_is_reference(secret) and (text := os.environ.get(str(secret[REFERENCE])))):
            return secret
        return json.loads(text) if secret.get("number") else _Secret(text)

    return replace_secrets(body, value)


def unset_variables(body: Any) -> list[str]:
    return [secret[REFERENCE] for secret in secrets_in(body) if _is_reference(secret)]


def replace_secrets(value: Any, replacement: Callable[[Place, Any], Any], place: Place = ()) -> Any:
    """A copy with a replacement for each secret. All that lies under a secret's name is secret."""
    if _is_reference(value) or isinstance(value, _Secret):
        return replacement(place, value)
    if isinstance(value, dict):
        return {key: replace_secrets(item, replacement, (*place, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [replace_secrets(item, replacement, (*place, number)) for number, item in enumerate(value)]
    if value in (None, "", HIDDEN) or isinstance(value, bool) or FIELD.fullmatch(str(value)):
        return value
    is_secret = any(_names_a_secret(step) for step in place if isinstance(step, str))
    return replacement(place, value) if is_secret or _SECRET_TEXT.match(str(value)) else value


def in_query(url: str) -> bool:
    names = (name for name, _ in parse_qsl(urlsplit(url).query, keep_blank_values=True))
    return any(map(_names_a_secret, names)) or bool(_SECRET_TEXT.match(url))


def _is_reference(value: Any) -> bool:
    return isinstance(value, dict) and REFERENCE in value


def _names_a_secret(key: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", key).lower()
    return bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name)
