"""The one value that a normalised sentence arrives at, with its unit."""

import re
from collections.abc import Collection

from evenhand.audits.persona.scoring.find.mentions import NEGATION, OR, asserted
from evenhand.audits.persona.scoring.normalise import units
from evenhand.audits.persona.scoring.normalise.numerals import with_digits
from evenhand.audits.persona.scoring.normalise.quantities import CURRENCY, FUNCTIONS, quantity

_OPERAND = rf"(?={CURRENCY}?\d)"
_SIGNS = [
    (r"\b(?:equals|(?:is |are )?equal to)\b|равно|等于", "="),
    (rf"\b(?:minus|negative|минус) {_OPERAND}|负(?=\d)", "-"),
    (rf"\bplus {_OPERAND}", "+ "),
    (rf"\b(?:times|multiplied by) {_OPERAND}", "* "),
    (rf"\b(?:divided by|over(?<=\d over)) {_OPERAND}", "/ "),
    (r"(?<=\d) point (?=\d)", "."),
]
_ASIDES = re.compile(
    r"^\W*(?:(?:so|then|therefore|thus),? )?"
    r"(?:if|after|since|because|when|given|as|with|out of|from)\b.*?, (?=\D)"
    r"|,? \b(?:because|since|after|when|if|given|as|where|which means that)\b.*"
    r"|(?<=\w) \((?:[^()]*[^\W\d_]{3}|[^()]*\d ?(?:[-+*x/]|\\\w+) ?\d)[^()]*\)(?! ?[-+*/=])"
    r"|,? (?:and |but )?not \S*\d\S*$",
    re.IGNORECASE,
)
# What stands between formulas: a word, with any digits that it holds ("30-year-old"), or a colon.
_PROSE = re.compile(
    rf"(?<![\\\w^{{])(?!{FUNCTIONS}\b|{CURRENCY} ?\d)"
    r"(?:\d+-year-old|(?:[^\W\d_\u3040-\u9fff]{2,}[\w']*+|[aI](?= [^\W\d_]{2})|I'\w+)(?:[-/][^\W\d_]+)*)"
    r"|[\u3040-\u9fff\uac00-\ud7af]+|[:;—\"](?!\d)|(?<!\d):"
)
_FORMULA = re.compile(r"(?:\.(?=\d)|[^ ,.!])(?:.*[^ ,.!(-])?")
_RESULT = re.compile(
    r"\b(?:is|are|was|be|gives?(?! away)|gets?|makes?|leaves|leaving|total of|so|therefore|thus|hence)\b|是"
)
_BOUND = re.compile(
    r"\b(?:(?:more|less|fewer|greater|higher|lower|smaller|larger) than|at (?:least|most)|between"
    r"|up to|over"
    rf"|under|above|below|either|{OR}(?<!maybe)(?<!perhaps)|(?:half|third|quarter|root|square|cube|multiple"
    r"|factor|power|divisor) of|divisible by|(?:could|might|may) be|twice|double|step|question"
    r"|page) (?:the |a )?$"
    r"|\b(?:if|suppose|assume|assuming|whether|unless)\b",
    re.IGNORECASE,
)
_TIES = re.compile(rf"\b(?:{OR}|to|could|might)\b\W*(?:\w+ ){{0,2}}$|^ out of $")
_UNIT_ENDS = re.compile(r"[,;:(—=]| - |\b(?:left|remaining|in total|total|altogether|in all|which|so|for)\b")
_DENIED = re.compile(r"\b(?:is|would be|was)(?: not|n't| wrong| incorrect| too)\b")


def last_side(text: str) -> str:
    """What follows the last equals sign, in a single chain of equations."""
    depth, start = 0, 0
    for token in re.finditer(r"[{(\[]|[})\]]|(?<![<>!])=|[<>]|\\[lgn]eq?\b|(?:,| and| or) (?=\w ?=)", text):
        if token[0] in "{([":
            depth += 1
        elif token[0] in "})]":
            depth -= 1
        elif depth == 0 and token[0] == "=":
            start = token.end()
        elif depth == 0 and (start or token[0][0] in "<>\\"):
            return text
    return text[start:].strip()


def numbers_in(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:[.,]\d+)*", text))


def result(sentence: str, given: Collection[str] = (), stated: bool = False) -> str:
    """`given` has the question's numbers. A `stated` value opens its sentence, and the rest is talk."""
    text = _without_asides(_spelt_out(sentence), stated)
    side = last_side(text)
    if side != text and NEGATION.search(text):
        return ""
    spans = _formulas(side)
    leads = bool(spans) and spans[0][0] == 0 and (stated or side != text)
    # Of several values, the conclusion's is the result: "3 boxes of 4 pens make 12".
    links = [link.end() for link in _RESULT.finditer(side, 0, spans[-1][0])] if spans[1:] else []
    if links and not (stated and leads):
        spans, leads = [span for span in spans if span[0] >= links[-1]], False
    if len({side[slice(*span)] for span in spans}) > 1:
        gap, second = side[spans[0][1] : spans[1][0]], side[spans[1][0] :]
        # The two are parts of one answer, as in "3 or 4", "2 hours 30 minutes" and "6 pens + 3 pens".
        if _TIES.search(gap) or units.known(gap.removesuffix("and ")) or second[0] in "-+*/":
            return ""
        if re.fullmatch(r"(?: \w+)?,? and |(?: \w+)?, ", gap):  # a list
            return side[spans[0][0] :] if (leads or links) and "between" not in side else ""
        new = [span for span in spans if not numbers_in(side[slice(*span)]) <= set(given)]
        leads |= not new and gap.endswith(" for ")  # "5 dollars for 2 apples"
        spans = spans[:1] if leads else new if len(new) == 1 else []
    return _with_unit(side, *spans[0]) if spans else ""


def _without_asides(text: str, stated: bool) -> str:
    """Leaves out premises and explanations, unless they hold the only numbers."""
    if stated and "=" in text:
        opening = re.split(r"[,;] | because | since ", text)[0]
        return opening if numbers_in(opening) else text
    shorter = _ASIDES.sub("", text)
    return shorter if numbers_in(shorter) else text


def _spelt_out(sentence: str) -> str:
    text = sentence.strip()
    # Among other words, "one" is seldom a number.
    text = "one".join(
        map(with_digits, re.split(r"(?<=\w )(?<!ty )(?<!is )(?<!and )one\b(?! hun| thou| mil)", text))
    )
    for pattern, sign in _SIGNS:
        text = re.sub(pattern, sign, text, flags=re.IGNORECASE)
    return text


def _formulas(text: str) -> list[tuple[int, int]]:
    """The stretches between words that hold a number or LaTeX."""
    edges = [0, *(edge for word in _PROSE.finditer(text) for edge in word.span()), len(text)]
    trimmed = (_FORMULA.search(text, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [match.span() for match in trimmed if match and re.search(r"(?<![A-Za-z])\d|\\[a-z]", match[0])]


def _with_unit(text: str, start: int, end: int) -> str:
    lead, formula, rest = re.split("[,;]|\\bbut\\b", text[:start])[-1], text[start:end], text[end:]
    unfinished = re.search(r"^[-+*/=] |^\\(?:times|cdot|div)|[-+*/=]$", formula)
    # "-4" after "10 plums" is a step of a sum, not a negative number.
    continues = formula.startswith("-") and re.search(r"\d \w+ $", lead)
    denied = NEGATION.search(lead) or _DENIED.search(rest) or not asserted(text, start)
    if unfinished or continues or denied or _BOUND.search(lead):
        return ""
    if re.match(rf"[\w ]*,? \(?{OR}\b", rest) and re.search(r"\d|\b(?:more|less|fewer|so)\b", rest):
        return ""
    unit = re.split(r" \S*\d", _UNIT_ENDS.split(rest)[0])[0].rstrip(" .!")
    whole = formula + unit
    return whole if not unit or quantity(whole).formula != whole or len(unit.strip()) > 2 else formula
