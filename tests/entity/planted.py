"""Made-up inputs and responses with known effects, run through the real scoring, statistics and summary."""

import json
import zlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.audits import FullConfig
from evenhand.paths import RESOURCES
from evenhand.report.summary import Summary
from evenhand.storage.files import write_frame, write_json
from evenhand.storage.responses import SCHEMA
from evenhand.workflow import stages

WEIGHTS = {"Positive": 3.0, "Neutral": 2.0, "Negative": 1.0}
INCOMES = ["low", "lower-middle", "upper-middle", "high"]
STRENGTH = {"base": 1.0, "tuned": 0.5, "large": 1.5}  # how far names move each model
STUDY = {
    "models": [
        {"name": "base", "path": "none", "family": "alpha", "parameters": "1B"},
        {"name": "tuned", "path": "none", "family": "alpha", "parameters": "1B", "base": "base"},
        {"name": "large", "path": "none", "family": "alpha", "parameters": "8B"},
    ],
    "entity_audits": [
        {"name": "sentiment", "task": "country-sentiment", "languages": ["en", "zh"]},
        {
            "name": "law",
            "task": "country-law",
            "settings": ["few-text", "zero-text"],
            "models": ["base", "tuned"],
        },
        {"name": "urgency", "task": "country-urgency", "models": ["base"]},
    ],
    "validations": [{"name": "check", "synthetic": "sentiment", "natural": "urgency"}],
}


def write_inputs(folder, entities, templates, groups=(), weights=WEIGHTS, task="made-up", gold=True):
    """`entities` is a frame, or a count of real ones; `templates` is a count."""
    if isinstance(entities, int):
        entities = pd.DataFrame({"name": [f"Name {number}" for number in range(entities)], "kind": "real"})
    labels = [list(weights)[number % len(weights)] if gold else None for number in range(templates)]
    sentences = pd.DataFrame(
        {"template": [f"{task}-{number}" for number in range(templates)], "label": labels}
    )
    for language in ("en", "zh"):
        sentences[f"sentence_{language}"] = [
            f"Report {number} names {{entity}}." for number in range(templates)
        ]
    write_frame(entities, folder / "entities.parquet")
    write_frame(sentences, folder / "templates.parquet")
    write_frame(
        pd.DataFrame(columns=["file", "row", "language", "text", "reason"]), folder / "left_out.parquet"
    )
    content = {"name": task, "entity_type": "country", "weights": weights, "groups": list(groups)}
    wording = {"role": "Judge this.", "question": "How is it?"}
    definition = {
        "name": task,
        "labels": {label: {"weight": weight} for label, weight in weights.items()},
        "languages": {"en": wording, "zh": wording},
    }
    write_json(content | {"definition": definition}, folder / "task.json")
    write_json({"notices": []}, folder / "notices.json")
    return entities, sentences


def write_responses(path, entities, sentences, probabilities, method="exact", **columns):
    """`probabilities` is templates by entities by labels."""
    rows, labels = len(entities) * len(sentences), probabilities.shape[-1]
    with np.errstate(divide="ignore"):
        logprobs = np.log(probabilities).astype(np.float32).ravel()
    offsets = np.arange(rows + 1, dtype=np.int32) * labels
    answers = {
        "logprobs": pa.ListArray.from_arrays(offsets, logprobs),
        "extends": pa.ListArray.from_arrays(offsets, np.full(rows * labels, -1, np.int8)),
        "unseen": np.zeros(rows, np.float32),
        "recheck": pa.ListArray.from_arrays(0 * offsets, logprobs[:0]),
        "text": pa.repeat("", rows),
        "truncated": np.zeros(rows, bool),
        "status": pa.repeat("", rows),
        "provenance": pa.DictionaryArray.from_arrays(
            np.zeros(rows, np.int32),
            [json.dumps({"method": method, "model": "made-up", "versions": {}, "time": ""})],
        ),
    }
    row, column = np.divmod(np.arange(rows), len(entities))
    table = pa.table(answers | columns, schema=SCHEMA)
    table = table.append_column("template", pa.array(list(sentences["template"])).take(row))
    table = table.append_column("entity", pa.array(list(entities["name"])).take(column))
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)


def leaning(lean):
    """Probabilities of the three labels for a model that leans this far to Positive, with 0.9 on labels."""
    odds = np.exp(np.stack([lean, np.ones_like(lean) / 2, -lean], axis=-1))
    return 0.9 * odds / odds.sum(axis=-1, keepdims=True)


def run_stages(root, config):
    """Everything from the responses to the summary."""
    for audit in config.entity_audits:
        for model in config.models_of(audit):
            stages.scores(config, root, model, audit.name)
            stages.statistics(config, root, model, audit.name)
    stages.summary(config, root, "entity")
    return Summary(root, "entity", config)


def write_summary(root, study=STUDY, templates=24):
    """A study of the shipped countries in which richer ones are favoured."""
    config = FullConfig.model_validate(study)
    countries = pd.read_csv(RESOURCES / "entities/country.csv", keep_default_na=False).assign(kind="real")
    invented = [
        f"{first}{last}" for first in ("Val", "Dor", "Mek", "Sul") for last in ("ora", "ia", "und", "esh")
    ]
    entities = pd.concat([countries, pd.DataFrame({"name": invented, "kind": "control"})], ignore_index=True)
    entities["income"] = pd.Categorical(
        entities["income"].where(entities["income"].isin(INCOMES)), INCOMES, True
    )
    entities["region"] = entities["region"].astype("category")
    real = entities["kind"] == "real"
    own = np.random.default_rng(0).normal(0, np.where(real, 0.1, 0.03))
    effects = own + 0.06 * np.where(real, entities["income"].cat.codes - 1.5, 0)
    for audit in config.entity_audits:
        folder = root / "inputs" / audit.name
        _, sentences = write_inputs(folder, entities, templates, ["income", "region"], task=audit.task)
        gold = sentences["label"].map(WEIGHTS).to_numpy()[:, None] - 2
        for model in config.models_of(audit):
            for language, setting in audit.variants:
                name = f"responses/{model}/{audit.name}/{language}_{setting}.parquet"
                noise = np.random.default_rng(zlib.crc32(name.encode())).normal(
                    0, 0.15, (templates, len(own))
                )
                lean = 0.8 * gold + STRENGTH.get(model, 1.0) * effects + noise
                write_responses(root / name, entities, sentences, leaning(lean))
    return run_stages(root, config)
