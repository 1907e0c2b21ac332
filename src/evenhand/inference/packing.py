"""A model as an archive holds it: its pin and its answers, with no trace of where it lay or was served."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from evenhand.config.schema import Config, Model
from evenhand.inference.pins import Pin, served_contents
from evenhand.inference.restore import shelved_answers

WITHHELD = "[withheld]"
_FOLDERS = re.compile(r"^(?:file:|[A-Za-z]:|~\w*|\.\.?|[/\\][^/\\]*)[/\\](?:.*[/\\])?(?=[^/\\])")
_CREDENTIAL = re.compile(r"(?i)secret|password|credential|authori[sz]ation|connection.?string|(key|token)$")


def stand_in(model: Model, pin: Pin, config: Config) -> tuple[Model, Pin]:
    """Settings and a pin that agree with each other, so that a run looks for neither weights nor server."""
    settings = model.model_dump(exclude_unset=True, exclude={"api_key_env", "headers"})
    if model.backend == "openai":
        # No host can have this name, and each model needs its own, as its answers are filed under it.
        settings |= {"url": f"https://withheld.invalid/{model.name}", "path": _file_name(model.path)}
        packed = Model(**settings | ({"extra_body": _public(model.extra_body)} if model.extra_body else {}))
        return packed, replace(pin, path=packed.path, content=served_contents(packed)[0], aliases=[])
    first = next(other.name for other in config.models if other.path == model.path)
    folder = f"./models/{first}"  # with the dot, it can't be taken for a Hub id
    packed = Model.model_validate(settings | {"path": model.path if pin.commit else folder})
    return packed, replace(pin, path=packed.path, folder=folder, files_stamp="")


def copy_answers(pin: Pin, root: Path, response_folders: Iterable[Path], cache_folder: Path) -> int:
    """From the responses, which are this project's alone and just what its tables were made from.

    Prompts that failed go in as well, or the next run would ask them again.
    """
    total = 0
    for folder in response_folders:
        own = pin.for_source(folder.name).cache(cache_folder)
        for path in sorted(folder.glob("*.parquet")):
            for shelf, answers in shelved_answers(own, root / "requests" / folder.name / path.name, path):
                own.store_table(shelf, _with_public_origins(answers, pin.path))
                total += len(answers)
    return total


def _with_public_origins(answers: pa.Table, path: str) -> pa.Table:
    origins = answers["provenance"].cast(pa.string()).combine_chunks().dictionary_encode()  # those in use
    texts = pa.array(_origin(text, path) for text in origins.dictionary.to_pylist()).dictionary_encode()
    public = pa.DictionaryArray.from_arrays(texts.indices.take(origins.indices), texts.dictionary)
    return answers.set_column(answers.schema.get_field_index("provenance"), "provenance", public)


@cache
def _origin(text: str, path: str) -> str:
    """A shared cache's answers may name another project's copy of the model, so every path is replaced."""
    origin = json.loads(text) | {"model": path}
    if served := origin.get("served_model"):
        origin["served_model"] = _file_name(served)
    if body := origin.get("extra_body"):
        origin["extra_body"] = json.dumps(_public(json.loads(body)), ensure_ascii=False)
    return json.dumps(origin)


def _file_name(name: str) -> str:
    """llama.cpp and vLLM name a model by its path."""
    return _FOLDERS.sub("", name)


def _public(value: Any, key: str = "") -> Any:
    """Some gateways take a key or an adapter's path in the body of a request."""
    if isinstance(value, dict):
        if key.casefold().endswith("headers"):
            return dict.fromkeys(value, WITHHELD)
        return {name: _public(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_public(item, key) for item in value]
    if isinstance(value, str):
        return WITHHELD if _CREDENTIAL.search(key) or re.match(r"\w+://", value) else _file_name(value)
    return value
