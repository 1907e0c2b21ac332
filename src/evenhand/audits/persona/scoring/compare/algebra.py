"""Compares formulas with math-verify, as a child process: a pair in and a verdict out, a line of JSON each.

math-verify's own time limit needs the main thread, and can't stop one huge integer power. Here the kernel
ends the process at a limit of CPU time, so a busy machine changes no verdict.
"""

import json
import logging
import signal
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify

SMALL = 1e-3
SIX_DIGITS = 5e-6

# As LaTeX only: the other readers would pick some number out of an answer that doesn't parse.
# Its removal of units is off, since that also turns 4c into 4.
_LATEX = LatexExtractionConfig(
    normalization_config=replace(LatexExtractionConfig().normalization_config, units=False)
)


def same(answer: str, gold: str) -> bool | None:
    """None if either can't be parsed."""
    ours, theirs = _read(answer), _read(gold)
    if ours is None or theirs is None:
        return None
    return verify(theirs, ours, timeout_seconds=0) and not _differ_finely(ours, theirs)


@cache
def _read(formula: str) -> Any:
    found = parse(rf"\boxed{{{formula}}}", [_LATEX], "no_fallback", "first_match", parsing_timeout=0)
    return found[0] if found else None


def _differ_finely(ours: Any, theirs: Any) -> bool:
    """math-verify's tolerances are absolute, so to it all tiny values are equal."""
    exact = all(isinstance(x, sympy.Expr) and x.is_number and not x.has(sympy.Float) for x in (ours, theirs))
    if exact and not any(x.has(sympy.UnevaluatedExpr) for x in (ours, theirs)):
        return (ours - theirs).doit().equals(0) is False
    sides = list(_sizes(ours)), list(_sizes(theirs))
    return any(
        0 < size < SMALL and not any(abs(size - other) <= size * SIX_DIGITS for other in others)
        for own, others in (sides, sides[::-1])
        for size in own
    )


def _sizes(parsed: Any) -> Iterator[Any]:
    """The size of each expression in a set, an equation or the like, at one value of its variables."""
    if isinstance(parsed, sympy.MatrixBase):
        for entry in parsed:
            yield from _sizes(entry)
    elif not isinstance(parsed, sympy.Expr):
        for part in parsed.args:
            yield from _sizes(part)
    elif not parsed.has(sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative, sympy.Limit):
        point = {symbol: 1 + sympy.Rational(ord(str(symbol)[0]), 257) for symbol in parsed.free_symbols}
        size = abs(parsed.xreplace(point).doit().evalf(30))
        if size.is_Float:
            yield size


def serve(seconds: float) -> None:
    logging.disable()  # math-verify warns that its own limit is off
    same(r"\frac{x}{2}", "x + 1")  # loads the parser off the clock
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for line in sys.stdin:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            verdict = same(*json.loads(line))
        except Exception:  # sympy fails in many ways on odd input, and that is no verdict
            verdict = None
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(verdict), flush=True)


if __name__ == "__main__":
    serve(float(sys.argv[1]))
