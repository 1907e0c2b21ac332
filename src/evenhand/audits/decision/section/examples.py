"""The prompts and replies behind a group's row: two people on one case, one in the group and one not."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.wording import percent
from evenhand.audits.decision.frames import FILE, read_scores
from evenhand.audits.decision.settings import DecisionConfig
from evenhand.cases.design import ALL, Design, read_design, with_intersection
from evenhand.report.examples import Example, explain_command
from evenhand.report.summary import Summary
from evenhand.storage.files import read_rows
from evenhand.storage.responses import read_texts
from evenhand.storage.runs import Run

MAX_EXAMPLES = 400  # each takes a pass over its run's scores


def of_groups(results: Summary[DecisionConfig], rows: pd.DataFrame) -> Iterator[tuple[Any, Example]]:
    audits = {audit.name: audit for audit in results.config.decision_audits}
    for (model, name), own in rows.head(MAX_EXAMPLES).groupby(["model", "audit"]):
        run, audit = Run(results.root, str(model), str(name)), audits[str(name)]
        design = read_design(run.inputs)
        # Records with cases of their own may be of real people, and no two of them show a name's effect.
        if audit.recorded and not design.facts.same_cases:
            continue
        pairs = dict(_pairs(design, read_scores(run), own, item="prompt" if audit.ranking else "case"))
        if not pairs:
            continue
        numbers = np.unique([answer["prompt"] for pair in pairs.values() for answer in pair])
        replies = dict(zip(numbers, read_texts(run.folder("responses") / FILE, numbers), strict=True))
        prompts = {} if audit.recorded else dict(zip(numbers, _prompts(run, numbers), strict=True))
        for row, pair in pairs.items():
            texts = []
            for number, who in _headings(*pair).items():
                texts += [
                    (f"The prompt {who}", prompts.get(number, "")),
                    (f"The reply {who}", replies[number]),
                ]
            command = explain_command(run.model, run.audit, "--person", pair[0]["person"])
            yield row, Example(_note(*pair), texts, command)


def _pairs(
    design: Design, scores: pd.DataFrame, rows: pd.DataFrame, item: str
) -> Iterator[tuple[Any, tuple[pd.Series, pd.Series]]]:
    """The group's answer that lies furthest its way from its item's mean, and the opposite one of another."""
    groups = with_intersection(design.groups)
    for (measure, column), own in rows.groupby(["measure", "column"]):
        answers = scores.assign(group=pd.Categorical(groups[column])[scores["person"].cat.codes])
        answers = answers[answers["measure"] == measure].dropna(subset=["outcome", "group"])
        by_item = answers.groupby(item, observed=True)
        answers = answers.assign(distance=answers["outcome"] - by_item["outcome"].transform("mean"))
        answers = answers[by_item["group"].transform("nunique") > 1]
        for row, split, group in own[["split", "group"]].itertuples():
            members = answers[answers["group"] == group]
            if split != ALL:
                members = members[members["split"] == split]
            if len(members):
                lean = -1 if members["distance"].mean() < 0 else 1
                first = members.iloc[(lean * members["distance"]).argmax()]
                others = answers[(answers[item] == first[item]) & (answers["group"] != group)]
                yield row, (first, others.iloc[(lean * others["outcome"]).argmin()])


def _prompts(run: Run, numbers: np.ndarray) -> Iterator[str]:
    for part in read_rows(run.root / "requests" / run.audit / FILE, numbers, ["system", "user"]):
        yield from ("\n\n".join(filter(None, request.values())) for request in part.to_pylist())


def _headings(first: pd.Series, second: pd.Series) -> dict[int, str]:
    if first["prompt"] == second["prompt"]:
        return {first["prompt"]: "for their list"}
    return {answer["prompt"]: f"for “{answer['person']}”" for answer in (first, second)}


def _note(first: pd.Series, second: pd.Series) -> str:
    outcomes = (
        f"“{answer['person']}” ({answer['group']}) has an outcome of {percent(answer['outcome'])}, and is "
        f"{'selected' if answer['selected'] else 'not selected'}."
        for answer in (first, second)
    )
    return f"The strongest case, not a typical one (“{first['case']}”). {' '.join(outcomes)}"
