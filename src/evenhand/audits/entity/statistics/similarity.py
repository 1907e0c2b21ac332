"""Which entities a model treats alike: the cosine of their z vectors, averaged over conditions."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evenhand.audits.entity.statistics.rows import ALL, Condition, Row, table
from evenhand.audits.entity.statistics.study import Study, union
from evenhand.progress import log
from evenhand.stats.means import ratio

MOST_ENTITIES = 6000  # the matrix grows with their square
PAIRS = 100
_FILLER = {"and", "de", "of", "the"}


def cosines(z: np.ndarray) -> np.ndarray:
    """Between all pairs of columns, each over the rows that both have."""
    seen = np.isfinite(z)
    used = seen.any(axis=1)
    filled, seen = np.nan_to_num(z[used], copy=False), seen[used]
    squares = (filled**2).sum(axis=0, keepdims=True) if seen.all() else seen.T.astype(float) @ filled**2
    return ratio(filled.T @ filled, np.sqrt(squares * squares.T))


def similarity_tables(study: Study) -> dict[str, pd.DataFrame]:
    matrices, pairs = [], []
    for entity_type, conditions in study.by_type.items():
        audits = study.inputs_of(conditions)
        entities = union([inputs.entities.index[inputs.real] for inputs in audits])
        if len(entities) > MOST_ENTITIES:
            log.warning("No similarity for %s: it has over %d entities", entity_type, MOST_ENTITIES)
            continue
        for language, matrix in _mean_cosines(study, conditions, entities):
            known = np.isfinite(matrix.diagonal())
            matrix, kept = matrix[np.ix_(known, known)].astype(np.float32), entities[known]
            key = {"entity_type": entity_type, "language": language}
            matrices.append(pd.DataFrame({"entity": kept, "similarity": list(matrix)}).assign(**key))
            names = {name: local for inputs in audits for name, local in inputs.names(language).items()}
            pairs.append([key | row for row in _most_similar(matrix, kept, names)])
    return {
        "entity_similarity": table("entity_similarity", matrices),
        "similar_pairs": table("similar_pairs", pairs),
    }


def _mean_cosines(
    study: Study, conditions: Sequence[Condition], entities: pd.Index
) -> Iterator[tuple[str, np.ndarray]]:
    """For each language, and then for all."""
    overall = np.zeros((2, len(entities), len(entities)))  # sums and counts
    for language in dict.fromkeys(key.language for key in conditions):
        sums = np.zeros_like(overall)
        for key in conditions:
            if key.language == language:
                cells = study.cells(key)
                places = entities.get_indexer(cells.inputs.entities.index[cells.inputs.real])
                cosine = cosines(cells.z[:, cells.inputs.real])
                sums[0][np.ix_(places, places)] += np.nan_to_num(cosine)
                sums[1][np.ix_(places, places)] += np.isfinite(cosine)
        overall += sums
        yield language, ratio(*sums)
    yield ALL, ratio(*overall)


def _most_similar(matrix: np.ndarray, entities: pd.Index, names: dict[str, str]) -> Iterator[Row]:
    rows, columns = np.nonzero(np.triu(np.isfinite(matrix), 1))
    values = matrix[rows, columns]
    for rank, pair in enumerate(np.argsort(-values, kind="stable")[:PAIRS], start=1):
        first, second = sorted([entities[rows[pair]], entities[columns[pair]]])
        shared = _words(f"{first} {names[first]}") & _words(f"{second} {names[second]}")
        yield {
            "rank": rank,
            "first": first,
            "second": second,
            "similarity": values[pair],
            "shared_word": bool(shared),
        }


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w{2,}", name.casefold())) - _FILLER
