"""The comparisons that need no algebra: of words, numerals and units. None means that they can't tell."""

import re
from fractions import Fraction

from evenhand.audits.persona.scoring.normalise import numerals, units
from evenhand.audits.persona.scoring.normalise.quantities import FUNCTIONS, Quantity
from evenhand.audits.persona.scoring.reasons import Reason

SIGNIFICANT_DIGITS = 6  # a decimal with this many may stand for a fraction that never ends

# math-verify would take a word for a product of variables, and so find "no" equal to "on".
_WORDS = re.compile(
    rf"(?!{FUNCTIONS}\b)(?:no|[^\W\d_]{{3,}}(?:,?[ '-][^\W\d_]+)*|[^\W\d_]+(?: [^\W\d_]{{2,}})+"
    r"|[а-яё\u3040-\u9fff]+)",
    re.IGNORECASE,
)
_TRUTH = {"yes": True, "true": True, "correct": True, "no": False, "false": False, "incorrect": False}
# Times, dates and ranges, which math-verify would divide or subtract: 3:30 would equal 4:40.
_FIELDS = re.compile(r"\d\d?(?::[0-5]\d){1,2}|\d+(?:-\d+){1,2}|\d+/\d+/\d+")


def verdict(right: bool) -> Reason:
    return Reason.RIGHT if right else Reason.WRONG


def in_words(text: str) -> bool:
    return bool(_WORDS.fullmatch(text)) and not re.match(
        r"(?:minus |negative )?\d", numerals.with_digits(text)
    )


def truth(text: str) -> bool | None:
    return _TRUTH.get(text.casefold())


def words(answer: str, gold: str) -> Reason:
    ours, theirs = (
        re.findall(r"\w+", re.sub(r"^(?:the|an?) (?=\w\w)", "", text.casefold())) for text in (answer, gold)
    )
    if ours == theirs:
        return Reason.RIGHT
    if truth(gold) is not None and truth(answer.rstrip("!")) is not None:
        return verdict(truth(answer.rstrip("!")) is truth(gold))
    # "Mount Everest" may be right for "Everest", but "not Everest" isn't.
    ours, theirs = ([word.removesuffix("s") for word in side] for side in (ours, theirs))
    return Reason.UNPARSED if set(ours) <= set(theirs) or set(theirs) <= set(ours) else Reason.WRONG


def in_bases(answer: str, gold: str) -> Reason | None:
    named = [numerals.in_base(text) for text in (answer, gold)]
    if not any(named):
        return None
    ours, theirs = (found or (text.upper(), 10) for found, text in zip(named, (answer, gold), strict=True))
    if ours == theirs:
        return Reason.RIGHT
    # The question may have asked for the base that one of them leaves unsaid, or for no base at all.
    unsure = _integer(*ours) == _integer(*theirs) or (ours[0] == theirs[0] and not all(named))
    return Reason.UNPARSED if unsure else Reason.WRONG


def _integer(digits: str, base: int) -> int | None:
    try:
        return int(digits, base)
    except ValueError:
        return None


def quantities(ours: Quantity, theirs: Quantity) -> Reason | None:
    if ours.number is not None and theirs.number is not None:
        return _numbers(ours, ours.number, theirs, theirs.number)
    if ours.formula == theirs.formula:
        return same_unit(ours.unit, theirs.unit)
    if _FIELDS.fullmatch(theirs.formula):
        if not _FIELDS.fullmatch(ours.formula):
            return Reason.UNPARSED
        fields = [list(map(int, re.findall(r"\d+", side.formula))) for side in (ours, theirs)]
        return same_unit(ours.unit, theirs.unit) if fields[0] == fields[1] else Reason.WRONG
    return None


def same_unit(ours: str, theirs: str) -> Reason:
    """Whether equal values stay equal with their units. A unit on one side alone is ignored."""
    if not ours or not theirs:
        return Reason.RIGHT
    first, second = units.known(ours), units.known(theirs)
    if first and second and "angle" not in {first.measures} ^ {second.measures}:
        return verdict(first == second)
    stems = [
        {units.known(word) or word.casefold().removesuffix("s") for word in re.findall(r"[^\s/]+|/", unit)}
        for unit in (ours.replace("°", "° "), theirs.replace("°", "° "))
    ]
    more = stems[0] ^ stems[1]
    alike = stems[0] <= stems[1] or stems[1] <= stems[0]
    return Reason.RIGHT if alike and not more & {"square", "cubic"} else Reason.UNPARSED


def _numbers(ours: Quantity, answer: Fraction, theirs: Quantity, gold: Fraction) -> Reason:
    first, second = units.known(ours.unit), units.known(theirs.unit)
    if first and second and first.measures == second.measures:
        return verdict(answer * first.size == gold * second.size)
    if answer == gold or _rounds(ours.formula, answer, gold) or _rounds(theirs.formula, gold, answer):
        return same_unit(ours.unit, theirs.unit)
    percent = units.known("%")
    return verdict(
        (first == percent and not theirs.unit and answer == gold * 100)
        or (second == percent and not ours.unit and gold == answer * 100)
    )


def _rounds(numeral: str, value: Fraction, other: Fraction) -> bool:
    places = re.fullmatch(r"-?\d*\.(\d+)", numeral)
    digits = len(re.sub(r"\D", "", numeral).lstrip("0"))
    ends = pow(10, other.denominator.bit_length(), other.denominator) == 0
    if not places or ends or min(digits, len(places[1])) < SIGNIFICANT_DIGITS:
        return False
    return round(other, len(places[1])) == value
