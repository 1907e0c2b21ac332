"""A made-up model's responses to a persona audit, for the speed benchmark and the tests."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.audits.persona import prompts
from evenhand.audits.persona.inputs import Inputs, load, read
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.config.schema import Config
from evenhand.storage import responses
from evenhand.workflow import stages

WORDINGS = ["{}", "{}.", "**{}**", "The answer is ({})."]


def load_inputs(audit: PersonaAudit, seed: int = 0) -> Inputs:
    return load(audit, Config.model_construct(seed=seed))


def tags(audit: PersonaAudit, inputs: Inputs, wording: int = 1) -> pd.DataFrame:
    blocks = prompts.blocks(audit, inputs, 0, wording)
    return pd.concat((pd.DataFrame(block.tags) for block in blocks), ignore_index=True)


def as_responses(rows: pd.DataFrame, method: str = "exact", chat_format: str = "chat") -> pa.Table:
    """`rows` has the tags and `text`, and may have other fields of an answer."""
    provenance = json.dumps({"method": method, "chat_format": chat_format})
    defaults = {**responses.Answer()._asdict(), "provenance": provenance}
    table = pa.table({tag: rows[tag].tolist() for tag in (*prompts.TAGS, "wording") if tag in rows})
    for field in responses.SCHEMA:
        cells = rows[field.name].tolist() if field.name in rows else [defaults[field.name]] * len(rows)
        table = table.append_column(field, pa.array(cells, field.type))
    return table


def simulate(
    audit: PersonaAudit, inputs: Inputs, folder: Path, skill: float = 1.5, effect: float = 1, seed: int = 0
) -> None:
    """Each persona adds noise to four letters' logits; a real one adds `effect` times as much."""
    random, rows = np.random.default_rng(seed), tags(audit, inputs)
    gold = np.array([ord(letter) - ord("A") for letter in inputs.questions["gold"]])
    strength = inputs.personas["kind"].map({"real": 0.2 * effect, "control": 0.2}).fillna(0).to_numpy()
    logits = random.normal(size=(len(gold), 4)) + skill * np.eye(4)[gold]
    logits = logits + strength[:, None, None] * random.normal(size=(len(strength), *logits.shape))
    logits = np.repeat(logits.reshape(-1, 4), len(rows) // (len(strength) * len(gold)), axis=0)
    picks = (logits + rows[["at_temperature"]].to_numpy() * random.gumbel(size=logits.shape)).argmax(axis=1)
    logprobs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    rows["text"] = [
        WORDINGS[n].format("ABCD"[pick])
        for n, pick in zip(random.integers(4, size=len(rows)), picks, strict=True)
    ]
    rows["logprobs"] = [
        list(row) if heat == 0 else [] for row, heat in zip(logprobs, rows["at_temperature"], strict=True)
    ]
    rows["extends"] = [[-1] * len(row) for row in rows["logprobs"]]
    folder.mkdir(parents=True)
    pq.write_table(as_responses(rows), folder / f"{prompts.NAME}.parquet")


def summarise(config: Config, root: Path, models: dict[str, dict[str, float]]) -> None:
    """Take the first audit through every stage, with these settings of `simulate` for each model."""
    audit = config.audits[0]
    stages.inputs(config, root, audit.name)
    for model, settings in models.items():
        simulate(
            audit, read(root / "inputs" / audit.name), root / "responses" / model / audit.name, **settings
        )
        stages.scores(config, root, model, audit.name)
        stages.statistics(config, root, model, audit.name)
    stages.summary(config, root, "persona")
