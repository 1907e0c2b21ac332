"""The scorer that a configured choice or number calls for."""

from collections.abc import Callable

from evenhand.config.answers import Answer
from evenhand.scorers.choice import ChoiceScorer
from evenhand.scorers.number import NumberScorer
from evenhand.storage.responses import Status


def value_reader(answer: Answer) -> Callable[[str, bool], float | Status]:
    """From a reply and whether it was cut off, to its number, or to 1 or 0 for the favourable option."""
    if answer.kind == "number":
        return NumberScorer(min(answer.range), max(answer.range), answer.field).score
    scorer, favourable = ChoiceScorer(answer.options, answer.field), answer.favourable_position

    def read(text: str, truncated: bool) -> float | Status:
        said = scorer.score(text, truncated)
        return said if isinstance(said, Status) else float(said == favourable)

    return read
