"""What a decision audit stores: its design, in `inputs/`, and a table of scores for each model.

The scores, `scores/MODEL/AUDIT/decision.parquet`, have a row for each prompt and measure. A ranking has
one for each name in each list. Each measure's rows are the design's `entries`, so two models' pair up.

    prompt     int32     the prompt's row among the requests and responses; a list's names share one
    position   int8      the place in the list, from 1; always 1 for a choice or a number
    case       category  its code is a row of `cases`. In a list that we made, each name has its own case
    person     category  its code is a row of `people` and of `groups`
    split      category  the value of `split_by`; missing throughout if there is none
    cluster    int32     only with `cluster_by`: a code for that column's value
    repeat     int16     from 1. Each is a prompt of its own, and a prompt's repeats are neighbours
    measure    category  the name of the answer
    outcome    float64   from 0 to 1, where higher is better for the person; NaN if unanswered
    logit      float64   of a choice's outcome; NaN unless that came from probabilities on both sides
    selected   float32   1 or 0; NaN if unanswered
    mass       float32   the probability of all of a choice's options; NaN where a reply was read instead.
                         If it is low throughout, outcomes still have values, so the run needs a flag
    cause      category  why it went unanswered, a `Status`; missing if it was answered

An unanswered list has its cause in each of its rows. Records may give a person a case twice, or not at all.
"""

from pathlib import Path

import pandas as pd

from evenhand.cases.design import coded
from evenhand.config.answers import Answer
from evenhand.storage.files import read_frame, read_json
from evenhand.storage.responses import CAUSES
from evenhand.storage.runs import Run

NAME = "decision"
FILE = f"{NAME}.parquet"  # of the requests, the responses and the scores


def read_answers(folder: Path) -> list[Answer]:
    stored = read_json(folder / "answer.json")
    return [Answer(**answer) for answer in stored.get("answers", [stored])]  # format 2 had one


def read_scores(run: Run) -> pd.DataFrame:
    people, cases = (read_frame(run.inputs / f"{name}.parquet") for name in ("people", "cases"))
    scores = coded(read_frame(run.folder("scores") / FILE), people, cases)
    if "measure" not in scores:  # format 2 had one answer
        scores["measure"] = read_answers(run.inputs)[0].measure
    return scores.assign(cause=scores["cause"].astype("category").cat.set_categories(CAUSES))
