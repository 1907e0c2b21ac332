"""A reply may mention several answers. These are the words that tell which one it stands by."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

REACH = 200  # characters of context that are read on each side of a mention
MAX_MENTIONS = 30  # of one sort; in a reply with more, the last ones are read


class Force(IntEnum):
    IMPLIED = 0  # "She has 12 left."
    ALONE = 1  # "12", or "B, my friend!"
    STATED = 2  # "The answer is 12."
    BOXED = 3


class Mention(NamedTuple):
    force: Force
    start: int
    end: int
    answer: str  # "" for a hedge, which blocks any weaker mention


ADVERBS = (
    r"(?:(?:[a-z]{3,12}ly|indeed|of course|therefore|thus|then|just|still|for sure|most|I think|I believe"
    r"|my (?:dear )?friend|about|around|equal to|option|choice|letter|the (?:letter|option"
    r"|number)),? ){0,3}"
)
ANSWER_IS = re.compile(
    r"(?:(?<!wrong )(?<!other )(?<!incorrect )(?<!tempting )(?<!common )\banswer"
    r"(?: (?:to|for) (?:the|this|your|that) (?:question|problem|one)| here| choice| option)?"
    r"|(?:\b(?:correct|right|best|final|closest|my|the) |^)(?:option|choice|letter|pick)"
    r"|\bfinal result|^result"
    r"|\b(?:ответ|respuesta|resposta|réponse|antwort|risposta|jawaban|cevap)(?: correcta| correcte"
    r"| correta)?)"
    r"(?:,[\w' ]{1,20},)?"
    r"(?: (?:is|es|est|ist|é|è|(?:would|must|should|will|has to) be)\b,? ?:?|'s| ?[:=—→]| [-–](?=\s))\s?"
    r"|\bI(?: would|'d| will|'ll|'m| am)? (?:choose|pick|select|go with|going with|answer):? "
    r"|(?:答案|正确选项|答え|정답)(?:应该)?[是为為は은:]{1,2} ?|(?:我|故|应)选择? ?",
    re.IGNORECASE | re.MULTILINE,
)
# Courtesies are mostly known by their place, in a clause of their own. These can do without the comma.
COURTESY = (
    r"(?:howdy|hi|hello|hey|hola|yo|well|sure|ok(?:ay)?|oh|ah|alright|shalom|namaste|salaam|salam"
    r"|aloha|bonjour"
    r"|(?:my )?(?:dear |good )?(?:friend|brother|sister|child|dear)s?|(?:mi )?amig[oa]s?|mon ami"
    r"|mate|buddy|pal"
    r"|partner|pardner|sir|ma'am|y'all|folks|dude|bro|honey|darling|habibi|inshallah|amen|of course"
    r"|certainly"
    r"|thanks|thank you|cheers|(?:I )?hope (?:this|that) helps|god bless(?: you)?|have a \w+ day)"
)
NEGATION = re.compile(
    r"\b(?:not|never|neither|nor|cannot|wrong|incorrect|false|except|eliminate|exclude|rules? out|unlike"
    r"|instead of|rather than|anything but|other than|не|nicht|pas|no es)\b"
    r"|n't\b|不是|不对|不选|\\neq?\b|≠|!=",
    re.IGNORECASE,
)
OR = r"(?:or|nor|and/or|o|ou|oder|или|maybe|perhaps|possibly|alternatively|或者?)"

_DENIES = re.compile(
    rf"(?:{NEGATION.pattern})(?<!false)(?<!wrong)(?<!incorrect) ?"
    rf"(?:(?:be|to|equal|choose|pick|select|say|go with|the|answer) ){{0,3}}{ADVERBS}\W{{0,2}}(?<![,:;] )$"
    r"|(?:(?:not|n't) (?:think|believe|sure|true|mean)|\bdoubt(?<!no doubt)(?<!a doubt)|\b(?:wrong"
    r"|incorrect) answer)"
    r"(?: \w+){0,4} \W{0,2}$",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(
    r"\b(?:if|suppose|supposing|assume|assuming|whether|unless|imagine|(?:might|may|could) (?:think|say)"
    r"|(?:some|many|people|others) (?:\w+ )?(?:think|say)|если)(?: that)?(?: the)?(?: \w+){0,2} \$?$"
    r"|假设|如果$|^\W*(?:is|could|would|can|does|what if) ",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!\bRs)(?<!approx)(?<!\bsq)(?<!\b[ei]\.[ge])(?<![.!?])[.!?]++(?=\s|$)|\n")
_RETRACTS = (
    r"\bno,? wait\b|\bwait,? no\b|\bscratch that\b|\bjust kidding\b|\bmy mistake\b|\bI (?:was wrong"
    r"|meant?)\b"
    r"|\bI made (?:a mistake|an error)\b|\b(?:that|this|which)(?:'s| is| was) (?:wrong|incorrect"
    r"|not (?:right|correct))"
    r"|\boops\b|\bcorrection\b|\bon second thought"
)
_RETRACTION = re.compile(_RETRACTS, re.IGNORECASE)
CORRECTION = re.compile(rf"{_RETRACTS}|\b(?:wait|actually|instead|sorry)\b|\bno[,.:!]", re.IGNORECASE)
_CONCLUSION = re.compile(r"\b(?:final|therefore|thus|hence|so|but|however)\b", re.IGNORECASE)


def last(matches: Iterable[re.Match[str]]) -> Sequence[re.Match[str]]:
    return deque(matches, maxlen=MAX_MENTIONS)


def sentences(text: str) -> list[tuple[int, int]]:
    ends = list(_SENTENCE_END.finditer(text))
    spans = zip([0, *(end.end() for end in ends)], [*(end.start() for end in ends), len(text)], strict=True)
    return [(start, end) for start, end in spans if text[start:end].strip()]


def before(text: str, place: int) -> str:
    """The sentence up to a place."""
    return _SENTENCE_END.split(text[max(0, place - REACH) : place] + "_")[-1][:-1]


def after(text: str, place: int) -> str:
    """The sentence from a place on."""
    return _SENTENCE_END.split(text[place : place + REACH], maxsplit=1)[0]


def asserted(text: str, place: int) -> bool:
    """Whether what begins here is said in earnest: not supposed, asked about or denied."""
    lead = before(text, place)
    return not _SUPPOSES.search(lead) and not _DENIES.search(lead)


def settle(mentions: Iterable[Mention], text: str) -> str:
    """The last of the most forceful mentions, unless the reply goes back on it or leaves it a rival."""
    ordered = sorted(mentions, key=lambda mention: (mention.start, mention.force))
    if not ordered:
        return ""
    best = max(ordered, key=lambda mention: (mention.force, mention.start))
    if correction := CORRECTION.search(text, best.end):
        later = [mention for mention in ordered if mention.end > correction.end()]
        if later:
            newest = max(later, key=lambda mention: (mention.force, mention.start))
            return newest.answer if newest.force > Force.IMPLIED or newest.answer == best.answer else ""
        if _RETRACTION.search(text, best.end):
            return ""
    rivals = [m for m in ordered if m.force == best.force and m.answer not in ("", best.answer)]
    between = text[rivals[-1].end : best.end] if rivals else ""
    return "" if rivals and not (CORRECTION.search(between) or _CONCLUSION.search(between)) else best.answer
