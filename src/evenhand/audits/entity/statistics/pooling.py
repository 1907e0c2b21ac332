"""Results pooled over models, audits, languages and settings, within one entity type."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from evenhand.audits.entity.statistics.cells import Cells, IndexedInputs, macro_f1
from evenhand.audits.entity.statistics.estimates import Estimates, average_sizes
from evenhand.audits.entity.statistics.rows import ALL, Condition, Row, table
from evenhand.audits.entity.statistics.study import Study, union
from evenhand.audits.entity.statistics.unanswered import COUNTS, Tally, unanswered_share
from evenhand.stats.means import PooledMeans, RunningMean

Members = tuple[Condition, ...]


class Pool:
    """Conditions' mean estimates. Pools over the same audits have the same templates and entities."""

    def __init__(self, study: Study, over: Sequence[Condition]) -> None:
        self._study, self._audits = study, study.inputs_of(over)
        kinds = pd.concat([inputs.entities["kind"].astype(str) for inputs in self._audits])
        self._kinds = kinds.groupby(level=0, sort=False).max()  # a name that is real in any audit is real
        self._templates = union([inputs.templates.index for inputs in self._audits])
        self.shape = len(self._templates), len(self._kinds)
        self.bias, self._shift = (PooledMeans(*self.shape) for _ in range(2))
        self._flip_rate, self._f1, self._tokens = (RunningMean(len(self._kinds)) for _ in range(3))
        self._adjust = all(study.config.entity_audit(key.audit).adjust_for_length for key in over)

    def add(self, key: Condition, cells: Cells) -> None:
        rows = self._templates.get_indexer(cells.inputs.templates.index)
        columns = self._kinds.index.get_indexer(cells.inputs.entities.index)
        self.bias.add(cells.bias, rows, columns)
        self._shift.add(cells.shift, rows, columns)
        self._flip_rate.add(cells.flip_rate, columns)
        self._f1.add(macro_f1(cells.confusion), columns)
        if self._adjust:
            self._tokens.add(self._study.by_entity(key, ["tokens"])["tokens"].to_numpy(), columns)

    def read(self, members: Iterable[Condition], also: "Pool | None" = None) -> "Pool":
        """Add these conditions, one at a time. A wider pool can take each as it is read."""
        for key in members:
            cells = self._study.cells(key)
            self.add(key, cells)
            if also:
                also.add(key, cells)
        return self

    def estimates(self) -> Estimates:
        return Estimates(
            self._kinds,
            _merged_groups(self._audits, self._kinds.index),
            self.bias.result(),
            self._shift.result(),
            self._flip_rate.result(),
            self._f1.result(),
            self._tokens.result() if self._adjust else None,
        )


def pool(study: Study, members: Sequence[Condition]) -> tuple[Estimates, np.ndarray]:
    """The conditions' mean estimates, and how many of them gave each entity a bias."""
    pooled = Pool(study, members).read(members)
    return pooled.estimates(), pooled.bias.conditions


def _pool_answers(study: Study, members: Members, entities: pd.Index) -> Tally:
    templates = union([inputs.templates.index for inputs in study.inputs_of(members)])
    counts, mass = np.zeros((len(entities), len(COUNTS)), dtype=int), RunningMean(len(entities))
    share = PooledMeans(len(templates), len(entities)) if study.any_unanswered(members) else None
    for key in members:
        own = study.by_entity(key, [*COUNTS, "label_mass"])
        columns = entities.get_indexer(study.inputs[key.audit].entities.index)
        counts[columns] += own[COUNTS].to_numpy()
        mass.add(own["label_mass"].to_numpy(), columns)
        if share:
            rows = templates.get_indexer(study.inputs[key.audit].templates.index)
            share.add(unanswered_share(study.cells(key)), rows, columns)
    return Tally(pd.DataFrame(counts, columns=COUNTS), mass.result(), share.result() if share else None)


def pooled_tables(study: Study) -> dict[str, pd.DataFrame]:
    described: dict[Members, dict[str, pd.DataFrame]] = {}
    parts = defaultdict(list)
    for key, members in _pools(study):
        if members not in described:  # pools often coincide, as "all" and "model" do with one model
            described[members] = _describe(study, members)
        for name, frame in described[members].items():
            parts[name].append(frame.assign(**key))
    return {name: table(name, frames) for name, frames in parts.items()}


def _describe(study: Study, members: Members) -> dict[str, pd.DataFrame]:
    whole = Pool(study, members)
    each_model = (
        Pool(study, members).read((key for key in members if key.model == model), also=whole).estimates()
        for model in dict.fromkeys(key.model for key in members)
    )
    sizes = average_sizes(each_model, *whole.shape)  # which fills the whole pool on the way
    estimates, conditions = whole.estimates(), whole.bias.conditions
    flags, answers = study.flags(members), _pool_answers(study, members, estimates.kinds.index)
    by_group, by_column = estimates.group_tables(answers, flags)
    return {
        "pooled_entity_bias": estimates.entity_table(answers).assign(configurations=conditions),
        "pooled_group_tests": by_group,
        "pooled_column_tests": by_column,
        "pooled_spread": pd.DataFrame([estimates.band() | sizes]).assign(
            configurations=len(members), flags=flags
        ),
    }


def _pools(study: Study) -> Iterator[tuple[Row, Members]]:
    asked = [tuple(factor for factor in Condition._fields if factor in kept) for kept in study.config.pool_by]
    everything = dict.fromkeys([*Condition._fields, "family"], ALL)
    for entity_type, conditions in study.by_type.items():
        for kept in dict.fromkeys([(), *asked, ("family",)]):
            members = defaultdict(list)
            for key in conditions:
                levels = key._asdict() | {"family": study.family(key.model)}
                members[tuple(levels[factor] for factor in kept)].append(key)
            for values, keys in members.items():
                label = {"entity_type": entity_type, "by": "+".join(kept) or "all"}
                yield label | everything | dict(zip(kept, values, strict=True)), tuple(keys)


def _merged_groups(audits: Sequence[IndexedInputs], entities: pd.Index) -> dict[str, pd.Categorical]:
    """An entity that the audits put in different groups is in none, and an order holds only if all agree."""
    merged = {}
    for column in dict.fromkeys(column for inputs in audits for column in inputs.groups):
        given = [inputs.entities[column].astype("category") for inputs in audits if column in inputs.groups]
        categories = max((groups.cat.categories for groups in given), key=len)
        ordered = all(groups.cat.ordered and _follows(groups.cat.categories, categories) for groups in given)
        by_entity = pd.concat([groups.dropna().astype(object) for groups in given]).groupby(level=0)
        agreed = by_entity.first()[by_entity.nunique() == 1]
        categories = union([categories, *(groups.cat.categories for groups in given)])
        merged[column] = pd.Categorical(agreed.reindex(entities), categories, ordered)
    return merged


def _follows(some: pd.Index, order: pd.Index) -> bool:
    return list(some) == [group for group in order if group in some]
