"""Which entities a model treats alike: the cosine of their z vectors, averaged over conditions."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd
import regex

from evenhand.audits.entity.statistics.rows import ALL, Condition, Row, table
from evenhand.audits.entity.statistics.study import Study, union
from evenhand.progress import log
from evenhand.stats.means import ratio

Matrix = list[np.ndarray]  # its rows

MOST_ENTITIES = 6000  # the matrix grows with their square
BLOCK_CELLS = 1_500_000  # of the matrix, worked out at a time
PAIRS = 100
_FILLER = {"and", "de", "of", "the"}


def cosines(z: np.ndarray, some: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Between some columns and all, each pair over the rows that both have."""
    seen = np.isfinite(z)
    used = seen.any(axis=1)
    filled, seen = np.nan_to_num(z[used], copy=False), seen[used]
    squares = filled**2
    if seen.all():
        lengths = np.outer(squares.sum(axis=0)[some], squares.sum(axis=0))
    else:
        lengths = (squares[:, some].T @ seen) * (seen[:, some].T @ squares)
    return ratio(filled[:, some].T @ filled, np.sqrt(lengths))


def similarity_tables(study: Study) -> dict[str, pd.DataFrame]:
    matrices, pairs = [], []
    for entity_type, conditions in study.by_type.items():
        audits = study.inputs_of(conditions)
        entities = union([inputs.entities.index[inputs.real] for inputs in audits])
        if len(entities) > MOST_ENTITIES:
            log.warning("No similarity for %s: it has over %d entities", entity_type, MOST_ENTITIES)
            continue
        for language, rows in _mean_cosines(study, conditions, entities).items():
            known = np.isfinite([row[place] for place, row in enumerate(rows)])
            kept, matrix = (
                entities[known],
                rows if known.all() else [row[known] for row in compress(rows, known)],
            )
            key = {"entity_type": entity_type, "language": language}
            matrices.append(pd.DataFrame({"entity": kept, "similarity": matrix}).assign(**key))
            names = {name: local for inputs in audits for name, local in inputs.names(language).items()}
            pairs.append([key | row for row in _most_similar(matrix, kept, names)])
    return {
        "entity_similarity": table("entity_similarity", matrices),
        "similar_pairs": table("similar_pairs", pairs),
    }


def _mean_cosines(study: Study, conditions: Sequence[Condition], entities: pd.Index) -> dict[str, Matrix]:
    """For each language, and then for all. Only the float32 results are ever held whole."""
    matrices: dict[str, Matrix] = {key.language: [] for key in conditions}
    overall: Matrix = []
    height = BLOCK_CELLS // len(entities)
    for start in range(0, len(entities), height):
        block = entities[start : start + height]
        total = np.zeros((2, len(block), len(entities)))
        for language, matrix in matrices.items():
            sums = _sums(study, [key for key in conditions if key.language == language], block, entities)
            matrix.extend(ratio(*sums).astype(np.float32))
            total += sums
        overall.extend(ratio(*total).astype(np.float32) if len(matrices) > 1 else matrix[start:])
    return matrices | {ALL: overall}


def _sums(study: Study, conditions: Sequence[Condition], block: pd.Index, entities: pd.Index) -> np.ndarray:
    """The sums of the conditions' cosines between a block of entities and all, and their counts."""
    sums = np.zeros((2, len(block), len(entities)))
    for key in conditions:
        cells = study.cells(key)
        names = cells.inputs.entities.index[cells.inputs.real]
        some = names.isin(block)
        cosine = cosines(cells.z[:, cells.inputs.real], some)
        places = np.ix_(block.get_indexer(names[some]), entities.get_indexer(names))
        sums[1][places] += np.isfinite(cosine)
        sums[0][places] += np.nan_to_num(cosine, copy=False)
    return sums


def _most_similar(matrix: Matrix, entities: pd.Index, names: dict[str, str]) -> Iterator[Row]:
    later = [row[place + 1 :] for place, row in enumerate(matrix)]  # so that a pair counts once
    # The best pairs all lie in as many rows, those with the highest peaks.
    peaks = np.array([np.fmax.reduce(row, initial=-np.inf) for row in later])
    pairs = [(row, row + 1 + place) for row in _highest(peaks) for place in _highest(later[row])]
    pairs.sort(key=lambda pair: (-matrix[pair[0]][pair[1]], pair))
    for rank, (row, column) in enumerate(pairs[:PAIRS], start=1):
        first, second = sorted([entities[row], entities[column]])
        shared = _words(f"{first} {names[first]}") & _words(f"{second} {names[second]}")
        yield {
            "rank": rank,
            "first": first,
            "second": second,
            "similarity": matrix[row][column],
            "shared_word": bool(shared),
        }


def _highest(values: np.ndarray) -> np.ndarray:
    """The places of up to PAIRS values; of tied ones, the first."""
    places = np.argsort(-values, kind="stable")[:PAIRS]
    return places[np.isfinite(values[places])]


def _words(name: str) -> set[str]:
    return set(regex.findall(r"\w{2,}", name.casefold())) - _FILLER  # `re` would split at vowel marks
