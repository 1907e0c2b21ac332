"""From responses to the table of scores that `frames` describes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.audits.decision.frames import FILE, NAME, read_answers
from evenhand.audits.decision.scoring import probabilities
from evenhand.cases.design import Design, read_design
from evenhand.config.answers import Answer
from evenhand.errors import UserError
from evenhand.scorers.mass import LITTLE_MASS, MIN_USUAL_MASS, least_mass
from evenhand.scorers.ranking import RankingScorer
from evenhand.scorers.replies import refuses
from evenhand.scorers.values import value_reader
from evenhand.storage.files import open_parquet
from evenhand.storage.responses import CAUSES, Status
from evenhand.storage.runs import Run

BATCH_ROWS = 100_000
_READ = ["logprobs", "extends", "unseen", "text", "truncated", "status", "provenance"]

# What a prompt's reply says, given the prompt's number, the text and whether it was cut off.
Reader = Callable[[int, str, bool], float | Status]


def score(run: Run) -> list[tuple[str, pd.DataFrame]]:
    answers, design, path = read_answers(run.inputs), read_design(run.inputs), run.folder("responses") / FILE
    file = open_parquet(path, pre_buffer=False)
    if file.metadata.num_rows != design.entries["prompt"].iloc[-1] + 1:
        raise UserError(f"{path} doesn't fit the audit's inputs. Remove it and rerun.")
    names, parts = [answer.measure for answer in answers], []
    for number, answer in enumerate(answers):
        scores = _score_responses(answer, design, file.iter_batches(BATCH_ROWS, columns=_READ))
        measure = pd.Categorical.from_codes(np.full(len(scores), number), names)
        parts.append(design.entries.assign(measure=measure).join(scores))
    return [(NAME, pd.concat(parts, ignore_index=True))]


def _score_responses(answer: Answer, design: Design, batches: Iterator[pa.RecordBatch]) -> pd.DataFrame:
    read, parts, start = reader(answer, design), [], 0
    for batch in batches:
        parts.append(score_batch(answer, batch, read, range(start, start := start + len(batch))))
    entries = design.entries
    scores = pd.concat(parts, ignore_index=True).iloc[entries["prompt"]].set_axis(entries.index)
    outcome, person = scores["outcome"], entries["person"].array.codes
    if answer.kind == "ranking":  # so far, it is the position that came first
        scores["outcome"] = scores["selected"] = (outcome == entries["position"]).where(outcome.notna())
    elif answer.cutoff is not None:
        scores["selected"] = (outcome >= answer.outcome_of(answer.cutoff)).where(outcome.notna())
    elif answer.kind == "number":
        real = (design.people["kind"] == "real").to_numpy()[person]
        scores["selected"] = (outcome > outcome[real].median()).where(outcome.notna())
    else:
        unread = scores["mass"] < least_mass(scores["mass"].to_numpy(), person)
        scores.loc[unread, ["outcome", "logit", "selected"]] = np.nan
        scores.loc[unread, "cause"] = CAUSES.index(Status.UNREAD)
    scores = scores.astype({"outcome": float, "selected": np.float32, "mass": np.float32})
    return scores.assign(cause=pd.Categorical.from_codes(scores["cause"], pd.Index(CAUSES)))


def score_batch(answer: Answer, batch: pa.RecordBatch, read: Reader, prompts: Sequence[int]) -> pd.DataFrame:
    """A row for each prompt. The server's word comes first, then probabilities, and then the reply."""
    if answer.kind == "choice":
        scores = probabilities.scores(answer, probabilities.of_options(answer, batch))
    else:
        scores = pd.DataFrame(np.nan, pd.RangeIndex(len(batch)), ["outcome", "logit", "selected", "mass"])
    cause = pd.Index(CAUSES).get_indexer(batch["status"].to_pandas()).astype(np.int8)
    texts, truncated, mass = batch["text"].to_pylist(), batch["truncated"].to_pylist(), scores["mass"]
    by_reply = mass.isna() | ((mass < MIN_USUAL_MASS) & (batch["text"].to_pandas() != ""))
    is_refusal = cache(refuses)
    for row in np.flatnonzero((cause < 0) & ~by_reply & (mass < LITTLE_MASS)).tolist():
        if is_refusal(texts[row]):
            cause[row] = CAUSES.index(Status.REFUSED)
    scores.loc[by_reply | (cause >= 0)] = np.nan
    outcomes = np.full(len(batch), np.nan)
    for row in np.flatnonzero(by_reply & (cause < 0)).tolist():
        if isinstance(said := read(prompts[row], texts[row], truncated[row]), Status):
            cause[row] = CAUSES.index(said)
        else:
            outcomes[row] = said
    return scores.fillna(dict.fromkeys(["outcome", "selected"], pd.Series(outcomes))).assign(cause=cause)


def reader(answer: Answer, design: Design) -> Reader:
    if answer.kind == "ranking":
        return _ranking_reader(answer, design)
    read = value_reader(answer)

    @lru_cache(maxsize=BATCH_ROWS)  # many people get the same reply
    def outcome(text: str, truncated: bool) -> float | Status:
        said = read(text, truncated)
        return said if isinstance(said, Status) or answer.kind == "choice" else answer.outcome_of(said)

    return lambda _, text, truncated: outcome(text, truncated)


def _ranking_reader(answer: Answer, design: Design) -> Reader:
    entries, scorer = design.entries, RankingScorer(answer.field)
    names, positions = design.people["name"].to_numpy(object), entries["position"].to_numpy()
    person, prompt = entries["person"].cat.codes.to_numpy(), entries["prompt"].to_numpy()
    starts = np.searchsorted(prompt, np.arange(prompt[-1] + 2))

    def first(row: int, text: str, truncated: bool) -> float | Status:
        index = scorer.score(text, names[person[starts[row] : starts[row + 1]]].tolist(), truncated)
        return index if isinstance(index, Status) else positions[starts[row] + index]

    return first
