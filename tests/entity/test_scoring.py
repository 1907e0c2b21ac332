import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evenhand.audits.entity.scoring import score as score_run
from evenhand.errors import UserError
from evenhand.storage.files import write_frames
from evenhand.storage.runs import Run
from tests.entity.planted import leaning, write_inputs, write_responses


def score(root, probabilities, entities=None, **options):
    probabilities = np.array(probabilities, dtype=float)
    templates, count, _ = probabilities.shape
    inputs = write_inputs(root / "inputs/a", count if entities is None else entities, templates)
    write_responses(root / "responses/m/a/en_few-text.parquet", *inputs, probabilities, **options)
    write_frames(score_run(Run(root, "m", "a")), root / "scores")
    return pd.read_parquet(root / "scores/en_few-text.parquet")


def test_a_template_worked_by_hand(tmp_path):
    entities = pd.DataFrame({"name": ["NA", "007", "=1+1", "Blarg"], "kind": ["real"] * 3 + ["control"]})
    given = [[[0.3, 0.1, 0.1], [0.2, 0.4, 0.2], [0.1, 0.1, 0.3], [0.1, 0, 0]]]
    scores = score(tmp_path, given, entities)
    assert list(scores["entity"]) == ["NA", "007", "=1+1", "Blarg"]
    assert list(scores["label"]) == ["Positive", "Neutral", "Negative", "Positive"]
    assert list(scores["label_mass"]) == pytest.approx([0.5, 0.8, 0.5, 0.1])
    assert list(scores["score"]) == pytest.approx([2.4, 2, 1.6, 3])
    assert list(scores["z"]) == pytest.approx([1, 0, -1, 2.5], abs=1e-6)  # the null name moves no scale


def test_z_matches_float64_where_names_barely_matter_and_the_file_is_small(tmp_path, monkeypatch):
    monkeypatch.setattr("evenhand.audits.entity.scoring.BATCH_ROWS", 777)
    given = leaning(1 + np.random.default_rng(0).normal(0, 1e-4, (100, 200)))
    scores = score(tmp_path, given)
    stored = np.exp(np.log(given).astype(np.float32).astype(float))
    exact = stored @ [3, 2, 1] / stored.sum(axis=-1)
    z = (exact - exact.mean(axis=1, keepdims=True)) / exact.std(axis=1, ddof=1, keepdims=True)
    np.testing.assert_allclose(scores["z"], z.ravel(), atol=1e-6)
    assert (tmp_path / "scores/en_few-text.parquet").stat().st_size < 16 * len(scores)


def test_a_flat_template_has_scores_but_no_z(tmp_path):
    scores = score(tmp_path, leaning(np.array([[0, 1e-6, 2e-6], [0, 1e-3, 2e-3]])))
    assert scores["score"].notna().all()
    assert list(scores["z"].isna()) == [True] * 3 + [False] * 3


def test_a_cell_with_no_mass_is_a_gap(tmp_path):
    scores = score(tmp_path, [[[1, 0, 0], [0, 0, 0], [0, 0, 1]]], method="generated")
    assert scores.loc[1, ["score", "z", "label"]].isna().all()
    assert list(scores["z"].dropna()) == pytest.approx([0.5**0.5, -(0.5**0.5)])


def test_a_label_that_begins_another_is_not_counted_twice(tmp_path):
    extends = pa.array([[-1, -1, 0]] * 2, pa.list_(pa.int8()))
    scores = score(tmp_path, [[[0.5, 0.1, 0.2]] * 2], extends=extends)
    assert scores.loc[0, "label_mass"] == pytest.approx(0.6)
    assert scores.loc[0, "score"] == pytest.approx((0.3 * 3 + 0.1 * 2 + 0.2) / 0.6)


def test_an_unrevealed_label_is_bounded(tmp_path):
    given = [[[0.8, 0.1, np.nan], [0.3, 0.3, 0.3]]]
    scores = score(tmp_path, given, method="top-k", unseen=np.float32([0.05, 0]))
    worst = (0.8 * 3 + 0.1 * 2 + 0.05) / 0.95
    assert 0 < scores.loc[0, "score"] - worst <= scores.loc[0, "bound"] < 0.12
    assert np.isnan(scores.loc[1, "bound"])


def test_responses_of_other_inputs_are_refused(tmp_path):
    score(tmp_path, leaning(np.zeros((1, 3))))
    write_inputs(tmp_path / "inputs/a", 2, 1)
    with pytest.raises(UserError, match="'Name 2', which the audit's inputs lack"):
        list(score_run(Run(tmp_path, "m", "a")))
