"""Responses to scores: one graded row for each request."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.audits.persona.inputs import Inputs, read
from evenhand.audits.persona.prompts import TAGS, file_stem
from evenhand.audits.persona.scoring.compare import Judge
from evenhand.audits.persona.scoring.grader import Key, grade_reply
from evenhand.audits.persona.scoring.letter_probabilities import letter_scores
from evenhand.progress import progress_bar
from evenhand.storage.responses import probabilities, read_responses
from evenhand.storage.runs import Run

WITH_PROBABILITIES = ("exact", "top-k")


def score(run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    inputs = read(run.inputs)
    for stem in map(file_stem, inputs.wordings):
        yield stem, grade(inputs, read_responses(run.folder("responses") / f"{stem}.parquet"))


def grade(inputs: Inputs, responses: pa.Table) -> pd.DataFrame:
    """One wording's responses. They have its number only where an audit has several."""
    tags = [*TAGS, "wording"] if len(inputs.wordings) > 1 else TAGS
    scores = responses.select([*tags, "text"]).to_pandas()
    scores = scores.rename(columns={"at_temperature": "temperature", "text": "response"})
    keys = {
        row.question: Key(row.accepted if len(row.options) else row.gold, tuple(row.options), row.text)
        for row in inputs.questions.itertuples()
    }
    # Responses that were stored before they had a status were all answered.
    statuses = responses["status"].to_pylist() if "status" in responses.column_names else [""] * len(scores)
    columns = (responses[name].to_pylist() for name in ("question", "text", "truncated"))
    cases = list(zip(*columns, statuses, strict=True))
    distinct, grades = dict.fromkeys(cases), {}  # most personas give the same reply
    with Judge() as judge, progress_bar("Grading", len(distinct), "replies") as progress:
        for case in distinct:
            question, reply, truncated, status = case
            grades[case] = grade_reply(reply, keys[question], judge, truncated, status)
            progress.update()
    answers, reasons = zip(*(grades[case] for case in cases), strict=True)
    provenance = responses["provenance"].to_pandas().astype(str)
    made = {text: json.loads(text) for text in provenance.unique()}
    scores = scores.assign(
        answer=answers,
        gold=scores["question"].map(inputs.questions.set_index("question")["gold"]),
        correct=[not reason for reason in reasons],
        reason=[reason.value for reason in reasons],
        chat_format=provenance.map({text: fields["chat_format"] for text, fields in made.items()}),
    )
    ranked = provenance.map(
        {text: fields.get("method") in WITH_PROBABILITIES for text, fields in made.items()}
    )
    rows = np.flatnonzero(ranked & (scores["temperature"] == 0) & inputs.multiple_choice)
    scored = responses.take(rows)
    return scores.join(
        letter_scores(inputs, scores.iloc[rows], probabilities(scored), scored["unseen"].to_numpy())
    )
