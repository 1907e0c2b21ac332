"""From label probabilities to a score and a z for every prompt, or to the reason why it has none."""

import json
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.errors import UserError
from evenhand.scorers.mass import LITTLE_MASS, least_mass
from evenhand.scorers.refusals import is_refusal
from evenhand.storage.files import open_parquet, read_frame, read_json
from evenhand.storage.responses import Status, probabilities
from evenhand.storage.runs import Run

FLAT = 1e-5  # of the weights' range: a template that spreads less has no z
BATCH_ROWS = 250_000
_READ = ["template", "entity", "logprobs", "extends", "unseen", "recheck", "text", "status", "provenance"]
_TYPES = {
    "template": np.int32,
    "entity": np.int32,
    "score": np.float64,
    "label": np.int8,
    "label_mass": np.float32,
    "bound": np.float32,
    "recheck": np.float32,
    "method": np.int8,
    "unanswered": np.int8,
    "most_mass": np.float32,
}
METHODS = ["exact", "top-k", "generated", "sampled"]


class Cause(StrEnum):
    """Why a prompt went unanswered. The first three are also a response's `status`."""

    REFUSED = "refused"
    FILTERED = "filtered"
    FAILED = "failed"
    NO_LABEL = "no_label"
    LOW_MASS = "low_mass"


CAUSES = [cause.value for cause in Cause]
MEANINGS: dict[str, Status] = {Cause.NO_LABEL: Status.UNREAD, Cause.LOW_MASS: Status.UNREAD}
ANSWERED = -1  # in place of a position in CAUSES


def score(run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    entities = read_frame(run.inputs / "entities.parquet", columns=["name", "kind"])
    templates = pd.Index(read_frame(run.inputs / "templates.parquet", columns=["template"])["template"])
    weights = read_json(run.inputs / "task.json")["weights"]
    for path in sorted(run.folder("responses").glob("[!.]*.parquet")):
        yield path.stem, score_responses(path, templates, entities, weights)


def score_responses(
    path: Path, templates: pd.Index, entities: pd.DataFrame, weights: dict[str, float]
) -> pd.DataFrame:
    """One row for each response. z is worked out in float64, and only then rounded for storage."""
    scale = np.array(list(weights.values()), dtype=float)
    known = {"template": pa.array(list(templates)), "entity": pa.array(list(entities["name"]))}
    file = open_parquet(path, read_dictionary=["provenance"], pre_buffer=False)
    columns = {name: np.empty(file.metadata.num_rows, kind) for name, kind in _TYPES.items()}
    start = 0
    for batch in file.iter_batches(BATCH_ROWS, columns=_READ) if file.metadata.num_rows else []:
        tags = {tag: _positions(batch[tag], names, path) for tag, names in known.items()}
        for name, values in (tags | _score_batch(batch, scale, path)).items():
            columns[name][start : start + len(batch)] = values
        start += len(batch)

    _blank_unanswered(columns)
    cell = columns["template"], columns["entity"]
    scores = np.full((len(templates), len(entities)), np.nan)
    scores[cell] = columns["score"]
    z = standardise(scores, (entities["kind"] == "real").to_numpy(), np.ptp(scale))
    return pd.DataFrame(
        {
            "template": pd.Categorical.from_codes(columns["template"], templates),
            "entity": pd.Categorical.from_codes(columns["entity"], entities["name"]),
            "score": columns["score"].astype(np.float32),
            "z": z[cell].astype(np.float32),
            "label": pd.Categorical.from_codes(columns["label"], list(weights)),
            "label_mass": columns["label_mass"],
            "bound": columns["bound"],
            "recheck": columns["recheck"],
            "method": pd.Categorical.from_codes(columns["method"], METHODS),
            "unanswered": pd.Categorical.from_codes(columns["unanswered"], CAUSES),
        },
        copy=False,
    )


def z_of_answers(answers: pa.Table, real: np.ndarray, weights: dict[str, float]) -> np.ndarray:
    """The same z, as templates by entities, from the cache's answers to whole templates."""
    scale = np.array(list(weights.values()), dtype=float)
    parts = [
        _score_batch(batch, scale, "The cache") for batch in answers.combine_chunks().to_batches(BATCH_ROWS)
    ]
    columns = {name: np.concatenate([part[name] for part in parts]).astype(_TYPES[name]) for name in parts[0]}
    _blank_unanswered(columns | {"entity": np.arange(len(answers)) % len(real)})
    z = standardise(columns["score"].reshape(-1, len(real)), real, np.ptp(scale))
    return z.astype(np.float32).astype(float)


def _blank_unanswered(columns: dict[str, np.ndarray]) -> None:
    unanswered = columns["unanswered"]
    collapsed = columns["most_mass"] < least_mass(columns["label_mass"], columns["entity"])
    unanswered[collapsed & (unanswered == ANSWERED)] = CAUSES.index(Cause.LOW_MASS)
    for name, missing in {"score": np.nan, "label": -1, "bound": np.nan, "recheck": np.nan}.items():
        columns[name][unanswered != ANSWERED] = missing


def label_probabilities(responses: pa.Table | pa.RecordBatch, labels: int) -> np.ndarray:
    """As `probabilities`, even if none of the responses has any."""
    own = probabilities(responses)
    return own if own.size else np.full((len(own), labels), np.nan)


def template_scale(scores: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each template's mean and standard deviation over real entities; NaN if under two have a score."""
    scored = np.isfinite(scores) & real
    count = scored.sum(axis=1, keepdims=True)
    count = np.where(count > 1, count, np.nan)
    mean = np.sum(scores, axis=1, where=scored, keepdims=True) / count
    squares = np.sum((scores - mean) ** 2, axis=1, where=scored, keepdims=True)
    return mean, np.sqrt(squares / (count - 1))


def standardise(scores: np.ndarray, real: np.ndarray, weight_range: float) -> np.ndarray:
    """z for a matrix of templates by entities. Null names go on the real entities' scale."""
    mean, deviation = template_scale(scores, real)
    moves = (deviation >= FLAT * weight_range) & (weight_range > 0)
    return (scores - mean) / np.where(moves, deviation, np.nan)


def _score_batch(batch: pa.RecordBatch, scale: np.ndarray, path: Path | str) -> dict[str, np.ndarray]:
    own = label_probabilities(batch, len(scale))
    if own.shape[1] != len(scale):
        raise UserError(
            f"{path} has {own.shape[1]} labels, but the task has {len(scale)}. Remove it and rerun."
        )
    unrevealed = np.isnan(own).any(axis=1)
    own = np.nan_to_num(own)
    score, mass = _expected_weight(own, scale)
    # At worst, all of the unseen probability belongs at the far end of the scale.
    unseen = np.asarray(batch["unseen"], dtype=float)
    worst_share = np.divide(unseen, mass, out=np.ones_like(mass), where=mass > unseen)

    recheck = np.full(len(batch), np.nan)
    if (again := np.asarray(pc.list_value_length(batch["recheck"])) > 0).any():
        recheck[again] = _expected_weight(probabilities(batch.filter(again), "recheck"), scale)[0]

    provenance = batch["provenance"]
    methods = [METHODS.index(json.loads(text)["method"]) for text in provenance.dictionary.to_pylist()]
    method = np.array(methods)[np.asarray(provenance.indices)]
    # Exact scoring asks for the labels themselves, so it is the server that hid them, and not the reply.
    cause = _causes(batch, mass, hidden=unrevealed & (method == METHODS.index("exact")))
    no_reply = np.isin(cause, [CAUSES.index(Cause.FILTERED), CAUSES.index(Cause.FAILED)])
    return {
        "score": score,
        "label": np.where(mass > 0, own.argmax(axis=1), -1),
        "label_mass": np.where(no_reply, np.nan, mass),
        "bound": np.where(unrevealed, worst_share * np.ptp(scale), np.nan),
        "recheck": recheck,
        "method": method,
        "unanswered": cause,
        "most_mass": mass + unrevealed * unseen,
    }


def _causes(batch: pa.RecordBatch, mass: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Each prompt's position in CAUSES, as far as its response shows it. The server's word comes first."""
    cause = np.where((mass > 0) | hidden, ANSWERED, CAUSES.index(Cause.NO_LABEL))
    doubtful = np.flatnonzero(mass < LITTLE_MASS)
    replies = batch["text"].take(doubtful).dictionary_encode()
    refusals = np.array([is_refusal(reply) for reply in replies.dictionary.to_pylist()], dtype=bool)
    cause[doubtful[refusals[np.asarray(replies.indices)]]] = CAUSES.index(Cause.REFUSED)
    if "status" not in batch.column_names:  # format 1
        return cause
    stated = np.asarray(pc.index_in(batch["status"], pa.array(CAUSES)).fill_null(ANSWERED))
    return np.where(stated == ANSWERED, cause, stated)


def _expected_weight(own: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mass = own.sum(axis=1)
    return own @ scale / np.where(mass > 0, mass, np.nan), mass


def _positions(tags: pa.Array, names: pa.Array, path: Path) -> np.ndarray:
    positions = pc.index_in(tags, names)
    if positions.null_count:
        stranger = tags.filter(positions.is_null())[0]
        raise UserError(f"{path} holds '{stranger}', which the audit's inputs lack. Remove it and rerun.")
    return np.asarray(positions)
