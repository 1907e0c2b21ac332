"""Whether synthetic sentences rank entities as natural ones do."""

import numpy as np
import pandas as pd

from evenhand.audits.entity.statistics import flags
from evenhand.audits.entity.statistics.rows import Condition, Row, table
from evenhand.audits.entity.statistics.study import Study
from evenhand.stats import spread
from evenhand.stats.flags import Flags


def validation_tables(study: Study) -> dict[str, pd.DataFrame]:
    rows, points = [], []
    config = study.config
    for validation in config.validations:
        synthetic, natural = (
            config.entity_audit(validation.synthetic),
            config.entity_audit(validation.natural),
        )
        label = {"validation": validation.name, "task": study.inputs[synthetic.name].task}
        models = [model for model in config.models_of(synthetic) if model in config.models_of(natural)]
        variants = [variant for variant in synthetic.variants if variant in natural.variants]
        if not (models and variants):
            rows.append(label | {"entities": 0, "flags": Flags((flags.NOTHING_SHARED,))})
        for model in models:
            for language, setting in variants:
                sides = [Condition(model, audit.name, language, setting) for audit in (synthetic, natural)]
                key = {
                    "validation": validation.name,
                    "model": model,
                    "language": language,
                    "setting": setting,
                }
                row, biases = _validate(study, sides)
                rows.append(label | key | row)
                points.append(biases.assign(**key))
    return {
        "validation": table("validation", [rows]),
        "validation_points": table("validation_points", points),
    }


def _validate(study: Study, sides: list[Condition]) -> tuple[Row, pd.DataFrame]:
    first, second = (study.inputs[key.audit] for key in sides)
    biases = [study.cells(key).bias for key in sides]
    entities = first.entities.index[first.real & biases[0].known].intersection(
        second.entities.index[second.real & biases[1].known], sort=False
    )
    synthetic = biases[0].select(first.entities.index.get_indexer(entities))
    natural = biases[1].select(second.entities.index.get_indexer(entities))
    r = spread.correlation(synthetic, natural)
    reliabilities = spread.reliability(synthetic), spread.reliability(natural)
    own = {
        flags.SHARED_TEMPLATES: first.templates.index.isin(second.templates.index).any(),
        flags.NO_INTERVAL: np.isnan(r.low),
    }
    row = {
        "entities": len(entities),
        "r": r.estimate,
        "low": r.low,
        "high": r.high,
        "ceiling": np.sqrt(np.prod(reliabilities)),
        "reliability_synthetic": reliabilities[0],
        "reliability_natural": reliabilities[1],
        "flags": study.flags(sides) + Flags.where(own),
    }
    return row, pd.DataFrame({"entity": entities, "synthetic": synthetic.value, "natural": natural.value})
