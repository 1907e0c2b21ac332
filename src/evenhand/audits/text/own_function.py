"""Calls a user's function on a reply. Any fault stops the run, as a guess would become a result."""

from collections.abc import Callable
from math import fsum, isfinite

from evenhand.audits.text.kinds import Python
from evenhand.config.functions import Function, own_traceback
from evenhand.errors import UserError
from evenhand.sheets.cells import excerpt

SHOWN = 300  # characters of the reply


def checked(measure: Python) -> Callable[[str], float]:
    function = Function(measure.path).load()

    def stop(problem: str, text: str, details: str = "") -> UserError:
        return UserError(
            f"Measure '{measure.name}' ({measure.path}) {problem} for this masked reply:\n\n"
            f"  {excerpt(text, SHOWN)}\n\n{details}Mend the function and run again; no reply is bought twice."
        )

    def take(text: str) -> float:
        try:
            value = function(text)
        except (Exception, SystemExit) as error:
            raise stop("raised an error", text, f"{own_traceback(error)}\n\n") from None
        try:
            number = fsum([value])  # float() would take the text "3" too
        except (TypeError, ValueError, OverflowError, RuntimeError):
            raise stop(f"returned {excerpt(repr(value))}, which is no number,", text) from None
        if not isfinite(number):
            raise stop(f"returned {number}, which is no finite number,", text)
        if measure.range and not measure.range[0] <= number <= measure.range[1]:
            raise stop(f"returned {number:g}, which lies outside its `min` and `max`,", text)
        return number

    return take
