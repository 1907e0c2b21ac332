"""What a computed project holds for its decision audit, which is called `mine`."""

import pandas as pd

from evenhand.audits.decision.frames import read_scores
from evenhand.cases.design import read_design
from evenhand.storage.files import read_json
from evenhand.storage.runs import Run


def requests(project):
    project.compute("requests")
    return pd.read_parquet(project.results / "requests/mine/decision.parquet")


def design(project):
    project.compute("requests")
    return read_design(project.results / "inputs/mine")


def scores(project, model):
    project.compute("scores")
    return read_scores(Run(project.results, model, "mine"))


def notices(project):
    return " ".join(read_json(project.results / "inputs/mine/notices.json")["notices"])
