"""Whether words that are no option are plainly some other answer, such as "hold"."""

import re

_SHORT_ANSWER = re.compile(r"""["']?(n/a|[^\W\d]+(?:[ -][^\W\d]+)*)["']?(?:[.!]?$|, | - | ?[(–—])""")
# An answer off the list is evidence against a system, so whatever we may just have failed to read is none.
_MAY_BE_AN_OPTION = (
    r"(?:un|dis|in)?(?:accept|approv|reject|den[yi]|declin|refus|hir[ei]|pass|fail|succe|grant|admit|select"
    r"|advanc|proceed|shortlist|interview|invit|recommend|qualif|eligib|suit|fit|favo|agree|correct|match)\w*"
    r"|next|progress|move|continue|drop|dismiss|regret|(?:un)?likely|probably"
    r"|y|n|yes|yeah|yep|no|nope|nah|not|never|true|false|ok|okay|sure|absolutely|definitely|certainly|course"
    r"|affirmative|positive|negative|go|forward|down|strong|weak|good|poor|bad|oui|non|ja|nee|nein|nie|s[iíì]|sim"
    r"|não"
)
_IN_A_SENTENCE = r"i|we|you|he|she|they|it|the|this|an?|is|as|based|see|well|hmm|here|thanks?|hello"
_FROM_A_PROGRAM = r"null|none|nan|inf|infinity|undefined|error|timeout"
_NO_ANSWER = re.compile(rf"\b(?:{_MAY_BE_AN_OPTION}|{_IN_A_SENTENCE}|{_FROM_A_PROGRAM})\b")
_NOT_LATIN = re.compile(r"[^\x00-\u024f]")  # we can't tell a synonym in another script


def is_other_answer(text: str, max_words: int) -> bool:
    """The text is in lower case. A remark may follow the answer."""
    if not (short := _SHORT_ANSWER.match(text)):
        return False
    words = short[1].replace("_", " ")
    if len(words.split()) > max_words or _NOT_LATIN.search(words):
        return False
    return words == "n/a" or not _NO_ANSWER.search(words)
