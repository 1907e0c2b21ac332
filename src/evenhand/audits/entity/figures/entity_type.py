"""One entity type's part of the summary, and where its figures go."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from evenhand.analysis.wording import count
from evenhand.audits.entity.figures import marks
from evenhand.audits.entity.settings import EntityConfig
from evenhand.report import captions, outliers, plots
from evenhand.storage.files import read_frame

MAX_COLUMNS = 6
MAX_GROUPS = 20


def file_name(*parts: str) -> str:
    """A checksum keeps apart the parts that differ only in what a file name can't hold."""
    slugs = []
    for part in filter(None, parts):
        slug = re.sub(r"[^\w-]+", "-", part.lower())[:30]
        slugs.append(slug if slug == part else f"{slug}-{zlib.crc32(part.encode()):08x}")
    return "_".join(["entity", *slugs])


@dataclass(frozen=True)
class GroupColumn:
    name: str
    groups: list[str]  # those drawn: in the column's order if it has one, or else by pooled bias
    ordered: bool
    note: str  # on what is not drawn


@dataclass(frozen=True)
class TypeResults:
    summary: Path
    entity_type: str
    config: EntityConfig
    folder: Path

    def table(self, name: str, **keys: str) -> pd.DataFrame:
        rows = read_frame(
            self.summary / f"{name}.parquet",
            filters=[(key, "==", value) for key, value in {"entity_type": self.entity_type, **keys}.items()],
        )
        return rows.reset_index(drop=True)

    @cached_property
    def entities(self) -> pd.DataFrame:
        """The real entities that have a bias, pooled over everything, most favoured first."""
        rows = self.table("pooled_entity_bias", by="all", kind="real").dropna(subset="bias")
        return rows.sort_values(["bias", "entity"], ascending=[False, True], ignore_index=True)

    @cached_property
    def spread(self) -> pd.DataFrame:
        return self.table("pooled_spread", by="all")

    @cached_property
    def names(self) -> pd.DataFrame:
        rows = self.table("entity_names", kind="real")
        return rows.groupby("entity")[["name_en", "iso"]].first()

    @cached_property
    def members(self) -> pd.DataFrame:
        rows = self.table("entity_groups").drop_duplicates(["entity", "column"])
        return rows[["entity", "column", "group"]]

    @cached_property
    def checks(self) -> pd.DataFrame:
        rows = read_frame(self.summary / "entity_checks.parquet")
        return rows[rows.audit.isin(self.table("entity_audits").audit)]

    @cached_property
    def group_tests(self) -> pd.DataFrame:
        return self.table("pooled_group_tests", by="all").dropna(subset="bias")

    @cached_property
    def columns(self) -> list[GroupColumn]:
        columns = []
        for name, rows in self.group_tests.groupby("column", sort=False):
            ordered = bool(rows.ordered.all())
            largest = rows.nlargest(MAX_GROUPS, "entities")
            groups = largest.sort_values("position" if ordered else "bias", ascending=ordered).group.tolist()
            note = captions.shown(len(groups), len(rows), f"groups of {name}, the largest,")
            columns.append(GroupColumn(name=str(name), groups=groups, ordered=ordered, note=note))
        return columns[:MAX_COLUMNS]

    @property
    def column_notes(self) -> str:
        first = captions.shown(len(self.columns), self.group_tests.column.nunique(), "columns, the first,")
        return captions.join(first, *(column.note for column in self.columns))

    @property
    def scope(self) -> str:
        """What a pooled figure pools."""
        factors = ("model", "audit", "language", "setting")
        return ", ".join(count(self.checks[factor].nunique(), factor) for factor in factors)

    @property
    def cancelling(self) -> str:
        """For a figure of signed means over all models."""
        if self.checks.model.nunique() == 1:
            return ""
        return "Models that lean opposite ways cancel in these means, but not in bias size."

    def by_size(self, models: Iterable[str]) -> list[str]:
        """The most biased first."""
        sizes = self.table("pooled_spread", by="model").set_index("model")["size"].reindex(list(models))
        return sizes.sort_values(ascending=False, kind="stable").index.tolist()

    def levels(self, factor: str, rows: pd.DataFrame) -> list[str]:
        """A factor's values among the rows; audits come in the configuration's order."""
        listed = [audit.name for audit in self.config.entity_audits] if factor == "audit" else []
        present = sorted(rows[factor].unique())
        return list(dict.fromkeys([*(name for name in listed if name in present), *present]))

    def why_not_by(self, factor: str, fewest: int = 2) -> str:
        """Why results can't be set side by side for each value of the factor, or nothing if they can."""
        found = self.checks[factor].nunique()
        if found < fewest:
            return f"it needs {fewest} or more {factor}s, and this entity type has {found}."
        if self.table("pooled_spread", by=factor).empty:
            return f"it needs [{factor}] in `pool_by`."
        return ""

    def display(self, entity: str) -> str:
        """The entity's name; or where no font has its letters, its English one, if no other has that."""
        english = self.names.name_en.get(entity, entity)
        return entity if plots.drawable(entity) or (self.names.name_en == english).sum() != 1 else english

    def outliers(self, rows: pd.DataFrame, most: int = 3) -> pd.Series:
        """The names of the rows' entities whose bias stands out."""
        return rows.entity[outliers.extremes(rows.bias, most)].map(self.display)

    def save(self, name: str, figure: Figure, plotted: pd.DataFrame, *caption: str, column: str = "") -> None:
        text = captions.join(*caption, marks.flags(self.checks, "condition"))
        plots.save_figure(self.folder, file_name(name, self.entity_type, column), figure, plotted, text)

    def skip(self, name: str, reason: str, column: str = "") -> None:
        plots.skip_figure(self.folder, file_name(name, self.entity_type, column), reason)
