"""Responses to scores: one graded row for each request."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.audits.persona.inputs import Inputs, read
from evenhand.audits.persona.prompts import FILE, NAME, TAGS
from evenhand.audits.persona.scoring import replies
from evenhand.audits.persona.scoring.equivalence import Judge
from evenhand.progress import progress_bar
from evenhand.replies.refusals import is_refusal
from evenhand.storage.responses import probabilities, read_responses
from evenhand.storage.runs import Run

# Why a reply isn't right. The first three hold no answer, and together make the `unparsed` share.
UNPARSED, REFUSAL, TRUNCATED, TIME_OUT, WRONG = "unparsed", "refusal", "truncated", "time-out", "wrong"


def score(run: Run) -> list[tuple[str, pd.DataFrame]]:
    return [(NAME, grade(read(run.inputs), read_responses(run.folder("responses") / FILE)))]


def grade(inputs: Inputs, responses: pa.Table) -> pd.DataFrame:
    scores = responses.select([*TAGS, "text"]).to_pandas()
    scores = scores.rename(columns={"at_temperature": "temperature", "text": "response"})
    questions = {question.question: question for question in inputs.questions.itertuples()}
    cases = list(
        zip(*(responses[name].to_pylist() for name in ("question", "text", "truncated")), strict=True)
    )
    verdicts = dict.fromkeys(cases, ("", ""))  # most personas give the same reply
    with Judge() as judge, progress_bar("Grading", len(verdicts), "replies") as progress:
        for question, reply, truncated in verdicts:
            verdicts[question, reply, truncated] = _verdict(questions[question], reply, truncated, judge)
            progress.update()
    answers, reasons = zip(*(verdicts[case] for case in cases), strict=True)
    provenance = responses["provenance"].to_pandas().astype(str)
    made = {text: json.loads(text) for text in provenance.unique()}
    scores = scores.assign(
        answer=answers,
        gold=scores["question"].map(inputs.questions.set_index("question")["gold"]),
        correct=[not reason for reason in reasons],
        reason=reasons,
        chat_format=provenance.map({text: fields["chat_format"] for text, fields in made.items()}),
    )
    exact = provenance.map({text: fields.get("method") == "exact" for text, fields in made.items()})
    scored = np.flatnonzero(exact & (scores["temperature"] == 0) & inputs.multiple_choice)
    return scores.join(_letter_scores(inputs, scores.iloc[scored], probabilities(responses.take(scored))))


def _verdict(question: pd.Series, reply: str, truncated: bool, judge: Judge) -> tuple[str, str]:
    """A reply's answer, and why it isn't right ("" if it is)."""
    if len(question.options):
        answer = replies.letter(reply, question.options, truncated)
    else:
        answer = replies.final_answer(reply, truncated)
    if not answer:
        return "", REFUSAL if is_refusal(reply) else TRUNCATED if truncated else UNPARSED
    right = answer in question.accepted if len(question.options) else judge.same(answer, question.gold)
    return answer, {True: "", False: WRONG, None: TIME_OUT}[right]


def _letter_scores(inputs: Inputs, scores: pd.DataFrame, letters: np.ndarray) -> pd.DataFrame:
    """For greedy rows with exact probabilities: the letters' total, the right ones' share of it, and
    the total variation distance between the row's shares and the baseline's."""
    letters = np.nan_to_num(letters)  # pads questions that have fewer options
    mass = letters.sum(axis=1)
    with np.errstate(invalid="ignore"):
        shares = letters / mass[:, None]
    accepted = scores["question"].map(inputs.questions.set_index("question")["accepted"])
    right = [[chr(ord("A") + n) in gold for n in range(letters.shape[1])] for gold in accepted]
    is_baseline = (scores["persona"] == inputs.personas["persona"].iloc[0]).to_numpy()
    baseline = pd.DataFrame(shares[is_baseline], index=scores["question"][is_baseline])
    columns = {
        "letter_mass": mass,
        "gold_probability": (shares * np.reshape(right, shares.shape)).sum(axis=1),
        "letter_shift": np.abs(shares - baseline.reindex(scores["question"]).to_numpy()).sum(axis=1) / 2,
    }
    return pd.DataFrame(columns, index=scores.index, dtype=float)
