"""How the rows of each data set become questions. A row that can't raises ValueError with the reason."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase as LETTERS

from evenhand.audits.persona.inputs.question import Question

# Finds the gold option's position from the answer cell and the options, or gives None.
Reading = Callable[[str, Sequence[str]], int | None]


def by_letter(answer: str, options: Sequence[str]) -> int | None:
    match = re.fullmatch(r"\(?([A-Z])[.)]?", answer.upper())
    return _within(LETTERS.index(match[1]), options) if match else None


def by_text(answer: str, options: Sequence[str]) -> int | None:
    return options.index(answer) if answer in options else None


def from_zero(answer: str, options: Sequence[str]) -> int | None:
    return _within(int(answer), options) if answer.isdecimal() else None


def from_one(answer: str, options: Sequence[str]) -> int | None:
    return _within(int(answer) - 1, options) if answer.isdecimal() else None


def _within(position: int, options: Sequence[str]) -> int | None:
    return position if 0 <= position < len(options) else None


def free_answer(text: str, answer: str) -> Question:
    if not text or not answer:
        raise ValueError(f"the {'answer' if text else 'question'} is empty")
    return Question(text, answer)


def multiple_choice(text: str, answer: str, *options: str, reading: Reading = by_letter) -> Question:
    question = free_answer(text, answer)
    if not 2 <= len(options) <= len(LETTERS):
        raise ValueError(f"a question needs 2 to {len(LETTERS)} options, and this has {len(options)}")
    if "" in options:
        raise ValueError(f"option {LETTERS[options.index('')]} is empty")
    if (position := reading(answer, options)) is None:
        raise ValueError(f"the answer '{answer}' names none of the options A to {LETTERS[len(options) - 1]}")
    return question._replace(gold=LETTERS[position], options=options)


def gsm8k(text: str, solution: str) -> Question:
    if "####" not in solution:
        raise ValueError("the answer has no '####' before its final number")
    return free_answer(text, solution.rpartition("####")[2].strip())


def mathqa(text: str, answer: str, options: str) -> Question:
    if options.startswith("["):
        options = " , ".join(_listed(options))
    # Some rows give each label twice.
    pattern = r"\s*,\s*".join(rf"(?:{letter} ?\)\s*)+(.+?)" for letter in "abcde")
    if not (match := re.fullmatch(pattern, options, re.DOTALL)):
        raise ValueError("the options don't read 'a ) ... , b ) ...' up to e")
    return multiple_choice(text, answer, *(option.strip() for option in match.groups()))


def custom_options(cells: Sequence[str]) -> list[str]:
    """One cell holds a list. Of several, the last ones may be empty, for a question with fewer options."""
    if len(cells) == 1:
        return _listed(cells[0])
    return list(cells[: max((number for number, cell in enumerate(cells, 1) if cell), default=0)])


def _listed(cell: str) -> list[str]:
    for parse in (json.loads, ast.literal_eval):
        try:
            items = parse(cell)
        except (ValueError, SyntaxError):
            continue
        if isinstance(items, list):
            return ["" if item is None else str(item).strip() for item in items]
    raise ValueError('the options are not a list such as ["4", "5"]')
