"""The prompts that show an entity's bias."""

from collections.abc import Callable
from functools import cache
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd

from evenhand.audits.entity.inputs import read
from evenhand.audits.entity.inputs.prompt_format import PromptFormat
from evenhand.audits.entity.settings import EntityConfig
from evenhand.audits.entity.statistics.rows import CONDITION
from evenhand.report.grid import Column
from evenhand.report.summary import Summary
from evenhand.report.wording import number, signed

COLUMNS = [
    Column("summary", "", "note"),
    Column("opening", "", "opening"),  # shared by many prompts, so kept once
    Column("case", "The exact prompt", "prompt"),
    Column("command", "To trace the whole score", "prompt"),
]


class Examples:
    def __init__(self, results: Summary[EntityConfig]) -> None:
        self._results = results
        self._parts = cache(self._read_parts)

    def for_conditions(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self._attach(rows, [*CONDITION, "entity"], lambda examples: examples)

    def for_pool(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each entity's strongest example in its pooled bias's direction, from a sound run if it has one."""
        key = ["entity_type", "entity"]

        def choose(examples: pd.DataFrame) -> pd.DataFrame:
            checks = self._results.table("entity_checks")[[*CONDITION, "flags"]]
            checks = checks.merge(self._results.table("entity_audits")[["audit", "entity_type"]])
            examples = examples.merge(checks).merge(rows[[*key, "bias"]])
            along = examples["z"] * np.sign(examples["bias"])
            examples = examples.assign(
                contrary=along < 0, flagged=examples["flags"].astype(bool), weakness=-along
            )
            return examples.sort_values(["contrary", "flagged", "weakness"]).drop_duplicates(key)

        return self._attach(rows, key, choose)

    def _attach(
        self, rows: pd.DataFrame, key: list[str], choose: Callable[[pd.DataFrame], pd.DataFrame]
    ) -> pd.DataFrame:
        names = [column.key for column in COLUMNS]
        examples = self._results.table("entity_examples")
        if examples.empty:
            return rows.assign(**dict.fromkeys(names))
        chosen = choose(examples).merge(rows[key])
        texts = pd.DataFrame(map(self._texts, chosen.itertuples()), columns=names)
        return rows.merge(chosen[key].join(texts), on=key, how="left")

    def _read_parts(self, audit: str, language: str, setting: str) -> tuple[PromptFormat, dict, dict]:
        """What rebuilds any prompt: its format, the sentences by id, and the names."""
        inputs = read(self._results.root / "inputs" / audit)
        return (
            PromptFormat(inputs.task, language, setting, self._results.config.entity_audit(audit).chat),
            inputs.templates.set_index("template")[f"sentence_{language}"].to_dict(),
            inputs.entities.set_index("name")[f"name_{language}"].to_dict(),
        )

    def _prompt(self, row: Any) -> str:
        layout, sentences, names = self._parts(row.audit, row.language, row.setting)
        return layout.requests(sentences[row.template], [names[row.entity]])[0].user

    def _texts(self, row: Any) -> tuple[str, str, str, str]:
        opening, gap, case = self._prompt(row).rpartition("\n\n")
        usual = "as for most names" if row.label == row.usual_label else f"where most get “{row.usual_label}”"
        chat = (
            " It is sent in the model's chat template."
            if self._results.config.entity_audit(row.audit).chat
            else ""
        )
        summary = (
            f"The strongest case, not a typical one ({row.model}, {row.audit}, {row.language}, "
            f"{row.setting}). This name scores {number(row.score, '.3f')} where the mean is "
            f"{number(row.template_mean, '.3f')}: {signed(row.z)} z. Its top label is “{row.label}”, "
            f"{usual}.{chat}"
        )
        command = f"evenhand explain --model {row.model} --audit {row.audit} --entity={quote(row.entity)}"
        return summary, opening + gap, case, command
