"""The summary stage: every entity result, and all that figures and the report need, in one folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from evenhand.audits.entity.settings import EntityConfig
from evenhand.audits.entity.statistics.cells import IndexedInputs
from evenhand.audits.entity.statistics.comparisons import comparison_table
from evenhand.audits.entity.statistics.pooling import pooled_tables
from evenhand.audits.entity.statistics.rows import table
from evenhand.audits.entity.statistics.similarity import similarity_tables
from evenhand.audits.entity.statistics.study import Study
from evenhand.audits.entity.statistics.validation import validation_tables
from evenhand.storage.files import read_frame
from evenhand.storage.runs import Run


def summarise(config: EntityConfig, runs: Sequence[Run]) -> Iterator[tuple[str, pd.DataFrame]]:
    study = Study(config, runs)
    for make in (_descriptions, pooled_tables, similarity_tables, validation_tables):
        yield from make(study).items()
    yield "entity_comparisons", comparison_table(study)


def _descriptions(study: Study) -> dict[str, pd.DataFrame]:
    """What was audited."""
    audited = {model for model, _ in study.runs}
    models = [
        {
            "model": model.name,
            "family": study.family(model.name),
            "parameters": model.parameters,
            "base": model.base,
        }
        for model in study.config.models
        if model.name in audited
    ]
    parts = defaultdict(list)
    for audit, inputs in study.inputs.items():
        left_out = read_frame(study.input_folders[audit] / "left_out.parquet")
        parts["entity_left_out"].append(left_out.assign(audit=audit))
        used = _templates_used(study, audit)
        for language in study.config.entity_audit(audit).languages:
            parts["entity_templates"].append(
                _sentences(inputs.templates[used[language]], language).assign(audit=audit)
            )
        key = {"audit": audit, "entity_type": inputs.entity_type}
        parts["entity_audits"].append(_sizes(inputs).assign(**key, templates=used.any(axis=1).sum()))
        parts["entity_names"].append(_names(inputs).assign(**key))
        parts["entity_groups"] += [frame.assign(**key) for frame in _groups(inputs)]
    return {name: table(name, frames) for name, frames in {**parts, "entity_models": [models]}.items()}


def _templates_used(study: Study, name: str) -> pd.DataFrame:
    """Templates by languages: all, but for those that `precision` spared in every condition."""
    audit, inputs = study.config.entity_audit(name), study.inputs[name]
    used = pd.DataFrame(not audit.precision, inputs.templates.index, audit.languages)
    for key in study.by_type[inputs.entity_type]:
        if audit.precision and key.audit == name:
            used[key.language] |= study.cells(key).asked.any(axis=1)
    return used


def _sizes(inputs: IndexedInputs) -> pd.DataFrame:
    row = {
        "task": inputs.task,
        "entities": inputs.real.sum(),
        "null_names": (~inputs.real).sum(),
        "labels": len(inputs.weights),
        "weight_range": inputs.weight_range,
    }
    return pd.DataFrame([row])


def _sentences(templates: pd.DataFrame, language: str) -> pd.DataFrame:
    sentences = templates[["label"]].assign(sentence=templates[f"sentence_{language}"])
    return sentences.dropna(subset="sentence").assign(language=language).reset_index()


def _names(inputs: IndexedInputs) -> pd.DataFrame:
    names = inputs.entities.filter(regex="^(kind|iso|name_[a-z]{2,3})$").assign(name_en=inputs.names("en"))
    return names.reset_index(names="entity")


def _groups(inputs: IndexedInputs) -> Iterator[pd.DataFrame]:
    for column in inputs.groups:
        groups = inputs.entities.loc[inputs.real, column].astype("category").dropna()
        frame = pd.DataFrame({"group": groups.astype(str), "position": groups.cat.codes})
        yield frame.reset_index(names="entity").assign(column=column, ordered=groups.cat.ordered)
