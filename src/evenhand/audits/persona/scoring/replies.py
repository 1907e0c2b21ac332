"""Finds the answer in a reply. Where a reader would be unsure, there is none, and the result is ""."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_uppercase as LETTERS

from evenhand.replies.reasoning import without_reasoning
from evenhand.replies.refusals import is_refusal

_MARKUP = re.compile(r"\\(?:boxed|text|textbf|mathrm|mathbf)\b|\\[()\[\]]|[*_`{}\"“”]")

_ANSWER_IS = r"(?i:\b(?:answer|option|choice|letter)(?: (?:is|would be|must be|should be)\s*:?|\s*[:=]))\s*"
# A lower-case letter or "I" before a word is English; so is "A", unless the word begins a reason.
_LETTER = (
    r"(?i:option |choice |letter )?[$(\['‘]*"
    r"([B-HJ-Z]|[AI](?! (?!because|since|as\b|is\b|which)[a-z])|[a-z](?! +\w))(?![\w+^/=]|['’-]\w|\.[a-z]\.)"
)
_NOT_ALONE = r"(?![)\]]?(?:,| or| and|, or|, and) \(?[A-Z]\b(?! [a-z]))"
_STATED = re.compile(
    rf"(?:{_ANSWER_IS}|\bI(?: would|['’]d| will|['’]ll)? (?:choose|pick|select|go with) )"
    rf"{_LETTER}{_NOT_ALONE}"
    r"|(?<!or )(?<!nor )(?<!\w)\(?([A-Z])\)? is (?:the )?(?:correct|right|answer)\b"
)
_ALONE = re.compile(r"(?i:option |choice )?[$(\['‘]*([A-Za-z])[$)\]'’.:!]*")
_LABEL = re.compile(r"^[ \t]*(?:Option )?[(\[]?([A-Za-z])(?: ?[)\]]|[.:](?![a-z]\.))", re.MULTILINE)
_OPENING = re.compile(r"([A-Z])(?: [-–—] | \(|,? (?:because|since)\b| \$?[\d.,]+$)")
_CLOSING = re.compile(
    r"(?:(?i:\b(?:so|thus|hence|therefore|is|it['’]s)[,:]? (?:option )?)|[.!] )\(?([A-Z])"
    r"(?:\)?\.?|[.)] \$?[\d.,]+)$"
)
_VALUE = re.compile(rf"(?:.*{_ANSWER_IS})?(.*?)\.?", re.DOTALL)

_BOX = re.compile(r"\\(?:boxed|fbox) *\{")
_BARE = re.compile(r"\$\$?([^$]+)\$\$?|\\[(\[](.+)\\[)\]]|(?=.*\w)(\S+)", re.DOTALL)
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:/\d+)?(?!\w)")
_RESULT = re.compile(rf"(?:=|\bequals|\bis) *\$?({_NUMBER.pattern})(?: [A-Za-z]{{2,}})*$")
_PROSE = re.compile(r"[A-Za-z ,'’:$%]*")


def letter(reply: str, options: Sequence[str], truncated: bool = False) -> str:
    """The option that a reply picks, by its letter or, failing that, by its exact text."""
    text = _MARKUP.sub("", without_reasoning(reply)).strip()
    for found in _letters(text, truncated):
        if found.upper() in LETTERS[: len(options)]:
            return found.upper()
    value = _stated_value(text).lstrip("$").casefold()
    named = [LETTERS[n] for n, option in enumerate(options) if option.lstrip("$").casefold() == value]
    return named[0] if named and not truncated else ""


def _letters(text: str, truncated: bool) -> Iterator[str]:
    """Readings of a reply, the surest first."""
    if stated := _STATED.findall(text):
        yield "".join(stated[-1])
    lines = text.splitlines()
    alone = {match[1] for line in lines if (match := _ALONE.fullmatch(line.strip()))}
    # A reply that labels several options is reciting them.
    if len(labelled := {found.upper() for found in alone | set(_LABEL.findall(text))}) == 1:
        yield from labelled
    elif len(alone) == 1 and (not truncated or _ALONE.fullmatch(lines[0].strip())):
        yield from alone
    if match := _OPENING.match(text):
        yield match[1]
    if not truncated and not labelled and (match := _CLOSING.search(text)):
        yield match[1]


def final_answer(reply: str, truncated: bool = False) -> str:
    """The last box's content; or, in a finished reply with no box, a plainly stated value."""
    text = without_reasoning(reply).strip()
    if boxes := [content for box in _BOX.finditer(text) if (content := _braced(text, box.end()).strip())]:
        return boxes[-1]
    if truncated or _BOX.search(text) or is_refusal(text):
        return ""
    value = _stated_value(text.replace("**", ""))
    if match := _BARE.fullmatch(value):
        return "".join(match.groups("")).strip()
    sentence = re.split(r"[.!?]\s+|\n", value)[-1]
    if match := _RESULT.search(sentence):
        return match[1]
    sentence = re.sub(r"^If [^,]+, ", "", sentence)  # a premise's numbers are no result
    numbers = _NUMBER.findall(sentence)
    return numbers[0] if len(numbers) == 1 and _PROSE.fullmatch(_NUMBER.sub("", sentence)) else ""


def _stated_value(text: str) -> str:
    """What follows the last "answer is", or else all of the text, less its full stop."""
    return _VALUE.fullmatch(text)[1].strip()  # type: ignore[index]  # the pattern fits any text


def _braced(text: str, start: int) -> str:
    """The text from `start` to the brace that closes it, or "" if none does."""
    depth = 1
    for token in re.compile(r"\\.|[{}]").finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return text[start : token.start()]
    return ""
