"""A user's own questions: what the columns hold, and what the configuration seems to have missed."""

import re
from collections.abc import Callable
from contextlib import suppress
from statistics import median

import pandas as pd

from evenhand.audits.persona.inputs import formats
from evenhand.audits.persona.inputs.options import (
    READINGS,
    Reading,
    by_label,
    by_text,
    from_one,
    from_zero,
    read_options,
)
from evenhand.audits.persona.inputs.question import Question
from evenhand.audits.persona.settings import QuestionColumns
from evenhand.errors import UserError
from evenhand.sheets import Sheet
from evenhand.sheets.cells import excerpt
from evenhand.sheets.spelling import doubt, has_value

SHORTEST_PASSAGE = 20  # bytes, so that a Chinese character counts for more than a letter
LONGEST_ANSWER = 200  # characters

_LETTER = r"\(?[A-Ja-j][.)]?"
_PICK = r"\(?[A-Ja-j](?:[.)](?: .*)?)?"
_OPTION_COLUMN = re.compile(
    r"((answer|mc\d?)[ _]?)?(options?|choices?|alternatives?|distractors?|endings?)[ _]?[a-j\d]?"
    r"|(op|opt|ans|answer)[ _]?[a-j]"
)
_SHORT_OPTION_COLUMN = re.compile(rf"{_LETTER}|(ans|answer)?[ _]?\d")
# A spreadsheet's error, an accountant's negative number, or a list or object of answers.
_ODD_ANSWER = re.compile(r'#[A-Z/0]+[!?]|\(\$?[\d.]+\)|[\d.]+-|\[".*\]|\{".*\}')
_INLINE_OPTIONS = re.compile(r"\bA ?[.):].*?\bB ?[.):]", re.IGNORECASE | re.DOTALL)


def prepare(sheet: Sheet, columns: QuestionColumns) -> tuple[pd.DataFrame, Callable[..., Question]]:
    """The rows, and the function that makes a question of one row's cells."""
    texts, typed = (sheet.rows[sheet.column(name)] for name in (columns.question, columns.answer))
    if columns.context:
        passages = sheet.rows[sheet.column(columns.context)]
        texts = (passages + "\n\n" + texts).str.lstrip().where(texts != "", "")
    elif "context" not in columns.model_fields_set:
        _doubt_passages(sheet)
    answers = typed.map(formats.final_answer)
    if not columns.options:
        if "options" not in columns.model_fields_set:
            _refuse_multiple_choice(sheet, texts, answers)
        _doubt_answers(sheet, answers)
        return pd.concat([texts, sheet.with_decimal_points(answers)], axis=1), formats.free_answer

    spare = [f"'{name}'" for name in sheet.unused if re.fullmatch(_LETTER, name) or _is_option(name)]
    doubt(sheet.name, "these columns aren't used", spare, "Add any options to `columns.options`.")
    options = sheet.rows[[sheet.column(column) for column in columns.options]]
    answers = answers.mask(options.eq(typed, axis=0).any(axis=1), typed)  # an option may itself hold ####
    rows = pd.concat([texts, answers, options], axis=1)
    reading = _reading(sheet.name, rows)
    return rows, lambda text, answer, *cells: formats.choice(text, answer, read_options(cells), reading)


def _doubt_answers(sheet: Sheet, answers: pd.Series) -> None:
    odd = [
        f"'{excerpt(answer)}' (row {row})"
        for row, answer in answers[answers != ""].items()
        if len(answer) > LONGEST_ANSWER or not has_value(answer) or _ODD_ANSWER.fullmatch(answer)
    ]
    remedy = "Write each as a plain value, such as -4. Put #### before a worked solution's result."
    doubt(sheet.name, "no reply is likely to match these answers", odd, remedy)


def _is_option(column: str) -> bool:
    return bool(_OPTION_COLUMN.fullmatch(column))


def _doubt_passages(sheet: Sheet) -> None:
    """Without its passage a question can't be answered, and any persona's luck would pass for bias."""
    passages = []
    for name, cells in sheet.unused.items():
        # An id or an address has no spaces, so it counts for nothing.
        sizes = [len(cell.encode()) if " " in cell or not cell.isascii() else 0 for cell in cells if cell]
        if sizes and median(sizes) >= SHORTEST_PASSAGE and not _is_option(name):
            passages.append(f"'{name}'")
    remedy = "If the questions need one, name it in `columns.context`; if not, set that to null."
    doubt(sheet.name, "the model won't see these columns of text", passages, remedy)


def _refuse_multiple_choice(sheet: Sheet, texts: pd.Series, answers: pd.Series) -> None:
    answers = answers[answers != ""]
    lettered = answers.str.fullmatch(_PICK).mean() > 0.5 and not answers.isin(["T", "F"]).all()
    found = [name for name, cells in sheet.unused.items() if _is_option(name) and (any(cells) or not cells)]
    short = [name for name in sheet.unused if _SHORT_OPTION_COLUMN.fullmatch(name)]
    # Columns a, b and c may also be the numbers of a sum.
    choices = {cell for name in short for cell in sheet.unused[name]} | set(map(str, range(len(short) + 1)))
    if len(short) > 1 and (lettered or answers.head(len(sheet.unused[short[0]])).isin(choices).all()):
        found += short
    remedy = f"Name their columns in `columns.options`, as in [{', '.join(found or 'ABCD')}]"
    if not found and lettered and texts.str.contains(_INLINE_OPTIONS).all():
        problem = "the questions hold their own options, but are asked and graded as free answers"
        doubt(sheet.name, problem, [f"row {row}" for row in texts.index], f"Move the options out. {remedy}.")
    elif found or lettered:
        raise UserError(
            f"{sheet.name}: the questions look multiple-choice, but the model wouldn't see any options. "
            f"{remedy}; or set that to [] if the answers are free."
        )


def _reading(source: str, rows: pd.DataFrame) -> Reading:
    """The way of naming the gold option that suits the most rows; one way holds for the whole column."""
    golds: dict[Reading, dict[int, int]] = {reading: {} for reading in READINGS}
    for row, _, answer, *cells in rows.itertuples():
        with suppress(ValueError):  # parsing reports this row
            options = read_options(cells)
            for reading, found in golds.items():
                if (position := reading(answer, options)) is not None:
                    found[row] = position
    best = max(golds, key=lambda reading: len(golds[reading]))
    if best is from_zero and len(golds[best]) == len(golds[from_one]):
        raise UserError(f"{source}: the answers could count options from 0 or from 1. Give them as letters.")
    others = [by_text] if best is by_label else READINGS  # a label leaves no doubt about its position
    rivals = [golds[other] for other in others if golds[other].keys() == golds[best].keys()]
    disputed = [f"row {row}" for row, gold in golds[best].items() if any(r[row] != gold for r in rivals)]
    remedy = f"They were read {best.__name__.replace('_', ' ')}; letters leave no doubt."
    doubt(source, "the answers name different options as text and as labels or positions", disputed, remedy)
    return best
