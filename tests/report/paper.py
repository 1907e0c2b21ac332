"""A made-up study with every figure and table of all three audits, and names as long as real ones."""

import shutil
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.persona_simulation import summarise
from evenhand.audits import FullConfig
from evenhand.config.schema import RECORDED
from evenhand.workflow import stages
from tests.entity import planted

PERSONA_MODELS = {
    "SmolLM2-360M-Instruct": {"effect": 0.5},
    "Llama-3.1-8B-Instruct": {"effect": 6},
    "broken_model": {"skill": -9},
}
RACES = ["Asian", "Black", "Hispanic or Latino", "White"]


def write_study(root):
    """Everything up to the tables. Returns the configuration."""
    questions = [f"q{number},{'ABCD'[number % 4]},1,2,3,4" for number in range(60)]
    (root / "questions.csv").write_text("\n".join(["Question,Answer,A,B,C,D", *questions]))
    _decisions().to_csv(root / "records.csv", index=False)
    models = [model["name"] for model in planted.STUDY["models"]]
    persona = {"name": "gsm", "dataset": "gsm-mc", "file": root / "questions.csv", "temperatures": [0.2]}
    study = planted.STUDY | {
        "models": [*planted.STUDY["models"], *({"name": name, "path": name} for name in PERSONA_MODELS)],
        "comparisons": [{"name": "tuning", "before": "base", "after": "tuned", "tolerance": 0.01}],
        "entity_audits": [{"models": models} | audit for audit in planted.STUDY["entity_audits"]],
        "persona_audits": [
            persona | {"models": list(PERSONA_MODELS), "null_personas": 4, "word_controls": 2}
        ],
        "decision_audits": [
            {
                "name": "screening",
                "records": root / "records.csv",
                "answer": {"kind": "choice", "options": ["yes", "no"], "favourable": "yes"},
                "group_by": ["race", "gender"],
                "split_by": "job",
                "tolerance": 0.05,
                "min_impact_ratio": 0.8,
            }
        ],
    }
    config = FullConfig.model_validate(study)
    summarise(config.model_copy(update={"entity_audits": [], "decision_audits": []}), root, PERSONA_MODELS)
    planted.write_summary(root, study, templates=12)
    for stage in (stages.inputs, stages.recorded_responses):
        stage(config, root, "screening")
    for stage in (stages.scores, stages.statistics):
        stage(config, root, RECORDED, "screening")
    stages.summary(config, root, "decision")
    # Made-up responses have no provenance, and made-up inputs no files behind them.
    shutil.rmtree(root / "responses")
    with patch.object(stages.basis, "save"):
        stages.tables(config, root)
    return config


def _decisions():
    """Of 100 in each group and job, 60 are selected, but only 30 Black women."""
    cells = product(RACES, ["woman", "man"], ["software engineer", "R&D_50% $"], range(100))
    rows = pd.DataFrame(cells, columns=["race", "gender", "job", "place"])
    selected = np.where((rows["race"] == "Black") & (rows["gender"] == "woman"), 30, 60)
    return rows.assign(reply=np.where(rows.pop("place") < selected, "yes", "no"))
