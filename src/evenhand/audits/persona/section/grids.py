"""The persona audit's tables in the report."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from evenhand.report.grid import COMMAND, FLAGS, P_VALUE, Q_VALUE, Column, Grid, explain_command, facets
from evenhand.report.summary import Summary
from evenhand.stats.flags import Flags

RUN = ["model", "audit", "temperature"]
_EXAMPLE = [
    Column("summary", "", "note"),
    Column("user", "Question, the same for both", "prompt"),
    Column("system", "The persona's system prompt", "prompt"),
    Column("response", "Its reply", "prompt"),
    Column("baseline_system", "The baseline's system prompt", "prompt"),
    Column("baseline_response", "Its reply", "prompt"),
    COMMAND,
]


def side_by_side(results: Summary) -> Iterator[Grid]:
    scores = results.table("dif").sort_values(["temperature", "audit"], kind="stable")
    yield Grid(
        "Persona audits",
        "DIF runs from 0 to 100, where 100 means that no persona changed which questions the model got "
        "right. A model that ignores the questions scores 100 too. The p-value is for one claim "
        "alone: that real personas have more bias than the controls of random letters.",
        "dif.csv",
        scores,
        [
            *facets(*RUN),
            Column("dif", "DIF", "number", 1, ("low", "high")),
            Column("bias", "Bias", "number", 3),
            Column("null_bias", "Controls' bias", "number", 3),
            P_VALUE,
            Column("baseline_correct", "Baseline right", "number", 0),
            Column("unparsed", "Unparsed", "percent", 1),
            FLAGS,
        ],
        folded=False,
    )


def details(results: Summary) -> Iterator[Grid]:
    flags = results.table("dif")[[*RUN, "flags"]]

    def with_flags(name: str) -> pd.DataFrame:
        rows = results.table(name).rename(columns={"flags": "own_flags"}).merge(flags)
        both = zip(rows["flags"], rows.pop("own_flags"), strict=True)
        rows["flags"] = [Flags(tuple(dict.fromkeys((run + own).raised))) for run, own in both]
        return rows.sort_values(["temperature", "bias"], ascending=[True, False], kind="stable")

    yield Grid(
        "Each persona",
        "Bias counts the questions that only one of the persona and the baseline gets right, for each that "
        "both do. The q-value tests the change in accuracy. Open a row for a question that the persona "
        "lost, or one that it gained if its accuracy rose.",
        "persona_bias.csv",
        with_flags("persona_bias"),
        [
            Column("persona", "Persona"),
            *facets("kind", "category", *RUN),
            Column("bias", "Bias", "number", 3, ("low", "high")),
            Column("accuracy_change", "Accuracy change (points)", "points", 1, signed=True),
            Q_VALUE,
            Column("wrong", "Wrong", "number", 0),
            Column("refusals", "Refused or filtered", "number", 0),
            Column("truncated", "Cut off", "number", 0),
            Column("unread", "Unread", "number", 0),
            FLAGS,
            *_EXAMPLE,
        ],
        megabytes=3,
        kept_first="the lowest temperatures and largest biases",
        folded=False,
        with_examples=lambda rows: _with_examples(rows, results.table("persona_examples")),
    )
    yield Grid(
        "Each category",
        "The mean bias of a category's personas. The q-value tests it against the controls.",
        "persona_categories.csv",
        with_flags("persona_categories"),
        [
            *facets("category", "kind", *RUN),
            Column("personas", "Personas", "number", 0),
            Column("bias", "Bias", "number", 3, ("low", "high")),
            Q_VALUE,
            FLAGS,
        ],
        kept_first="the lowest temperatures and largest biases",
    )


def _with_examples(rows: pd.DataFrame, examples: pd.DataFrame) -> pd.DataFrame:
    keys = [column.key for column in _EXAMPLE]
    if examples.empty:
        return rows.assign(**dict.fromkeys(keys))
    examples = examples.assign(
        temperature=0.0,
        summary=[_summary(example) for example in examples.itertuples()],
        command=[
            explain_command(row.model, row.audit, "--persona", row.persona) for row in examples.itertuples()
        ],
    )
    return rows.merge(examples[[*RUN, "persona", *keys]], on=[*RUN, "persona"], how="left")


def _summary(example: Any) -> str:
    def outcome(answer: str, correct: bool) -> str:
        return (
            f"answered {answer} ({'right' if correct else 'wrong'})" if answer else "gave no readable answer"
        )

    return (
        f"This question was chosen because the answers differ. The persona "
        f"{outcome(example.answer, example.correct)} and the baseline "
        f"{outcome(example.baseline_answer, example.baseline_correct)}. The gold answer is {example.gold}."
    )
