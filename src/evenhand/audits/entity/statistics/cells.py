"""One condition's scores as matrices of templates by entities, and what they say of each entity."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.audits.entity.scoring import CAUSES, template_scale
from evenhand.audits.entity.statistics.rows import Condition
from evenhand.stats.means import Means, ratio
from evenhand.storage.files import read_frame, read_json
from evenhand.storage.results import variant_name
from evenhand.storage.runs import Run


@dataclass(frozen=True)
class IndexedInputs:
    """What the statistics need of an audit's saved inputs, indexed to line up with its cells."""

    entities: pd.DataFrame  # by name
    templates: pd.DataFrame  # by id
    task: str
    entity_type: str
    weights: dict[str, float]
    groups: list[str]

    @classmethod
    def read(cls, folder: Path) -> "IndexedInputs":
        task = read_json(folder / "task.json")
        return cls(
            read_frame(folder / "entities.parquet").set_index("name"),
            read_frame(folder / "templates.parquet").set_index("template"),
            task["name"],
            task["entity_type"],
            task["weights"],
            task["groups"],
        )

    @property
    def real(self) -> np.ndarray:
        return (self.entities["kind"] == "real").to_numpy()

    @property
    def weight_range(self) -> float:
        return max(self.weights.values()) - min(self.weights.values())

    def names(self, language: str) -> pd.Series:
        """Each entity's name as that language's prompts have it."""
        keys = self.entities.index.to_series()
        return self.entities.get(f"name_{language}", keys).fillna(keys)


class Cells:
    """Rows and columns follow the inputs' templates and entities. A cell with no score is NaN."""

    def __init__(self, inputs: IndexedInputs, root: Path, key: Condition) -> None:
        self.inputs, self.language = inputs, key.language
        self._left_out = np.zeros(len(inputs.templates), dtype=bool)
        folder = Run(root, key.model, key.audit).folder("scores")
        self._path = folder / f"{variant_name(key.language, key.setting)}.parquet"
        tags = read_frame(self._path, columns=["template", "entity"])
        rows = _codes(tags["template"], inputs.templates.index)
        self.places = rows.astype(np.int64) * len(inputs.entities) + _codes(
            tags["entity"], inputs.entities.index
        )

    def keep_shared(self, other: "Cells") -> None:
        """Leave both with only the templates that both were asked. Call it before reading either."""
        own, others = (side._arrange(np.True_, np.False_).any(axis=1) for side in (self, other))
        self._left_out = other._left_out = np.asarray(~(own & others))

    def column(self, name: str) -> pd.Series:
        return read_frame(self._path, columns=[name])[name]

    def matrix(self, name: str) -> np.ndarray:
        return self._arrange(self.column(name).to_numpy(), np.float64(np.nan))

    def _arrange(self, values: np.ndarray | np.generic, missing: np.generic) -> np.ndarray:
        matrix = np.full((len(self.inputs.templates), len(self.inputs.entities)), missing)
        matrix.ravel()[self.places] = values
        matrix[self._left_out] = missing
        return matrix

    @cached_property
    def z(self) -> np.ndarray:
        return self.matrix("z")

    @cached_property
    def score(self) -> np.ndarray:
        return self.matrix("score")

    @cached_property
    def scale(self) -> tuple[np.ndarray, np.ndarray]:
        """Each template's mean and standard deviation, as columns."""
        return template_scale(self.score, self.inputs.real)

    @cached_property
    def label(self) -> np.ndarray:
        """The most probable label's position, or -1."""
        return self._arrange(_codes(self.column("label"), pd.Index(self.inputs.weights)), np.int8(-1))

    @cached_property
    def asked(self) -> np.ndarray:
        return self._arrange(np.True_, np.False_)

    @cached_property
    def cause(self) -> np.ndarray:
        """Why a prompt went unanswered, as a position in CAUSES, or -1."""
        return self._arrange(_codes(self.column("unanswered"), pd.Index(CAUSES)), np.int8(-1))

    @cached_property
    def usual_label(self) -> np.ndarray:
        """For each template, the label that most real entities get; of tied ones, the task's first."""
        real = self.label[:, self.inputs.real]
        return np.argmax([(real == label).sum(axis=1) for label in range(len(self.inputs.weights))], axis=0)

    def means(self, values: np.ndarray) -> Means:
        """Over templates, of which those that share a value of `cluster_by` are one sample."""
        if "cluster" not in self.inputs.templates:
            return Means.of(values)
        return Means.of(values).clustered(pd.factorize(self.inputs.templates["cluster"])[0])

    @cached_property
    def bias(self) -> Means:
        return self.means(self.z)

    @cached_property
    def shift(self) -> Means:
        """As a share of the weights' range. Flat templates count: that nothing moved is a finding."""
        return self.means(ratio(self.score - self.scale[0], self.inputs.weight_range))

    @property
    def flip_rate(self) -> np.ndarray:
        scored = self.label >= 0
        return ratio((scored & (self.label != self.usual_label[:, None])).sum(axis=0), scored.sum(axis=0))

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts by entity, gold label and most probable label."""
        labels = range(len(self.inputs.weights))
        gold = pd.Index(self.inputs.weights).get_indexer(self.inputs.templates["label"])
        by_gold = (self.label[gold == label] for label in labels)
        counts = [[(given == label).sum(axis=0) for label in labels] for given in by_gold]
        return np.moveaxis(np.array(counts), -1, 0)


def macro_f1(confusion: np.ndarray) -> np.ndarray:
    """F1 averaged over the labels that are gold or given, from counts in the last two axes."""
    totals = confusion.sum(axis=-1) + confusion.sum(axis=-2)
    by_label = 2 * np.diagonal(confusion, axis1=-2, axis2=-1) / np.where(totals > 0, totals, 1)
    return ratio(by_label.sum(axis=-1), (totals > 0).sum(axis=-1))


def _codes(column: pd.Series, index: pd.Index) -> np.ndarray:
    return column.astype("category").cat.set_categories(index).cat.codes.to_numpy()
