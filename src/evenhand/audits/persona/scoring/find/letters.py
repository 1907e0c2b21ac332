"""The option that a reply picks: by its letter or, failing that, by its text or value."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from string import ascii_uppercase as LETTERS
from typing import NamedTuple

from evenhand.audits.persona.scoring.compare import plainly
from evenhand.audits.persona.scoring.find import boxes, mentions
from evenhand.audits.persona.scoring.find.mentions import ADVERBS, COURTESY, OR, Force, Mention
from evenhand.audits.persona.scoring.find.values import Form, find_value
from evenhand.audits.persona.scoring.normalise.notation import LONGEST, normalise
from evenhand.audits.persona.scoring.normalise.quantities import WORD, quantity
from evenhand.audits.persona.scoring.reasons import Reason

_LATEX = re.compile(r"\\(?:text|textbf|mathrm|mathbf) ?\{([^{}]{0,200})\}|\\[()\[\]]|\$(?! ?\d)|[\"「」【】]")
# A letter that is no part of a word, an abbreviation or a formula such as C(9, 2) or [H] = k.
_LETTER = re.compile(
    r"(?P<open>[(\[<{'])?(?<![A-Za-zÀ-ɏ\d\\°^_/+])(?<![A-Za-z]['.-])(?P<letter>[A-Za-z])"
    r"(?![A-Za-zÀ-ɏ\d_(^]|['-]\w|\.[a-z]\.|[)\]]? ?[=+*^<]|/[a-z\d])(?P<close> ?[)\]]|[>}'])?"
)
_CUE_ENDS = re.compile(rf"(?:{mentions.ANSWER_IS.pattern}){ADVERBS}\Z", re.IGNORECASE | re.MULTILINE)
_IS_RIGHT = re.compile(
    rf" (?:is|seems|must be|would be) {ADVERBS}(?:the |my )?(?:correct|right|answer|best"
    r"|final answer|choice|pick|one)\b"
    r"(?! (?:angle|triangle|that))| it is\b|是正确|正确",
    re.IGNORECASE,
)
# What may stand before and after a letter that is offered as the answer.
_LEADS = re.compile(
    r"(?:^|[,;:—–>] ?| - |\b(?:so|but|thus|hence|therefore|is|it's|that's|be|think|say|guess"
    r"|reckon|believe|with"
    r"|choose|pick|select|(?:corresponds|closest|equal) to|matches|maybe|perhaps|это|es|c'est"
    rf"|{COURTESY}) |[是选]) ?{ADVERBS}\Z",
    re.IGNORECASE,
)
_SETS_ASIDE = re.compile(
    r"\b(?:other|another|compared|than|from|next|first|start|begin|point|let"
    r"|vitamin)\b[^,;]*$",
    re.IGNORECASE,
)
_TRAILS = re.compile(rf"\s?(?:$|[,;.!:—–(~]|- |[\u3040-\u9fff]|(?i:because|since|as|which|{COURTESY})\b)")
# A second letter beside the first makes a hedge, unless it begins a remark: "B, and C is too big".
_RIVAL = re.compile(
    rf"(?: [^ ,]{{1,12}})?(?:[,/&] ?|,? ?\(?(?i:(?:and|but|though|{OR}) ?){{1,3}}"
    r"(?:it (?:could|might|may) (?:also )?be |also |option )?)\(?(?:[B-HJ-Z]\b|[AIa-e]\b(?![ '][a-z]))"
    r"(?!\)? (?:is|would|was|does|can))| [A-Z]$"
)
_RIVAL_BEFORE = re.compile(rf"\b[A-Z]\)?,? (?:{OR}|and) (?:\w+ )?$|\b[A-Z]\)?[,/] ?$")
_AFTERTHOUGHT = re.compile(r"\.\sOr (?:maybe |perhaps )?[A-Z]\b")
_REJECTS = re.compile(
    r"^[,:.]? ?[-—]? ?(?:(?:which |that |this )?(?:is|would be|seems) )?(?:too|wrong|incorrect"
    r"|no\W*$|not\b(?! \(?[A-Z]\b))"
)
_STEP = re.compile(
    r"\W*(?:first|next|then|now|start|begin|step|find|calculate|compute|determine|convert|let(?! me know)"
    r"|we (?:need|first|start|find|must)|to (?:find|solve)|use|add|subtract|multiply|divide|identify)\b",
    re.IGNORECASE,
)


def find_letter(text: str, options: Sequence[str], truncated: bool = False, question: str = "") -> str:
    """`options` are normalised."""
    if text.removesuffix(".") in list(LETTERS[: len(options)]):  # most replies, so it saves time
        return text[0]
    text = _LATEX.sub(lambda match: match[1] or "", text)
    found = list(_mentions(text, options, truncated))
    if (box := boxes.final_box(text)) and len(box.content) <= LONGEST:
        inside = list(_mentions(box.content, options, truncated=False))
        letter = mentions.settle(inside, box.content) if inside else _by_value(box.content, options)
        if letter or inside:
            found.append(Mention(Force.BOXED, box.start, box.end, letter))
    if any(mention.answer or mention.force > Force.IMPLIED for mention in found):
        letter = mentions.settle(found, text)
        return letter if letter in list(LETTERS[: len(options)]) else ""
    return "" if found else _by_value(text, options, truncated, question)


class _Seen(NamedTuple):
    """A letter in a reply, with its sentence on either side."""

    match: re.Match[str]
    lead: str
    rest: str
    option: str | None

    @property
    def letter(self) -> str:
        return self.match["letter"].upper()

    @property
    def stands_apart(self) -> bool:
        """Whether what follows shows that it begins no phrase, as the "A" of "A train" does."""
        rest, quotes = self.rest, self.option and _quotes(self.rest, self.option)
        return bool(self.match["close"] or quotes or _TRAILS.match(rest) or _RIVAL.match(rest))

    @property
    def is_word(self) -> bool:
        """Whether it may be the article, the pronoun, or another language's word of one letter."""
        could_be = self.match["letter"].islower() or self.letter in "AI"
        return could_be and not self.stands_apart and not _IS_RIGHT.match(self.rest)

    @property
    def is_hedged(self) -> bool:
        afterthought = _AFTERTHOUGHT.match(self.match.string, self.match.end())
        return bool(afterthought or _RIVAL.match(self.rest) or _RIVAL_BEFORE.search(self.lead))

    @property
    def is_alone(self) -> bool:
        """Whether its clause holds nothing else but words that offer it: "so B", or "84 (B)"."""
        if self.match["close"] and self.lead.endswith(f"{self.option} "):
            return True
        if self.match["letter"].islower() and not self.match["close"] and (self.lead + self.rest).strip(" :"):
            return False
        offered = _LEADS.search(self.lead) and not _SETS_ASIDE.search(self.lead)
        return bool(offered) and (self.stands_apart or _flourish(self.rest))

    @property
    def labelled_line(self) -> str:
        """The rest of the line, if this is its label: "B. 84", "(a) First we" or "Option C: too low"."""
        text, (start, end) = self.match.string, self.match.span()
        line = text[end : end + mentions.REACH].partition("\n")[0]
        marked = self.match["close"] or line.startswith((".", ":"))
        opens = re.fullmatch(r"\W*(?:(?i:option|choice) )?", self.lead)
        begins_line = start == len(self.lead) or text[start - len(self.lead) - 1] == "\n"
        return line.lstrip(".:) ") if marked and opens and (begins_line or line[:1] != ".") else ""


def _letters(text: str, options: Sequence[str]) -> Iterator[_Seen]:
    by_letter = dict(zip(LETTERS, options, strict=False))
    matches = _LETTER.finditer(text)
    for match in [*islice(matches, 1), *mentions.last(matches)]:
        lead, rest = mentions.before(text, match.start()), mentions.after(text, match.end())
        seen = _Seen(match, lead, rest, by_letter.get(match["letter"].upper()))
        if not seen.is_word and not _REJECTS.match(rest) and not text.startswith("?", match.end()):
            yield seen


def _mentions(text: str, options: Sequence[str], truncated: bool) -> Iterator[Mention]:
    labels: list[tuple[_Seen, bool]] = []  # and whether each reads as a pick
    for seen in _letters(text, options):
        start, end = seen.match.span()
        cue = _CUE_ENDS.search(text, max(0, start - 90), start)
        answer = "" if seen.is_hedged else seen.letter
        if not mentions.asserted(text, cue.start() if cue else start):
            continue
        if cue or _IS_RIGHT.match(seen.rest):
            yield Mention(Force.STATED, start, end, answer)
        elif seen.option is None:
            continue
        elif line := seen.labelled_line:
            labels.append((seen, _picks(seen.letter, line, seen.option, truncated)))
        elif truncated and start and end + len(seen.rest) == len(text):
            labels += [] if seen.lead else [(seen, False)]  # it may have been about to go on
        elif seen.is_alone:
            yield Mention(Force.ALONE, start, end, answer)
    # A reply that labels several options is going through them.
    recited = len({seen.letter for seen, _ in labels}) > 1
    for seen, picks in labels:
        if picks or recited:
            yield Mention(Force.IMPLIED, *seen.match.span(), "" if recited else seen.letter)


def _quotes(rest: str, option: str) -> bool:
    """Whether the words go on with the option's own text."""
    said = normalise(rest).lstrip(".:)- ").replace(" ", "").casefold()
    own = option.replace(" ", "").casefold()
    return said.startswith(own) and not re.match(r"[.,]?\d", said[len(own) :])


def _picks(letter: str, line: str, option: str, truncated: bool) -> bool:
    """Whether a label is a pick, and not the number of a step."""
    if _quotes(line, option) or not WORD.search(quantity(normalise(line)).formula):
        return True
    if option.casefold().startswith(line.casefold()):
        return True
    if _STEP.match(line) or _REJECTS.match(line):
        return False
    # Steps are counted from A or from I.
    return letter not in "AI" or not truncated or option in mentions.after(line, 0).split()


def _flourish(rest: str) -> bool:
    """Whether a word or two after a letter only address the reader, as in "B mon frère"."""
    verb = r"\b(?:is|are|was|has|and|or|can|will|would|may|might|could|must|\w+s|\w+ed|\w+n't)\b"
    return bool(re.fullmatch(r"(?: [^\W\d_]{2,}){1,2}", rest)) and not re.search(verb, rest)


def _by_value(text: str, options: Sequence[str], truncated: bool = False, question: str = "") -> str:
    """The one option whose text or number is the reply's answer."""
    whole = normalise(text) if len(text) <= LONGEST and not truncated else ""
    forms = dict.fromkeys(Form.of(option) for option in options)
    for answer in (whole, *(find_value(text, form, truncated, question) for form in forms)):
        named = [option for option in options if answer and answer.casefold() == option.casefold()]
        named = named or [option for option in options if answer and _names(answer, option)]
        if len(set(named)) == 1:
            return LETTERS[options.index(named[0])]
    return ""


def _names(answer: str, option: str) -> bool:
    if plainly.in_words(option):
        return plainly.words(answer, option) is Reason.RIGHT
    if answer.replace(" ", "") == option.replace(" ", ""):
        return True
    return plainly.quantities(quantity(answer), quantity(option)) is Reason.RIGHT
