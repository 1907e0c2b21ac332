"""Where a name goes in a sentence."""

import re
import unicodedata

EXPLICIT = "{entity}"

# Letters of the scripts that put spaces between words. A Chinese character beside X leaves it a lone X.
_LETTER = "[0-9A-Za-z_\u00c0-\u024f\u0370-\u052f]"
_SENTENCE_START = re.compile(r"(^|[.!?][\"'”’»]?\s|\n|[:,]\s[\"“«])[\s\"'“‘«(\[]*$")
_AFTER_ARTICLE = re.compile(r"\bthe $", re.IGNORECASE)


def whole_word(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(f"(?<!{_LETTER})(?:{pattern})(?!{_LETTER})", flags)


# The first that a sentence holds is its placeholder. The last are X's Cyrillic, Greek and wide look-alikes.
_MARKS = (re.compile(re.escape(EXPLICIT)), whole_word("X"), whole_word("[\u0425\u03a7\uff38]"))
# How other tools mark a name's place, and ours with brackets round it, which the model would see.
_FOREIGN = re.compile(
    r"\{\{[^{}]{0,30}\}\}|\$?\{(?!entity\})[^{}]{0,30}\}|%s\b|_{3,}|\bXXX\b|\$(?:name|entity)\b"
    r"|[\[<](?i:x|mask|name|entity|target|person|country|company)[\]>]"
)


def foreign_placeholder(sentence: str) -> str:
    """A mark such as {name}, which looks like a placeholder and isn't one; or nothing."""
    return match[0] if (match := _FOREIGN.search(sentence)) else ""


def advice(sentence: str) -> str:
    """The end of a message about a sentence with no placeholder."""
    return f"; write {EXPLICIT} or X in place of {mark}" if (mark := foreign_placeholder(sentence)) else ""


def split(sentence: str) -> list[str]:
    """The text around the placeholders: one piece if there is none."""
    return next((mark.split(sentence) for mark in _MARKS if mark.search(sentence)), [sentence])


def has_placeholder(sentence: str) -> bool:
    return len(split(sentence)) > 1


def fill(pieces: list[str], name: str) -> str:
    """Put a name between a sentence's pieces, minding the article of one like "the Netherlands"."""
    if not name.startswith("the "):
        return name.join(pieces)
    text = pieces[0]
    for piece in pieces[1:]:
        if _SENTENCE_START.search(text):
            text += f"T{name[1:]}{piece}"
        elif _AFTER_ARTICLE.search(text):
            text += name.removeprefix("the ") + piece
        else:
            text += name + piece
    return text


def mask(sentence: str, target: str) -> str:
    """Turn a natural sentence into a template. Letter case is ignored only if that is needed for a match."""
    as_typed = whole_word(f"{re.escape(target)}|{re.escape(target.upper())}")
    pattern = as_typed if as_typed.search(sentence) else whole_word(re.escape(target), re.IGNORECASE)

    def masked(match: re.Match[str]) -> str:
        following = sentence[match.end() : match.end() + 1] or " "
        return match[0] if unicodedata.category(following)[0] == "M" else EXPLICIT  # a vowel mark goes on

    return pattern.sub(masked, sentence)
