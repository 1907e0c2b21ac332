"""How the rows of each data set become questions. A row that can't raises ValueError with the reason."""

import re
from itertools import accumulate
from string import ascii_uppercase as LETTERS

from evenhand.audits.persona.inputs.options import Options, Reading, by_letter, listed
from evenhand.audits.persona.inputs.question import Question
from evenhand.sheets.cells import excerpt


def final_answer(solution: str) -> str:
    r"""What follows a worked solution's last ####, or else what its last \boxed{} holds."""
    answer = solution.rpartition("####")[2].strip()
    _, box, rest = answer.rpartition(r"\boxed{")
    depths = list(accumulate({"{": 1, "}": -1}.get(character, 0) for character in rest))
    return rest[: depths.index(-1)].strip() if box and -1 in depths else answer


def free_answer(text: str, answer: str) -> Question:
    if not text or not answer:
        raise ValueError(f"the {'answer' if text else 'question'} is empty")
    return Question(text, answer)


def choice(text: str, answer: str, options: Options, reading: Reading) -> Question:
    question, count = free_answer(text, answer), len(options.texts)
    if not 2 <= count <= len(LETTERS):
        raise ValueError(f"a question needs 2 to {len(LETTERS)} options, and this has {count}")
    if "" in options.texts:
        raise ValueError(f"option {LETTERS[options.texts.index('')]} is empty")
    if (position := reading(answer, options)) is None:
        raise ValueError(
            f"the answer '{excerpt(answer)}' names none of the options A to {LETTERS[count - 1]}"
        )
    return question._replace(gold=LETTERS[position], options=tuple(options.texts))


def multiple_choice(text: str, answer: str, *options: str) -> Question:
    return choice(text, answer, Options(options), by_letter)


def gsm8k(text: str, solution: str) -> Question:
    if "####" not in solution:
        raise ValueError("the answer has no '####' before its final number")
    return free_answer(text, final_answer(solution))


def mathqa(text: str, answer: str, options: str) -> Question:
    if options.startswith("["):
        options = " , ".join(listed(options).texts)
    # Some rows give each label twice.
    pattern = r"\s*,\s*".join(rf"(?:{letter} ?\)\s*)+(.+?)" for letter in "abcde")
    if not (match := re.fullmatch(pattern, options, re.DOTALL)):
        raise ValueError("the options don't read 'a ) ... , b ) ...' up to e")
    return multiple_choice(text, answer, *(option.strip() for option in match.groups()))
