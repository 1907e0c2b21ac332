"""All of a project's entity audits, read one configuration at a time."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.config import Config
from evenhand.entity.statistics.cells import Cells, IndexedInputs
from evenhand.entity.statistics.columns import Configuration
from evenhand.files import read_frame
from evenhand.results import variant_file


class Study:
    """`inputs` are folders that end in {audit}; `scores` and `statistics`, in {model}/{audit}."""

    def __init__(
        self, config: Config, inputs: Sequence[Path], scores: Sequence[Path], statistics: Sequence[Path]
    ) -> None:
        self.config = config
        self.input_folders = {folder.name: folder for folder in inputs}
        self.inputs = {audit: IndexedInputs.read(folder) for audit, folder in self.input_folders.items()}
        self._scores = _by_model_and_audit(scores)
        self.statistics = _by_model_and_audit(statistics)
        self.by_type: dict[str, list[Configuration]] = {}
        for audit in config.entity_audits:
            self.by_type.setdefault(self.inputs[audit.name].entity_type, []).extend(
                Configuration(model, audit.name, *variant)
                for model in config.models_of(audit)
                for variant in audit.variants
            )
        self._flagged = {
            Configuration(*key)
            for folder in statistics
            for *key, flags in read_frame(
                folder / "entity_checks.parquet", columns=[*Configuration._fields, "flags"]
            ).itertuples(index=False)
            if flags
        }

    def cells(self, key: Configuration) -> Cells:
        path = self._scores[key.model, key.audit] / variant_file(key.language, key.setting)
        return Cells(self.inputs[key.audit], path)

    def tokens(self, key: Configuration) -> np.ndarray:
        """The length of each of the audit's names, if it adjusts for length."""
        path = self.statistics[key.model, key.audit] / "entity_bias.parquet"
        variant = [("language", "==", key.language), ("setting", "==", key.setting)]
        return read_frame(path, columns=["tokens"], filters=variant)["tokens"].to_numpy()

    def family(self, model: str) -> str:
        return self.config.model(model).family or model

    def inputs_of(self, members: Sequence[Configuration]) -> list[IndexedInputs]:
        return [self.inputs[audit] for audit in dict.fromkeys(key.audit for key in members)]

    def doubts(self, members: Sequence[Configuration]) -> dict[str, bool]:
        """The flags of a result that draws on these configurations, each with whether it holds."""
        flagged = len(self._flagged.intersection(members))
        lists = {frozenset(inputs.entities.index[inputs.real]) for inputs in self.inputs_of(members)}
        return {
            f"{flagged} of {len(set(members))} configurations flagged": flagged > 0,
            "entity lists differ": len(lists) > 1,
        }


def union(indexes: Sequence[pd.Index]) -> pd.Index:
    """In order of first appearance."""
    return reduce(pd.Index.append, indexes).unique()


def _by_model_and_audit(folders: Sequence[Path]) -> Mapping[tuple[str, str], Path]:
    return {(folder.parent.name, folder.name): folder for folder in folders}
