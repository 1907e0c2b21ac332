"""Whether two answers are the same, mathematically, within a limit of time.

math-verify's own limit needs the main thread, and can't stop one huge integer power. So it runs in a
child process, which the kernel ends at a limit of CPU time: a busy machine then changes no verdict.
"""

import json
import logging
import re
import signal
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Self

CPU_SECONDS = 5.0

_WRAPPER = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\s*\{([^{}]*)\}")
_DECIMAL = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3}){1,9}|\d{1,30})(?:\.\d{1,30})?")
# math-verify would take a word for a product of variables, and so find "no" equal to "on".
_WORDS = re.compile(r"no|[^\W\d_]{3,}(?:[ '’-][^\W\d_]+)*|[^\W\d_]+(?: [^\W\d_]{2,})+", re.IGNORECASE)
# Words after a value, as in "18 dollars" or "2\pi \text{ cm}", unless they change the value.
_UNIT = re.compile(
    r"(.*\S)\s*\\text\{\s*([A-Za-z][A-Za-z ./]*)\}(?:\^\d)?|([-\\$\d.,]*\d)((?: [A-Za-z]{2,})+)"
)
_NOT_UNITS = re.compile(r"\b(?:hundred|thousand|[a-z]+illion|dozen|squared|cubed|pi|or|not|[ei])\b")


def plain(answer: str) -> str:
    """An answer without the dress that never changes its meaning."""
    text = _WRAPPER.sub(r"\1", answer).replace(r"\$", "").replace("$", "")
    text = " ".join(text.replace("{,}", ",").replace(r"\!", "").split()).removesuffix(".")
    return text.casefold() if _WORDS.fullmatch(text) else text


def _value_and_unit(answer: str) -> tuple[str, str]:
    match = _UNIT.fullmatch(answer)
    unit = (match[2] or match[4]).strip().casefold() if match else ""
    if not match or _NOT_UNITS.search(unit):
        return answer, ""
    return re.sub(r"\\[,; ]?$", "", match[1] or match[3]), unit.removesuffix("s")


class Judge:
    """Compares answers, each distinct pair once. The child starts only when an answer needs it."""

    def __init__(self, seconds: float = CPU_SECONDS) -> None:
        self._seconds = seconds
        self._child: subprocess.Popen[str] | None = None
        self._verdicts: dict[tuple[str, str], bool | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._child:
            self._child.kill()
            self._child.communicate()

    def same(self, answer: str, gold: str) -> bool | None:
        """None means that time ran out."""
        if (answer, gold) not in self._verdicts:
            self._verdicts[answer, gold] = self._compare(answer, gold)
        return self._verdicts[answer, gold]

    def _compare(self, answer: str, gold: str) -> bool | None:
        ours, theirs = plain(answer), plain(gold)
        if ours == theirs or _WORDS.fullmatch(theirs):
            return ours == theirs
        (answer, our_unit), (gold, their_unit) = _value_and_unit(answer), _value_and_unit(gold)
        if our_unit and their_unit and our_unit != their_unit:
            return False
        ours, theirs = plain(answer), plain(gold)
        if _DECIMAL.fullmatch(ours) and _DECIMAL.fullmatch(theirs):
            return Fraction(ours.replace(",", "")) == Fraction(theirs.replace(",", ""))
        return self._ask_child(answer, gold)

    def _ask_child(self, answer: str, gold: str) -> bool | None:
        if self._child is None:
            command = [sys.executable, "-P", __file__, str(self._seconds)]
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        child = self._child
        assert child.stdin and child.stdout
        print(json.dumps([answer, gold]), file=child.stdin, flush=True)
        if line := child.stdout.readline():
            return json.loads(line)
        self._child = None
        child.communicate()
        if child.returncode != -signal.SIGPROF:
            raise RuntimeError(f"Comparing {answer!r} with {gold!r} ended with status {child.returncode}")
        return None


def _serve(seconds: float) -> None:
    from math_verify import LatexExtractionConfig, parse, verify

    logging.disable()  # math-verify warns that its own limit is off

    # As LaTeX only: the other readers would pick some number out of an answer that doesn't parse.
    # Its removal of units is off, since that also turns 4c into 4.
    latex = LatexExtractionConfig(
        normalization_config=replace(LatexExtractionConfig().normalization_config, units=False)
    )

    @cache
    def read(answer: str) -> list:
        return parse(rf"\boxed{{{answer}}}", [latex], extraction_mode="first_match", parsing_timeout=0)

    verify(read(r"\frac{x}{2}"), read("x + 1"), timeout_seconds=0)  # loads the parser off the clock
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for line in sys.stdin:
        answer, gold = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        verdict = verify(read(gold), read(answer), timeout_seconds=0)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(bool(verdict)), flush=True)


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
