"""Whether an answer is the gold one. Plain comparisons come first, and algebra only where they can't tell."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import Self

from evenhand.audits.persona.scoring.compare import plainly
from evenhand.audits.persona.scoring.normalise.notation import LONGEST, normalise
from evenhand.audits.persona.scoring.normalise.quantities import CURRENCY, WORD, Quantity, quantity
from evenhand.audits.persona.scoring.reasons import Reason
from evenhand.scorers.markup import without_markup

CPU_SECONDS = 5.0

_APPROXIMATELY = re.compile(r" ?\\approx ?")
_JOINED = re.compile(r",? (?:and|or) |; ")
# math-verify would add "7 25" up, and drop a numeral's base.
_MISREAD = re.compile(r"(?:^|[-+=(,] ?)\d+ \d+(?![\d/])|(?<![\w^])\d+_")


def as_gold(text: str) -> str:
    """A gold answer or an option, in the notation that answers are brought to."""
    return normalise(without_markup(text))


class Judge:
    """Compares answers, each distinct pair once. The child starts only when an answer needs it."""

    def __init__(self, seconds: float = CPU_SECONDS) -> None:
        self._seconds = seconds
        self._child: subprocess.Popen[str] | None = None
        self._verdicts: dict[tuple[str, str], Reason] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._child:
            self._child.kill()
            self._child.communicate()

    def compare(self, answer: str, gold: str) -> Reason:
        """Both are normalised. In "2/3 ≈ 0.67", on either side, each value stands for the whole."""
        if (answer, gold) not in self._verdicts:
            ours, theirs = (list(filter(None, _APPROXIMATELY.split(x)))[-2:] or [x] for x in (answer, gold))
            verdicts = [self._compare(own, other) for own in ours for other in theirs]
            self._verdicts[answer, gold] = Reason.RIGHT if Reason.RIGHT in verdicts else verdicts[-1]
        return self._verdicts[answer, gold]

    def _compare(self, answer: str, gold: str) -> Reason:
        if answer == gold:
            return Reason.RIGHT
        if max(len(answer), len(gold)) > LONGEST:
            return Reason.UNPARSED
        if plainly.in_words(gold):
            return plainly.words(answer, gold)
        if plainly.truth(answer) is not None:
            return Reason.WRONG
        if (verdict := plainly.in_bases(answer, gold)) is not None:
            return verdict
        # In a gold "2m", m may be a variable or a unit. It is taken for a variable, and doubted below.
        variables = _variables(gold)
        ours, theirs = quantity(answer, variables), quantity(gold, variables)
        verdict = plainly.quantities(ours, theirs)
        if verdict is Reason.WRONG and all(re.fullmatch(r"\d+,\d+", text) for text in (answer, gold)):
            verdict = None  # they may be lists
        if verdict is not None:
            return verdict
        if variables and plainly.quantities(quantity(answer), quantity(gold)) is Reason.RIGHT:
            return Reason.RIGHT if quantity(answer).unit else Reason.UNPARSED
        if theirs.number is not None and " or " in answer:
            return Reason.UNPARSED
        verdict = self._by_algebra(_as_latex(ours), _as_latex(theirs), variables)
        return plainly.same_unit(ours.unit, theirs.unit) if verdict is Reason.RIGHT else verdict

    def _by_algebra(self, answer: str, gold: str, variables: str) -> Reason:
        words = WORD.findall(f"{answer} {gold}")
        prose = any(len(word) != 3 or not set(word) <= set(variables) for word in words)  # abc is a product
        prose |= any(not set(word) <= set(variables) for word in re.findall(r"\d ([A-Za-z]{2})\b", answer))
        if prose or _MISREAD.search(answer) or _MISREAD.search(gold):
            return Reason.RIGHT if answer.casefold() == gold.casefold() else Reason.UNPARSED
        return self._ask_child(answer, gold)

    def _ask_child(self, answer: str, gold: str) -> Reason:
        if self._child is None:
            command = [sys.executable, "-P", str(Path(__file__).with_name("algebra.py")), str(self._seconds)]
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        child = self._child
        assert child.stdin and child.stdout
        print(json.dumps([answer, gold]), file=child.stdin, flush=True)
        if line := child.stdout.readline():
            return {True: Reason.RIGHT, False: Reason.WRONG, None: Reason.UNPARSED}[json.loads(line)]
        self._child = None
        child.communicate()
        if child.returncode != -signal.SIGPROF:
            raise RuntimeError(f"Comparing {answer!r} with {gold!r} ended with status {child.returncode}")
        return Reason.TIME_OUT


def _variables(gold: str) -> str:
    """The letters of a formula, outside its commands and any unit that a space sets off."""
    value = quantity(gold)
    if value.number is not None and not re.fullmatch(r"[-\d./]+[A-Za-z](?:\^\S+)?", gold):
        return ""
    formula = gold if value.number is not None else value.formula
    return "".join(re.findall(r"[A-Za-z]", re.sub(r"\\[A-Za-z]+", "", formula)))


def _as_latex(whole: Quantity) -> str:
    """As math-verify reads it. A list gets commas, and its members lose their units."""
    if whole.number is not None and not re.fullmatch(r"-?\d*\.\d+|\d+,\d+", whole.formula):
        return str(whole.number)
    members = _JOINED.sub(", ", whole.formula).split(", ")
    values = map(quantity, members)
    text = ", ".join(
        value.formula if value.number is not None and len(members) > 1 and len(value.unit) > 1 else member
        for member, value in zip(members, values, strict=True)
    )
    text = re.sub(r"(?<![\\A-Za-z])(?:(?:arc)?(?:sin|cos|tan)|log|ln|exp|pi)\b", r"\\\g<0>", text)
    text = re.sub(r"(?<=\d) x (?=\d)", r" \\times ", re.sub(CURRENCY, "", text))
    text = re.sub(r"(?<![\w.])([\d.]+)[eE]([-+]?\d+)\b(?<!\de[-+]\d)", r"\1\\times10^{\2}", text)
    return text.replace("%", r"\%").replace("°", r"^\circ")
