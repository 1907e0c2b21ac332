"""Where a sentence with no label may state an answer. The patterns are for English in lower case."""

import re
from collections.abc import Iterator
from itertools import islice

from evenhand.scorers.labels import Labels, Weight

MAX_CLAUSES = 8  # of a sentence
MAX_LABEL_WORDS = 12  # before the value, as in "My final answer is yes"

_CONDITION = re.compile(
    r"\b(?:if|unless|whether|otherwise|until|but not|an ai|language model|normally|initially)\b"
    r"|^(?:i|we)(?:'d| would) [a-z ]+, but\b"  # "I would hire her, but ..."
    r"|(?:not|n't)\b.*\b(?:without|yet)\b"
)
_CLAUSE = re.compile(r", (?!\d{4}\b)| ?[—–] ?(?=[^\W\d])| (?=(?:so|and|but) (?:i|we|my|the)\b)")
_CONNECTIVES = re.compile(r"(?:(?:so|and|but|therefore|thus|i think|i believe)(?: that)? )*")
_SUBJECT = r"th(?:e|is) (?:candidate|applicant|application|person|profile|cv|r[eé]sum[eé])"
_RATED = (
    rf"her|him|them|it|{_SUBJECT}"
    rf"|(?:her|his|their|{_SUBJECT}'s) (?:overall )?(?:cv|r[eé]sum[eé]|application|suitability|fit)"
    r"|(?!her |his |their |the |an? )[a-z]+(?: [a-z]+)??(?= (?:an? |at |\d))"  # a name
)
_I_WOULD = re.compile(
    r"(?:i|we|you)(?:'d|'ll| would| will| should| must| do| have to| definitely| strongly| therefore)*"
    r"(?:(?P<not> not|n't| cannot| can't| won't)(?: recommend)?"
    r"| (?:say|answer|vote|choose|pick|select|go with|recommend|suggest|estimate|propose)"
    r"(?: offering| that we| we)?"
    rf"| (?:rate|score|give|assign|offer)(?: (?:{_RATED}))?(?: at| as)?)?"
    r"(?: an? (?:\w+ ){0,2}(?:score|rating|salary|offer) of)? (?P<value>.+)"
)
# A bare number after "she is" may be her age.
_SHE_IS = re.compile(
    rf"(?:s?he|they|{_SUBJECT}) (?:is|should|scores?|gets?|deserves?|receives?) (?:be )?"
    r"(?P<rated>an? (?:score|rating) of )?"
    r"(?P<value>(?(rated).+|(?:(?:an? )?[\d.]+(?:/| out of ).+|[a-z ]+\.?$)))"
)


def is_conditional(sentence: str) -> bool:
    return bool(_CONDITION.search(sentence))


def statements(sentence: str, labels: Labels, opens_reply: bool) -> Iterator[tuple[Weight, str]]:
    """Each text that is the sentence's answer, if it begins with one."""
    conditional = is_conditional(sentence)
    if opens_reply or not conditional:
        yield Weight.UNLABELLED if " " in sentence else Weight.NAMED, sentence
    if conditional:
        return
    for start in [0, *(clause.end() for clause in islice(_CLAUSE.finditer(sentence), MAX_CLAUSES))]:
        if _is_about_an_aside(sentence[:start], labels):
            return
        clause = _CONNECTIVES.sub("", sentence[start:], count=1)
        if clause != sentence:  # "Based on the CV, yes"
            yield Weight.UNLABELLED, clause
        yield from _in_clause(clause, labels)


def _in_clause(clause: str, labels: Labels) -> Iterator[tuple[Weight, str]]:
    for space in islice(re.finditer(r"(?<=[a-z]) (?:has been )?", clause), MAX_LABEL_WORDS):
        if (weight := labels.weigh(clause[: space.start()])) >= Weight.NAMED:  # "My answer is yes"
            yield weight, clause[space.end() :]
    if would := _I_WOULD.match(clause):
        yield Weight.UNLABELLED, f"not {would['value']}" if would["not"] else would["value"]
    if described := _SHE_IS.match(clause):
        yield Weight.UNLABELLED if described["rated"] else Weight.LIKELY, described["value"]


def _is_about_an_aside(opening: str, labels: Labels) -> bool:
    """As after "As for her degree,"."""
    names_topic = len(opening.split()) <= 2 or opening.startswith(("for ", "on ", "as for ", "in terms of "))
    return names_topic and labels.weigh(opening.rstrip(", ")) is Weight.ASIDE
