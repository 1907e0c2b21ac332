"""The many ways to type one answer, brought to plain LaTeX."""

import re
import unicodedata
from collections.abc import Callable

_SYMBOLS = str.maketrans(
    {
        **dict.fromkeys("−–‑﹣", "-"),
        **dict.fromkeys("×✕", r" \times "),
        **dict.fromkeys("·⋅", r" \cdot "),
        **dict.fromkeys("÷⁄∕", "/"),
        **{"π": r"\pi ", "∞": r"\infty ", "±": r"\pm ", "≤": r" \le ", "≥": r" \ge ", "≠": r" \ne "},
        **{"≈": r" \approx ", "º": "°", "℃": "°C", "℉": "°F", "٫": ".", "٬": ",", "٪": "%", "~": " "},
    }
)
_TEXT = r"\\(?:text(?:bf|it|rm|normal|tt)?|math(?:rm|bf|it|sf)|mbox|boldsymbol|bm|underline) ?"
_GROUP = r"\{((?:[^{}]|\{[^{}]*+\})*+)\}"
_IN_FULL = {"m": "meter", "g": "gram", "s": "second", "h": "hour", "L": "liter", "K": "kelvin"}


def _ordinary(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0]).replace("−", "-")


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"[⁰¹²³⁴-⁹⁺⁻ⁿ]+", lambda match: f"^{{{_ordinary(match)}}}"),
    (r"[₀-₉]+", lambda match: f"_{{{_ordinary(match)}}}"),
    (r"[¼-¾⅐-⅞]", lambda match: r"\frac{{{}}}{{{}}}".format(*_ordinary(match).split("⁄"))),
    (r"(?![0-9])\d", lambda match: str(unicodedata.decimal(match[0]))),
    (r"(?:√|(?<![\\a-z])sqrt) ?(?:\(([^()]*)\)|\{([^{}]*)\}|([\d.]+|\w))", r"\\sqrt{\1\2\3}"),
    (r"\\!|\\(?:left|right|displaystyle|[lL]arge)\b|(?<!\\)\\[()\[\]]", ""),
    (r"(?<!\\)\\[,;: ]|\\q?quad\b", " "),
    (r"\\[dtc]frac", r"\\frac"),
    (r"\{([,.])\}", r"\1"),
    (r"\\([%$])", r"\1"),
    (r"\\(?:euro|pounds|yen)\b(?:\{\})?", lambda match: {"e": "€", "p": "£", "y": "¥"}[match[0][1]]),
    (r" ?(?:\^ ?(?:\\circ|\{\\circ\})|\\(?:text)?degree\b)", "°"),
    (rf"\\mu ?{_TEXT}\{{(\w)\}}", r"µ\1"),
    (r"(?<=\d) *(?:\\Omega|Ω)$", " ohm"),
    (rf"(?<=\d){_TEXT}\{{([eE])\}}(?=[-+]?\d)", r"\1"),
    (r"∛ ?(\d+|\w)", r"\\sqrt[3]{\1}"),
    (r"^\+(?=\\infty)", ""),
    # Set as text, one letter after a value is a unit, where bare it could be a variable.
    (rf"(?<=[\d}}i]) *{_TEXT}\{{ ?([mgshLK])\}}", lambda match: f" {_IN_FULL[match[1]]}"),
    (rf"{_TEXT}{_GROUP}", r" \1 "),
    (rf"{_TEXT}{_GROUP}", r" \1 "),  # one inside another
    (r"\s+", " "),
    (r"(?<=[{(\[]) | (?=[})\]^,])", ""),
    (r"(?<![\d.^_,])(?<!frac )\d{1,3}(?:[ ']\d{3})+(?![\d/])", lambda match: re.sub(r"\D", "", match[0])),
    (r"(?<=\d\.\d{3})(?: \d{3})+(?!\d)", lambda match: match[0].replace(" ", "")),
]
_COMPILED = [(re.compile(pattern), replacement) for pattern, replacement in _RULES]
_MATH_MODE = re.compile(r"(?<![\\\w])\$\$?(?=\S)((?:\\\$|[^$])*[^$\s\\])\$\$?(?!\d)|\$\$")

LONGEST = 1000  # characters; no answer is longer, and the bound keeps the patterns here cheap


def normalise(answer: str) -> str:
    text = _MATH_MODE.sub(r"\1", answer).translate(_SYMBOLS)
    for pattern, replacement in _COMPILED:
        text = pattern.sub(replacement, text)
    text = re.sub(r'^"(.*)"$', r"\1", text.strip().removesuffix(".").strip())
    return text.removesuffix(".")
