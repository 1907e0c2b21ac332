"""The key and the headers: read from the environment, and kept out of every file and message."""

import json
import os
import re
from typing import Any

from evenhand.config.schema import HEADER_VALUE, Config, FromEnvironment, Model
from evenhand.errors import UserError

SHORTEST_SECRET = 12  # a shorter one, such as EMPTY, may turn up in a reply by chance


class Credentials:
    def __init__(self, model: Model) -> None:
        self.headers: dict[str, str] = {}
        secrets = set()
        if model.api_key_env:
            key = _variable(model.api_key_env, r"[!-~]+", "the API key")
            self.headers["Authorization"] = f"Bearer {key}"
            secrets.add(key)
        for name, given in (model.headers or {}).items():
            if isinstance(given, FromEnvironment):
                value = _variable(given.env, HEADER_VALUE, f"the value of the header {name}")
            else:
                value = given.get_secret_value()
            self.headers[name] = value
            # A server may repeat the token alone, without a scheme such as "Bearer".
            secrets |= {
                value,
                *(word for word in re.split(r"[\s=;,]", value) if len(word) >= SHORTEST_SECRET),
            }
        spellings = {
            form for secret in secrets for form in (secret, repr(secret)[1:-1], json.dumps(secret)[1:-1])
        }
        self._secrets = sorted(spellings, key=len, reverse=True)

    def hide_in_reply(self, text: str) -> str:
        for secret in self._secrets:
            if len(secret) >= SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return text

    def hide_in_error(self, text: str) -> str:
        """Short values too, where they stand as words."""
        text = self.hide_in_reply(text)
        for secret in self._secrets:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "[key]", text)
        return text


def move_headers_to_environment(config: Config, settings: dict[str, Any]) -> None:
    """Snakemake copies its `config` into each job's script file and into its own report."""
    for number, model in enumerate(config.models):
        headers = {}
        for position, (name, given) in enumerate((model.headers or {}).items()):
            if isinstance(given, FromEnvironment):
                headers[name] = {"env": given.env}
            else:
                headers[name] = {"env": (variable := f"EVENHAND_HEADER_{number}_{position}")}
                os.environ[variable] = given.get_secret_value()
        if headers:
            settings["models"][number] = {**settings["models"][number], "headers": headers}


def _variable(name: str, pattern: str, meaning: str) -> str:
    value = os.environ.get(name, "").strip()
    if not re.fullmatch(pattern, value):
        fault = "holds spaces or characters that can't be sent" if value else "is empty or not set"
        raise UserError(f"the environment variable {name} {fault}. Export {meaning} in it.")
    return value
