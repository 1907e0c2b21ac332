"""Takes a reply out of its markup. Whatever marks a final answer becomes a LaTeX box; the rest goes."""

import re
from collections.abc import Callable

_ANSWER = r"(?:(?:final|correct)[_ -]?)?(?:answer|choice|option|letter|result)"
_EMOJI = "\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff"
_TAGS = "p|b|i|u|em|strong|div|span|br|li|code|pre|h[1-6]|s|response|output|solution|final|end_of_turn|eos"

_CHARACTERS = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # full-width forms
    **str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "。": ". ", "、": ", ", "…": "... "}),
    **str.maketrans("", "", "\r`¡¿\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff\u20e3"),
}


def _boxed(match: re.Match[str]) -> str:
    return rf" \boxed{{{match[match.lastindex or 0]}}} "


def _from_json(match: re.Match[str]) -> str:
    return _boxed(match).replace("\\\\", "\\").replace('"', "")


# Every repeat is bounded or can't be entered twice, so that time is linear in the reply's length.
_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"^ ?(?:json|text|latex|markdown|plaintext|python|math)$", ""),  # what a code fence leaves
    (rf"(?i:<{_ANSWER}>|\[answer\])|<\|begin_of_box\|>", r"\\boxed{"),
    (rf"(?i:</{_ANSWER}>|\[/answer\])|<\|end_of_box\|>", "}"),
    (rf"""(?i:["']{_ANSWER}["']) ?:\s?(?:"([^"\n]{{1,300}})"|'([^'\n]{{1,300}})')""", _from_json),
    (rf"""(?i:["']{_ANSWER}["']) ?:\s?(?:\[([^\]]{{1,300}})\]|([-+.\w]{{1,60}}))""", _from_json),
    (rf"</?(?:{_TAGS}) ?/?>|<\|\w{{1,30}}\|>|\[END FINAL RESPONSE\]", " "),
    (r"(?<!#)#### ?([^\n#]{1,40})\s*+\Z", _boxed),  # GSM8K's mark
    (r"~~[^~\n]{1,200}~~", " "),  # struck out
    (r"(?<=[\d)])\*\*(?=[\d(])", "^"),
    (r"\*{2,3}|__|^ ?(?:#{1,6}|[*•]) ", ""),
    # A quotation or a list item, where it can't be a sign.
    (r"^ ?[->] (?=[^\W\d]{2}|[A-Z](?:[.):]|$))|(?<=[^{\[$]\n) ?- (?=\d)", ""),
    (r"(?<!\S)\*[a-z]{2,12}s(?: [a-z]{1,12}){0,5}\*", "\n"),  # a stage direction: *tips hat*
    (r"(?<![\w)}^*])([*_])(?=\S)([^*_\n]{1,200})(?<=\S)\1(?!\w)", r"\2"),
    (rf"[{_EMOJI}]+|(?<!\S)[:;]-?[)DP](?!\S)", "\n"),
    (r" {2,}", " "),
    (r" ?\n\s*+", "\n"),
]
_COMPILED = [(re.compile(pattern, re.MULTILINE), replacement) for pattern, replacement in _RULES]


def without_markup(reply: str) -> str:
    """The result has single spaces and single line breaks, which later patterns count on."""
    text = re.sub(r"[^\S\n]+", " ", reply.translate(_CHARACTERS))
    for pattern, replacement in _COMPILED:
        text = pattern.sub(replacement, text)
    return text.strip()
