"""A text file's bytes as text."""

import codecs
import re
import warnings
from pathlib import Path

from charset_normalizer import from_bytes

from evenhand.errors import Notice
from evenhand.sheets.limits import Unreadable

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)  # as copied from a chat with a model
CODE_PAGES = ["cp1252", "cp1251", "gb18030"]  # the last contains GBK


def _guess(data: bytes, path: Path) -> str:
    """No detector gets short lists right, so a guess at a code page is never silent."""
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16_le", "utf_16_be", *CODE_PAGES]).best()
    if match is None:
        raise Unreadable("the file isn't UTF-8, and its encoding can't be told. Set `encoding`")
    if match.encoding in CODE_PAGES:
        word = next((word for word in re.split(r"[\s,;]", str(match)) if not word.isascii()), "")
        doubt = f"{path} isn't Unicode, and was read as {match.encoding}, which gives '{word[:40]}'."
        warnings.warn(f"{doubt} If that is wrong, set `encoding`, or save the file as UTF-8.", Notice, 2)
    return match.encoding


def decode(path: Path, encoding: str | None) -> str:
    """A file's text, with every line end as \\n. A byte-order mark outranks the setting, as it is certain."""
    data = path.read_bytes()
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    encoding = marked or encoding or _guess(data, path)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise Unreadable(f"`encoding: {encoding}` is unknown; try utf-8, cp1252, cp1251 or gbk") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Unreadable(
            f"line {line} isn't {encoding} text. Check `encoding`, or save the file as UTF-8"
        ) from None
    text = text.lstrip("\ufeff").rstrip("\x1a\0")  # some old programs end a file with these
    if "\0" in text:
        raise Unreadable("the file isn't text: it holds NUL bytes. Check `encoding`, or save it as CSV")
    text = re.sub(r"\r\r\n|\r\n?", "\n", text)
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text
