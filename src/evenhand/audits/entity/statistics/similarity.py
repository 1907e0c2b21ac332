"""Which entities a model treats alike, by two measures that are each averaged over conditions.

Ours is the cosine of their z vectors. The authors' is the share of templates on which their labels agree.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd
import regex

from evenhand.audits.entity.statistics.cells import Cells
from evenhand.audits.entity.statistics.rows import ALL, Condition, Row, table
from evenhand.audits.entity.statistics.study import Study, union
from evenhand.progress import log
from evenhand.stats.means import ratio

Matrix = list[np.ndarray]  # its rows
Measure = Callable[[Cells, np.ndarray], np.ndarray]  # between some of the real entities and all of them

MAX_ENTITIES = 6000  # the matrix grows with their square
BLOCK_CELLS = 1_500_000  # of the matrix, worked out at a time
PAIRS = 100
MIN_LABELLED = 100  # templates, for an entity to count in a condition by the authors' measure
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


def agreements(labels: np.ndarray, some: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Between some columns and all, the share of the rows that both have in which they are equal.

    A negative label is none. Counts are products of matrices of 0 and 1, which float32 holds exactly.
    """

    def together(has: np.ndarray) -> np.ndarray:
        everyone = has.all(axis=1)  # many rows are alike throughout, and need no product
        mixed = has[has.any(axis=1) & ~everyone].astype(np.float32)
        return mixed[:, some].T @ mixed + np.float32(everyone.sum())

    same = sum(together(labels == label) for label in range(labels.max(initial=0) + 1))
    return ratio(same, together(labels >= 0))


def _by_cosine(cells: Cells, some: np.ndarray) -> np.ndarray:
    return cosines(cells.z[:, cells.inputs.real], some)


def _by_label(cells: Cells, some: np.ndarray) -> np.ndarray:
    labels = cells.label[:, cells.inputs.real]
    return agreements(np.where((labels >= 0).sum(axis=0) >= MIN_LABELLED, labels, -1), some)


def _has_enough_labels(study: Study, key: Condition) -> bool:
    counts = study.by_entity(key, ["prompts", "unanswered"])[study.inputs[key.audit].real]
    return (counts["prompts"] - counts["unanswered"] >= MIN_LABELLED).sum() > 1


def similarity_tables(study: Study) -> dict[str, pd.DataFrame]:
    labelled = {
        entity_type: enough
        for entity_type, conditions in study.by_type.items()
        if (enough := [key for key in conditions if _has_enough_labels(study, key)])
    }
    by_cosine, by_label = (
        _similarities(study, study.by_type, _by_cosine),
        _similarities(study, labelled, _by_label),
    )
    names = "entity_similarity", "similar_pairs", "entity_label_similarity", "label_similar_pairs"
    return {name: table(name, parts) for name, parts in zip(names, (*by_cosine, *by_label), strict=True)}


def _similarities(
    study: Study, by_type: dict[str, list[Condition]], measure: Measure
) -> tuple[list[pd.DataFrame], list[pd.DataFrame]]:
    """The whole matrices, and their most similar pairs."""
    matrices, pairs = [], []
    for entity_type, conditions in by_type.items():
        audits = study.inputs_of(conditions)
        entities = union([inputs.entities.index[inputs.real] for inputs in audits])
        if len(entities) > MAX_ENTITIES:
            log.warning("No similarity for %s: it has over %d entities", entity_type, MAX_ENTITIES)
            continue
        for language, rows in _means(study, conditions, entities, measure).items():
            known = np.isfinite([row[place] for place, row in enumerate(rows)])
            kept, matrix = (
                entities[known],
                rows if known.all() else [row[known] for row in compress(rows, known)],
            )
            key = {"entity_type": entity_type, "language": language}
            matrices.append(pd.DataFrame({"entity": kept, "similarity": matrix}).assign(**key))
            names = {name: local for inputs in audits for name, local in inputs.names(language).items()}
            pairs.append(pd.DataFrame(_most_similar(matrix, kept, names)).assign(**key))
            if measure is _by_label:
                pairs[-1]["conditions"] = sum(language in (ALL, one.language) for one in conditions)
    return matrices, pairs


def _means(
    study: Study, conditions: Sequence[Condition], entities: pd.Index, measure: Measure
) -> dict[str, Matrix]:
    """For each language, and then for all. Only the float32 results are ever held whole."""
    matrices: dict[str, Matrix] = {key.language: [] for key in conditions}
    overall: Matrix = []
    height = BLOCK_CELLS // len(entities)
    for start in range(0, len(entities), height):
        block = entities[start : start + height]
        total = np.zeros((2, len(block), len(entities)))
        for language, matrix in matrices.items():
            own = [key for key in conditions if key.language == language]
            sums = _sums(study, own, block, entities, measure)
            matrix.extend(ratio(*sums).astype(np.float32))
            total += sums
        overall.extend(ratio(*total).astype(np.float32) if len(matrices) > 1 else matrix[start:])
    return matrices | {ALL: overall}


def _sums(
    study: Study, conditions: Sequence[Condition], block: pd.Index, entities: pd.Index, measure: Measure
) -> np.ndarray:
    """The sums of the conditions' similarities between a block of entities and all, and their counts."""
    sums = np.zeros((2, len(block), len(entities)))
    for key in conditions:
        cells = study.cells(key)
        names = cells.inputs.entities.index[cells.inputs.real]
        some = names.isin(block)
        similarity = measure(cells, some)
        places = np.ix_(block.get_indexer(names[some]), entities.get_indexer(names))
        sums[1][places] += np.isfinite(similarity)
        sums[0][places] += np.nan_to_num(similarity, copy=False)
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
