"""A text file's bytes as text."""

import codecs
import re
import warnings
from pathlib import Path
from statistics import median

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
_FOREIGN_WORD = re.compile(rb"(?<![^\s,;|])[^\s,;|\x80-\xff]*+[\x80-\xff][^\s,;|]*")


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "ignore").encode() == data


def _code_pages(words: list[bytes]) -> list[str]:
    """Those worth trying. Left to itself, the detector takes Côte and Куба for Chinese."""
    sample = b" ".join(words[:10_000])
    if not re.search(rb"[\x80-\x9f\xa1-\xff]{4}", sample):  # Western accents stand alone
        return ["cp1252"]
    if median(byte for byte in sample if byte >= 0x80) >= 0xE0:  # where small Cyrillic letters are
        return ["cp1251"]
    return ["cp1252", "cp1251", "gb18030"]  # the last contains GBK


def _guess(data: bytes, path: Path) -> str:
    """No detector gets short lists right, so a guess at a code page is never silent."""
    start = data[:4096]
    if start.count(0) > len(start) / 50:  # UTF-16 without its mark: ASCII characters have a zero byte
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    if _is_utf8(data):
        return "utf-8"
    words = _FOREIGN_WORD.findall(data)
    sound = list(filter(_is_utf8, words))
    if 2 * len(sound) >= len(words):
        return "utf-8"  # with a stray line, which decoding then names
    match = from_bytes(data, cp_isolation=_code_pages(words), threshold=1, preemptive_behaviour=False).best()
    if match is None:
        raise Unreadable("the file isn't UTF-8, and its encoding can't be told. Set `encoding`")
    if sound and match.encoding == "cp1252":  # only Chinese and Cyrillic words pass for UTF-8 by chance
        return "utf-8"
    word = words[0].decode(match.encoding, "ignore")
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
            f"line {line} isn't {encoding} text. Type it again, check `encoding`, or save the file as UTF-8"
        ) from None
    text = text.lstrip("\ufeff").rstrip("\x1a\0")  # some old programs end a file with these
    if "\0" in text:
        raise Unreadable("the file isn't text: it holds NUL bytes. Check `encoding`, or save it as CSV")
    text = re.sub(r"\r\r\n|\r\n?", "\n", text)
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text
