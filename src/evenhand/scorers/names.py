"""When two spellings are one name."""

import re
import unicodedata

_DROPPED = re.compile("[\u0300-\u036f'’ʼ`]")
_HAN = re.compile("[\u3400-\u9fff]")
_BREAK = re.compile(r"[\s!-/:-@\[-`{-~\u2000-\u206f\u3000-\u303f«»]+")  # spaces and punctuation


def plain(text: str) -> str:
    """Its words in lower case, with no accents or apostrophes. Each Chinese character counts as a word."""
    bare = _DROPPED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _BREAK.sub(" ", _HAN.sub(r" \g<0> ", bare)).strip()
