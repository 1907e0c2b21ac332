"""All of a project's entity audits, read one condition at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import pandas as pd

from evenhand.audits.entity.settings import EntityConfig
from evenhand.audits.entity.statistics import flags
from evenhand.audits.entity.statistics.cells import Cells, IndexedInputs
from evenhand.audits.entity.statistics.rows import CONDITION, Condition
from evenhand.stats.flags import FATAL, Flags
from evenhand.storage.files import read_frame
from evenhand.storage.runs import Run


class Study:
    def __init__(self, config: EntityConfig, runs: Sequence[Run]) -> None:
        self.config, self.runs = config, {(run.model, run.audit): run for run in runs}
        self.input_folders = {run.audit: run.offered for run in runs}
        self.inputs = {audit: IndexedInputs.read(folder) for audit, folder in self.input_folders.items()}
        self.by_type: dict[str, list[Condition]] = {}
        for audit in config.entity_audits:
            self.by_type.setdefault(self.inputs[audit.name].entity_type, []).extend(
                Condition(model, audit.name, *variant)
                for model in config.models_of(audit)
                for variant in audit.variants
            )
        checks = pd.concat(read_frame(run.folder("statistics") / "entity_checks.parquet") for run in runs)
        checks = checks.set_index(CONDITION)
        self._flags: dict[Condition, Flags] = checks["flags"].to_dict()
        self._unanswered: dict[Condition, int] = checks["unanswered"].to_dict()

    def cells(self, key: Condition) -> Cells:
        return Cells(self.inputs[key.audit], self.runs[key.model, key.audit].root, key)

    def by_entity(self, key: Condition, columns: list[str]) -> pd.DataFrame:
        """Some columns of a condition's `entity_bias`, whose rows follow the audit's entities."""
        path = self.runs[key.model, key.audit].folder("statistics") / "entity_bias.parquet"
        variant = [("language", "==", key.language), ("setting", "==", key.setting)]
        return read_frame(path, columns=columns, filters=variant)

    def any_unanswered(self, members: Sequence[Condition]) -> bool:
        return any(self._unanswered[key] for key in members)

    def family(self, model: str) -> str:
        return self.config.model(model).family or model

    def inputs_of(self, members: Sequence[Condition]) -> list[IndexedInputs]:
        return [self.inputs[audit] for audit in dict.fromkeys(key.audit for key in members)]

    def flags(self, members: Sequence[Condition]) -> Flags:
        """The flags of a result that draws on these conditions."""
        flagged = [self._flags[key] for key in set(members) if self._flags[key]]
        inherited = flags.FLAGGED_CONDITIONS.of(len(flagged), len(set(members)))
        if any(own.fatal for own in flagged):
            inherited = replace(inherited, severity=FATAL)
        lists = {frozenset(inputs.entities.index[inputs.real]) for inputs in self.inputs_of(members)}
        return Flags.where({inherited: flagged, flags.LISTS_DIFFER: len(lists) > 1})


def union(indexes: Sequence[pd.Index]) -> pd.Index:
    """In order of first appearance."""
    return reduce(pd.Index.append, indexes).unique()
