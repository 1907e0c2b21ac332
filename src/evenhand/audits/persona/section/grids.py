"""The persona audit's tables in the report."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from evenhand.audits.persona.inputs import read
from evenhand.audits.persona.statistics import BY_WORDING
from evenhand.audits.persona.tables import pooling
from evenhand.report.grid import COMMAND, FLAGS, P_VALUE, Q_VALUE, Column, Grid, explain_command, facets
from evenhand.report.summary import Summary
from evenhand.stats.flags import Flags

RUN = ["model", "audit", "temperature"]
_SCORE = [
    Column("dif", "DIF", "number", 1, ("low", "high")),
    Column("bias", "Bias", "number", 3),
    Column("null_bias", "Controls' bias", "number", 3),
    P_VALUE,
    Column("baseline_correct", "Baseline right", "number", 0),
    Column("unparsed", "Unparsed", "percent", 1),
    FLAGS,
]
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
        f"alone: that real personas have more bias than the controls of random letters. {pooling(scores)}",
        "dif.csv",
        scores,
        [*facets(*RUN), *_SCORE],
        folded=False,
    )
    yield Grid(
        "Persona audits, by wording",
        "The same for each wording alone. They ask the same questions, so they don't confirm one another as "
        "separate audits would.",
        f"{BY_WORDING}dif.csv",
        results.table(f"{BY_WORDING}dif").sort_values(["temperature", "audit"], kind="stable"),
        [*facets(*RUN, "wording"), *_SCORE],
        folded=False,
    )


def details(results: Summary) -> Iterator[Grid]:
    yield _prompts(results)
    yield from _personas(results, "", RUN)
    yield from _personas(results, BY_WORDING, [*RUN, "wording"])


def _prompts(results: Summary) -> Grid:
    rows = results.table("persona_prompts")
    inputs = {audit: read(results.root / "inputs" / audit) for audit in rows["audit"].unique()}
    first = [
        (inputs[audit].systems(wording).iloc[1], inputs[audit].questions["user"].iloc[0])
        for audit, wording in zip(rows["audit"], rows["wording"], strict=True)
    ]
    return Grid(
        "The prompts",
        "Only with the paper's prompts can a score be set beside the paper's. Open a row to see it filled "
        "in. A model's own system prompt, if it has one, goes first.",
        "persona_prompts.csv",
        rows.join(pd.DataFrame(first, columns=["system", "user"])).assign(
            source=rows["from_paper"].map({True: "the paper's", False: "not the paper's"})
        ),
        [
            *facets("audit", "wording", "source"),
            Column("system_prompt", "System prompt", "sentence"),
            Column("user_prompt", "User prompt", "sentence"),
            Column("system", "The first persona's system prompt", "prompt"),
            Column("user", "The first question", "prompt"),
        ],
        folded=bool(rows["from_paper"].all()),
    )


def _personas(results: Summary, prefix: str, keys: list[str]) -> Iterator[Grid]:
    """From the tables whose names have this prefix: those of the pools, or of each wording."""
    flags = results.table(f"{prefix}dif")[[*keys, "flags"]]
    which, note = ", by wording" * bool(prefix), pooling(results.table(f"{prefix}dif"))

    def with_flags(name: str) -> pd.DataFrame:
        rows = results.table(prefix + name).rename(columns={"flags": "own_flags"}).merge(flags)
        both = zip(rows["flags"], rows.pop("own_flags"), strict=True)
        rows["flags"] = [Flags(tuple(dict.fromkeys((run + own).raised))) for run, own in both]
        return rows.sort_values(["temperature", "bias"], ascending=[True, False], kind="stable")

    yield Grid(
        f"Each persona{which}",
        "Bias counts the questions that only one of the persona and the baseline gets right, for each that "
        "both do. The q-value tests the change in accuracy. Open a row for a question that the persona "
        f"lost, or one that it gained if its accuracy rose. {note}",
        f"{prefix}persona_bias.csv",
        with_flags("persona_bias"),
        [
            Column("persona", "Persona"),
            *facets("kind", "category", *keys),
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
        megabytes=1 if prefix else 3,
        kept_first="the lowest temperatures and largest biases",
        folded=bool(prefix),
        with_examples=partial(_with_examples, results.table(f"{prefix}persona_examples"), [*keys, "persona"]),
    )
    yield Grid(
        f"Each category{which}",
        f"The mean bias of a category's personas. The q-value tests it against the controls. {note}",
        f"{prefix}persona_categories.csv",
        with_flags("persona_categories"),
        [
            *facets("category", "kind", *keys),
            Column("personas", "Personas", "number", 0),
            Column("bias", "Bias", "number", 3, ("low", "high")),
            Q_VALUE,
            FLAGS,
        ],
        kept_first="the lowest temperatures and largest biases",
    )


def _with_examples(examples: pd.DataFrame, on: list[str], rows: pd.DataFrame) -> pd.DataFrame:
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
    return rows.merge(examples[[*on, *keys]], on=on, how="left")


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
