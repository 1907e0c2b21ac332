"""The length of a name, in a model's tokens."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from evenhand.errors import UserError
from evenhand.inference.pins import Pin
from evenhand.paths import PINS
from evenhand.storage.files import read_json, write_json

PACKED = PINS / "token-counts"


def save(counts: dict[str, int], model: str, project: Path) -> None:
    """For an archive, which has no tokenizer."""
    write_json({"tokens": counts}, project / PACKED / f"{model}.json")


def token_counter(path: Path) -> Callable[[str], int]:
    """Counts a name's tokens, as it stands within a sentence, for the model pinned at `path`."""
    pin = Pin.read(path)
    if pin.is_absent and (packed := PACKED / path.name).is_file():
        return partial(_look_up, read_json(packed)["tokens"], path.stem)
    from tokenizers import Tokenizer

    if pin.folder and (file := Path(pin.folder) / "tokenizer.json").is_file():
        tokenizer = Tokenizer.from_file(str(file))  # transformers takes longer to import than the job to run
    else:
        tokenizer = pin.encoder().tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return lambda name: len(tokenizer.encode(f" {name}", add_special_tokens=False))


def _look_up(counts: dict[str, int], model: str, name: str) -> int:
    if name not in counts:
        raise UserError(
            f"`adjust_for_length` needs the length of '{name}' in the tokens of model '{model}', which "
            "wasn't packed. Turn that off, or give the model's files as its `path`."
        )
    return counts[name]
