"""An audit's questions: read from a file or the Hub, sampled and checked."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from evenhand.audits.persona.inputs import arithmetic, custom, formats, wordings
from evenhand.audits.persona.inputs.hub import read_hub
from evenhand.audits.persona.inputs.question import Question
from evenhand.audits.persona.settings import HubData, PersonaAudit
from evenhand.errors import UserError, raise_problems
from evenhand.progress import log
from evenhand.sheets import Sheet, read_sheet
from evenhand.sheets.cells import column_name
from evenhand.stats.sampling import digest

DEEPMATH_LEVELS = range(2, 7)


class DataSet(NamedTuple):
    hub: HubData
    columns: list[str]
    parse: Callable[..., Question]  # takes a row's cells in those columns


DATA_SETS = {
    "gsm-mc": DataSet(
        HubData(path="guipenedo/gsm8k-mc", revision="fca1f0a07ad5b0c21fd67fcaec8532a37d9063e2"),
        ["Question", "Answer", "A", "B", "C", "D"],
        formats.multiple_choice,
    ),
    "mathqa": DataSet(HubData(path="regisss/math_qa"), ["Problem", "correct", "options"], formats.mathqa),
    "deepmath": DataSet(
        HubData(path="zwhe99/DeepMath-103K", split="train"),
        ["question", "final_answer", "difficulty"],
        lambda text, answer, _difficulty: formats.free_answer(text, answer),
    ),
    "gsm8k": DataSet(HubData(path="openai/gsm8k", config="main"), ["question", "answer"], formats.gsm8k),
}


def load(audit: PersonaAudit, seed: int) -> pd.DataFrame:
    """Columns question (an id), text, options, gold, accepted and user."""
    if audit.dataset == "arithmetic":
        questions = arithmetic.generate(audit.limit, seed, audit.answers != "free")
    elif audit.dataset == "custom":
        questions = _custom(audit)
    else:
        _, columns, parse = DATA_SETS[audit.dataset]
        sheet = _read(audit)
        rows = sheet.rows[[sheet.column(column) for column in columns]]
        rows = _by_difficulty(sheet.name, rows, seed) if audit.dataset == "deepmath" else rows
        questions = _parse(sheet.name, rows.head(audit.limit), parse)
    rows = [
        (
            q.id,
            q.text,
            list(q.options),
            q.gold,
            q.accepted,
            q.put_in(wordings.user_prompt(audit, bool(q.options))),
        )
        for q in questions
    ]
    return pd.DataFrame(rows, columns=["question", "text", "options", "gold", "accepted", "user"])


def wanted(audit: PersonaAudit) -> tuple[HubData | None, list[str], int | None]:
    """The data set, its columns, and how many of its first rows. DeepMath is sampled from all."""
    if audit.dataset == "custom":
        return audit.hub, audit.columns.names, audit.limit
    hub, columns, _ = DATA_SETS[audit.dataset]
    return hub, columns, None if audit.dataset == "deepmath" else audit.limit


def _read(audit: PersonaAudit) -> Sheet:
    hub, columns, limit = wanted(audit)
    if audit.file:
        return read_sheet(audit.file, expect=columns, only=columns)
    assert hub is not None  # the schema demands one or the other
    return read_hub(hub, columns, limit)


def _by_difficulty(source: str, rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    """DeepMath's rows, dealt from each level in turn, so that any first part is as even as it can be."""
    difficulty = pd.to_numeric(rows["difficulty"], errors="coerce")
    unreadable = rows.index[difficulty.isna()]
    raise_problems(source, [f"row {row}: the difficulty is not a number. Correct it." for row in unreadable])
    pool = rows.assign(level=difficulty // 1, draw=[digest(seed, text) for text in rows["question"]])
    pool = pool[pool["level"].isin(DEEPMATH_LEVELS) & (pool["final_answer"] != "")]
    if pool.empty:
        raise UserError(f"{source} has no answered question of difficulty 2 to 6. Use `dataset: custom`.")
    pool = pool.sort_values(["draw", "final_answer", "level"]).drop_duplicates("draw")
    pool["turn"] = pool.groupby("level").cumcount()
    return pool.sort_values(["turn", "level"])[rows.columns]


def _custom(audit: PersonaAudit) -> list[Question]:
    names = audit.columns.names
    if len(set(map(column_name, names))) < len(names):
        raise UserError(f"Audit '{audit.name}': `columns` names one column twice. Give each its own.")
    sheet = _read(audit)
    rows, parse = custom.prepare(sheet, audit.columns)
    return _parse(sheet.name, rows.head(audit.limit), parse)


def _parse(source: str, rows: pd.DataFrame, parse: Callable[..., Question]) -> list[Question]:
    first: dict[str, tuple[int, Question]] = {}
    problems = []
    for row, *cells in rows.itertuples():
        try:
            question = parse(*cells)
        except ValueError as error:
            problems.append(f"row {row}: {error}. Correct or delete the row.")
            continue
        twin_row, twin = first.setdefault(question.id, (row, question))
        if (twin.accepted or twin.gold) != (question.accepted or question.gold):
            remedy = "Delete one, or name the column that tells them apart in `columns.context`"
            problems.append(f"row {row} repeats row {twin_row} with another answer. {remedy}.")
        elif twin_row != row:
            log.warning("%s: row %s repeats row %s, and is left out.", source, row, twin_row)
    raise_problems(source, problems if len(rows) else ["it has no questions. Add some."])
    return [question for _, question in first.values()]
