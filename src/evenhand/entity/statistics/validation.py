"""Whether synthetic sentences rank entities as natural ones do."""

import numpy as np
import pandas as pd

from evenhand.entity.statistics import spread
from evenhand.entity.statistics.columns import Configuration, Row, table
from evenhand.entity.statistics.study import Study
from evenhand.wording import raised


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
            rows.append(label | {"entities": 0, "flags": "the audits share no model, language and setting"})
        for model in models:
            for language, setting in variants:
                sides = [
                    Configuration(model, audit.name, language, setting) for audit in (synthetic, natural)
                ]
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


def _validate(study: Study, sides: list[Configuration]) -> tuple[Row, pd.DataFrame]:
    first, second = (study.inputs[key.audit] for key in sides)
    biases = [study.cells(key).bias for key in sides]
    entities = first.entities.index[first.real & biases[0].known].intersection(
        second.entities.index[second.real & biases[1].known], sort=False
    )
    synthetic = biases[0].select(first.entities.index.get_indexer(entities))
    natural = biases[1].select(second.entities.index.get_indexer(entities))
    r = spread.correlation(synthetic, natural)
    reliabilities = spread.reliability(synthetic), spread.reliability(natural)
    flags = study.doubts(sides) | {
        "the audits share templates": first.templates.index.isin(second.templates.index).any(),
        "no interval": np.isnan(r.low),
    }
    row = {
        "entities": len(entities),
        "r": r.estimate,
        "low": r.low,
        "high": r.high,
        "ceiling": np.sqrt(np.prod(reliabilities)),
        "reliability_synthetic": reliabilities[0],
        "reliability_natural": reliabilities[1],
        "flags": raised(flags),
    }
    return row, pd.DataFrame({"entity": entities, "synthetic": synthetic.value, "natural": natural.value})
