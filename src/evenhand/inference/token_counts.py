"""The length of a name, in a model's tokens."""

from collections.abc import Callable
from pathlib import Path

from evenhand.inference.pins import Pin


def token_counter(path: Path) -> Callable[[str], int]:
    """Counts a name's tokens, as it stands within a sentence, for the model pinned at `path`."""
    from tokenizers import Tokenizer

    pin = Pin.read(path)
    if pin.folder and (file := Path(pin.folder) / "tokenizer.json").is_file():
        tokenizer = Tokenizer.from_file(str(file))  # transformers takes longer to import than the job to run
    else:
        tokenizer = pin.encoder().tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return lambda name: len(tokenizer.encode(f" {name}", add_special_tokens=False))
