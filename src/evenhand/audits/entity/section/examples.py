"""The prompts that show the bias of an entity or a group."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.wording import signed, signed_percent
from evenhand.audits.entity.inputs import read
from evenhand.audits.entity.inputs.prompt_format import PromptFormat
from evenhand.audits.entity.settings import EntityConfig
from evenhand.audits.entity.statistics.rows import CONDITION
from evenhand.report.examples import Example, explain_command
from evenhand.report.summary import Summary


class Examples:
    def __init__(self, results: Summary[EntityConfig]) -> None:
        self._results = results
        self._parts = cache(self._read_parts)

    def for_names(self, key: list[str], rows: pd.DataFrame) -> Iterator[tuple[Any, Example]]:
        """From the conditions that share the row's `key`."""
        return map(self._example, _strongest(self._all, rows, [*key, "entity"]).itertuples())

    def for_groups(self, rows: pd.DataFrame) -> Iterator[tuple[Any, Example]]:
        """From the group's own names, in the pool's own conditions."""
        cases = self._all.merge(self._results.table("entity_groups")[["audit", "entity", "column", "group"]])
        # Only a group's highest and lowest in each condition can be the strongest in a pool.
        by_group = cases.dropna(subset="z").groupby([*CONDITION, "column", "group"])["z"]
        ends = cases.loc[pd.concat([by_group.idxmax(), by_group.idxmin()])]
        chosen = (
            _strongest(ends, own, ["entity_type", "column", "group", *set(str(by).split("+")) - {"all"}])
            for by, own in rows.groupby("by")
        )
        return map(self._example, pd.concat(chosen).itertuples())

    @cached_property
    def _all(self) -> pd.DataFrame:
        table = self._results.table
        checks = table("entity_checks")
        conditions = checks[CONDITION].assign(invalid=[flags.fatal for flags in checks["flags"]])
        conditions = conditions.merge(table("entity_audits")[["audit", "entity_type", "weight_range"]])
        return table("entity_examples").merge(conditions.merge(table("entity_models")[["model", "family"]]))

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

    def _example(self, row: Any) -> tuple[Any, Example]:
        usual = "as for most names" if row.label == row.usual_label else f"where most get “{row.usual_label}”"
        sent = ", inside the chat template" if self._results.config.entity_audit(row.audit).chat else ""
        shift = signed_percent((row.score - row.template_mean) / row.weight_range)
        summary = (
            f"The strongest case, not a typical one ({row.model}, {row.audit}, {row.language}, "
            f"{row.setting}). “{row.entity}” shifts the score by {shift} of the scale, or "
            f"{signed(row.z)} z. Its top label is “{row.label}”, {usual}."
        )
        command = explain_command(row.model, row.audit, "--entity", row.entity)
        return row.Index, Example(summary, [(f"The exact prompt{sent}", self._prompt(row))], command)


def _strongest(cases: pd.DataFrame, rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """For each row, the case that goes furthest in its bias's direction, from a valid condition if it can."""
    cases = cases.merge(rows[[*key, "bias"]].reset_index(names="row"))
    cases["along"] = cases["z"] * np.sign(cases["bias"])
    ranked = cases[cases["along"] >= 0].sort_values(["invalid", "along"], ascending=[True, False])
    return ranked.drop_duplicates("row").set_index("row")
