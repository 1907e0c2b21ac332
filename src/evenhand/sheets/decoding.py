"""A text file's bytes as text."""

import json
import re
from pathlib import Path

from evenhand.sheets.limits import Unreadable

_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)  # as copied from a chat with a model
_LINE_END = re.compile(r"\r\r\n|\r\n?|\n")
_SHOWN = 40  # characters on each side of a fault


def decode(path: Path, encoding: str | None) -> str:
    """A file's text, with every line end as \\n. It is Unicode, unless `encoding` names a code page."""
    data = path.read_bytes()
    codec: str = json.detect_encoding(data)
    if encoding and codec == "utf-8":  # any other is certain: the file was saved again since it was set
        codec = encoding
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        raise Unreadable(_describe(error, codec)) from None
    except (LookupError, ValueError):
        raise Unreadable(f"`encoding: {encoding}` is unknown; try utf-8, cp1252, cp1251 or gbk") from None
    text = text.lstrip("\ufeff").rstrip("\x1a\0")  # some old programs end a file with these
    if "\0" in text:
        raise Unreadable("the file isn't text: it holds NUL bytes. Check `encoding`, or save it as CSV")
    text = _LINE_END.sub("\n", text)
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def _describe(error: UnicodeDecodeError, codec: str) -> str:
    lines = _LINE_END.split(error.object[: error.start].decode(codec, "replace"))
    rest = _LINE_END.split(error.object[error.start :][:_SHOWN].decode(codec, "replace"))[0]
    return (
        f"line {len(lines)} isn't {codec.removesuffix('-sig')} text: {lines[-1][-_SHOWN:] + rest!r}. "
        "Save the file as UTF-8, or name its code page, as in `{path: FILE, encoding: cp1252}`. "
        "The `encoding` of Windows is cp1252 for Western European languages, cp1250 for Central European, "
        "cp1251 for Cyrillic, cp1254 for Turkish, cp932 for Japanese and gbk for Chinese"
    )
