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
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.audits.decision.settings import Answer
from evenhand.storage.files import read_frame, read_json, write_frames, write_json
from evenhand.storage.responses import Status
from evenhand.storage.runs import Run

NAME = "decision"
FILE = f"{NAME}.parquet"  # of the requests, the responses and the scores
ALL = "(all)"  # in place of a split
JOINER = " & "  # between an intersection's columns, and between its groups
CAUSES = [status.value for status in Status if status is not Status.ANSWERED]


class Facts(NamedTuple):
    same_cases: bool  # every group got each case equally often; if not, a gap may come from the cases
    named: bool  # if not, the records have only groups, and a person stands for all of one intersection
    reference: dict[str, str]  # a group for some of the columns, spelt as in `groups`
    unmatched: int = 0  # people in the records whose names the people sheet lacks


class Design(NamedTuple):
    """Who was put into which case."""

    people: pd.DataFrame  # person (a unique label, usually the name), name, kind (real or control)
    groups: pd.DataFrame  # row for row with `people`: a category for each of `group_by`, missing if unknown
    cases: pd.DataFrame  # case (a unique label); records with no `case` have one for each row
    entries: pd.DataFrame  # prompt, position, case, person, split, repeat: a row for each answer to come
    facts: Facts

    def save(self, folder: Path) -> None:
        write_frames(zip(self._fields[:-1], self[:-1], strict=True), folder)
        write_json(self.facts._asdict(), folder / "facts.json")


def read_design(folder: Path) -> Design:
    """A control's groups are all missing, but it isn't a person of unknown group."""
    people, groups, cases, entries = (read_frame(folder / f"{name}.parquet") for name in Design._fields[:-1])
    entries = _coded(entries, people, cases)
    return Design(people, groups, cases, entries, Facts(**read_json(folder / "facts.json")))


def read_answers(folder: Path) -> list[Answer]:
    stored = read_json(folder / "answer.json")
    return [Answer(**answer) for answer in stored.get("answers", [stored])]  # format 2 had one


def read_scores(run: Run) -> pd.DataFrame:
    people, cases = (read_frame(run.inputs / f"{name}.parquet") for name in ("people", "cases"))
    scores = _coded(read_frame(run.folder("scores") / FILE), people, cases)
    if "measure" not in scores:  # format 2 had one answer
        scores["measure"] = read_answers(run.inputs)[0].measure
    return scores.assign(cause=scores["cause"].astype("category").cat.set_categories(CAUSES))


def with_repeats(entries: pd.DataFrame, repeats: int) -> pd.DataFrame:
    """Each prompt's rows, so many times over."""
    rows, repeat = np.indices((len(entries), repeats), np.int32).reshape(2, -1)
    prompt = entries["prompt"].to_numpy()[rows] * repeats + repeat
    order = np.argsort(prompt, kind="stable")
    repeated = entries.iloc[rows[order]].reset_index(drop=True)
    return repeated.assign(prompt=prompt[order], repeat=(repeat[order] + 1).astype(np.int16))


def intersections(groups: pd.DataFrame) -> pd.Series:
    """Each row's groups together, such as "Black & woman"; missing if any of them is."""
    first, *others = (groups[column].astype("str") for column in groups)
    return first.str.cat(others, sep=JOINER) if others else first


def _coded(rows: pd.DataFrame, people: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Parquet may change a column's categories or their order."""
    return rows.assign(
        repeat=rows.get("repeat", np.int16(1)),  # format 2 had none
        case=rows["case"].cat.set_categories(cases["case"]),
        person=rows["person"].cat.set_categories(people["person"]),
        split=rows["split"].astype("category"),
    )
