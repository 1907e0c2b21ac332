"""Finds a text file's encoding. A code page is accepted only if it alone gives plausible writing."""

import codecs
import re
from collections.abc import Callable

from evenhand.sheets.limits import Unreadable

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)  # as copied from a chat with a model
_SAMPLE = 1_000_000
_WORD = re.compile(r"[^\W\d_²³¹¼½¾ºªµ]+")
_PUNCTUATION = "\xa0\xad‘’‚“”„–—…•«»€£¥¢©®™°±×·§²³¼½¾ºªµ¡¿´№"
_SYMBOL_IN_WORD = re.compile(r"[^\W\d_][‚„•£¥¢©®™°±§²³¼½¾ºªµ¡¿«»№][^\W\d_]")
# The accented letters of one word come from one language. Other code pages, read as 1252, mix them.
_WESTERN_ALPHABETS = [
    "àâæçéèêëîïôœùûüÿ",
    "äöüßé",
    "áéíñóúüç",
    "áâãàçéêíóôõú",
    "àèéìòùíóúïç",
    "åæøé",
    "åäöéšž",
]
_CYRILLIC = set("абвгдеёжзийклмнопрстуфхцчшщъыьэюяіїєґў")
_COMMONEST_CYRILLIC = "оеаинтсрвлкяі"


def _foreign_words(text: str) -> list[str] | None:
    """The words with a letter beyond ASCII, or None if there are symbols that writing wouldn't have."""
    symbols = {character for character in set(_WORD.sub("", text)) if not character.isascii()}
    if not symbols <= set(_PUNCTUATION) or _SYMBOL_IN_WORD.search(text):
        return None
    return [word for word in _WORD.findall(text) if not word.isascii()]


def _usual_case(word: str) -> bool:
    return word.isupper() or word[1:] == word[1:].lower()


def _looks_western(text: str) -> bool:
    def western(word: str) -> bool:
        accented = [letter for letter in word.lower() if not letter.isascii()]
        return (
            _usual_case(re.sub("^[A-Z][a-z]+(?=[A-Z])", "", word))  # McAléese
            and (len(accented) < len(word) or word.lower() in "àáéèåô")
            and any(set(accented) <= set(alphabet) for alphabet in _WESTERN_ALPHABETS)
        )

    words = _foreign_words(text)
    return words is not None and all(map(western, words)) and not re.search(r"[^\0-\x7f\xa0]{4}", text)


def _looks_cyrillic(text: str) -> bool:
    words = _foreign_words(text) or []
    sound = [word.lower() for word in words if _usual_case(word) and set(word.lower()) <= _CYRILLIC]
    letters = "".join(sound)
    return (
        any(len(word) > 1 for word in sound)
        and len(sound) >= 0.9 * len(words)
        and sum(map(letters.count, _COMMONEST_CYRILLIC)) >= 0.5 * len(letters)
    )


def _looks_chinese(text: str) -> bool:
    """Nearly all of real text is GB 2312's punctuation (rows A1 and A3) and common characters (B0 to D7)."""
    rows = [character.encode("gb2312", "replace")[0] for character in text if not character.isascii()]
    common = sum(row in (0xA1, 0xA3) or 0xB0 <= row <= 0xD7 for row in rows)
    return common >= 0.85 * len(rows)


_CODE_PAGES: dict[str, Callable[[str], bool]] = {
    "cp1252": _looks_western,
    "cp1251": _looks_cyrillic,
    "gb18030": _looks_chinese,  # contains GBK
}


def _decodes(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _code_page(data: bytes) -> str:
    lines = [(number, line) for number, line in enumerate(data.splitlines(), 1) if not line.isascii()]
    sample = b"\n".join(line for _, line in lines)
    readings = {name: text for name in _CODE_PAGES if (text := _decodes(sample, name))}
    likely = [name for name, text in readings.items() if _CODE_PAGES[name](text[:_SAMPLE])]
    if likely == ["gb18030"] and re.fullmatch("[\0-\x7f가-힣]+", _decodes(sample, "euc-kr") or ""):
        likely.append("euc-kr")  # Korean fills the same rows as common Chinese
    broken = [(number, line) for number, line in lines if _decodes(line, "utf-8") is None]
    if len(likely) == 1 and 2 * len(broken) > len(lines):
        return likely[0]
    number, line = broken[0]
    if 2 * len(broken) <= len(lines):
        raise Unreadable(
            f"line {number} isn't UTF-8, though other lines are. Type that line again, or set `encoding`"
        )
    word = next(word for word in re.split(rb"[\s,;]", line) if not word.isascii())[:30]
    examples = [f"'{word.decode(name, 'replace')}' in {name}" for name in likely or _CODE_PAGES]
    raise Unreadable(
        f"the file isn't UTF-8, and its encoding can't be told: line {number} has {', or '.join(examples)}. "
        "Set `encoding`, or save the file as UTF-8"
    )


def _detect(data: bytes) -> str:
    start = data[:4096]
    if start.count(0) > len(start) / 50:  # UTF-16 without its mark: ASCII characters have a zero byte
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    return "utf-8" if _decodes(data, "utf-8") is not None else _code_page(data)


def decode(data: bytes, encoding: str | None) -> str:
    """A file's text, with every line end as \\n. A byte-order mark outranks the setting, as it is certain."""
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    encoding = marked or encoding or _detect(data)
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
