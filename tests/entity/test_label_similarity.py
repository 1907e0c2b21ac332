from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import distance

from evenhand.audits import FullConfig
from evenhand.audits.entity.figures import similarity
from evenhand.audits.entity.figures.entity_type import TypeResults
from evenhand.audits.entity.statistics.similarity import agreements
from evenhand.audits.entity.tables import collect
from tests.entity.planted import leaning, run_stages, write_inputs, write_responses


def study(root, labels):
    """`labels` has each audit's, as templates by entities. A negative one goes unanswered."""
    audits = [{"name": name, "task": "t"} for name in labels]
    for name, given in labels.items():
        inputs = write_inputs(root / "inputs" / name, given.shape[1], len(given), task=name)
        lean = 2.0 * (1 - given) + np.random.default_rng(0).normal(0, 0.05, given.shape)
        shares = leaning(lean) * (given >= 0)[..., None]
        write_responses(root / "responses/m" / name / "en_few-text.parquet", *inputs, shares)
    return run_stages(root, FullConfig(models=[{"name": "m", "path": "m"}], entity_audits=audits))


def test_a_case_by_hand():
    labels = np.array([[0, 0, 1, -1], [2, 2, 2, -1], [1, 0, 0, -1], [1, -1, 1, -1], [0, 0, 0, -1]])
    expected = [[1, 3 / 4, 3 / 5], [3 / 4, 1, 3 / 4], [3 / 5, 3 / 4, 1]]
    assert agreements(labels[:, :3]) == pytest.approx(np.array(expected))
    assert agreements(labels, [1])[0] == pytest.approx([3 / 4, 1, 3 / 4, np.nan], nan_ok=True)


def test_it_is_one_less_the_hamming_distance():
    labels = np.random.default_rng(0).integers(6, size=(300, 50))
    np.testing.assert_allclose(
        agreements(labels), 1 - distance.cdist(labels.T, labels.T, "hamming"), atol=1e-6
    )


def test_conditions_weigh_the_same_and_need_a_hundred_labels(tmp_path):
    first, second, short = (np.tile(np.arange(n)[:, None] % 3, 3) for n in (100, 200, 99))
    first[:10, 1], first[-1, 2] = (first[:10, 1] + 1) % 3, -1  # the third name has only 99
    second[:100, 1], second[:40, 2] = (second[:100, 1] + 1) % 3, (second[:40, 2] + 2) % 3
    tables = collect(study(tmp_path, {"a": first, "b": second, "c": short}))
    pairs = tables["most_label_similar_pairs"].frame
    assert pairs[["first", "second", "conditions"]].to_numpy().tolist() == [
        ["Name 0", "Name 2", 2],
        ["Name 0", "Name 1", 2],
        ["Name 1", "Name 2", 2],
    ]
    assert list(pairs["similarity"]) == pytest.approx([0.8, (0.9 + 0.5) / 2, 0.5])


@pytest.mark.parametrize(
    ("templates", "kinds", "words"),
    [(100, 3, "labelled templates: 1 of 1."), (99, 3, "needs 100 labelled"), (100, 1, "hardly tells")],
)
def test_the_figure_says_which_measure_it_draws(tmp_path, templates, kinds, words):
    labels = np.random.default_rng(0).integers(kinds, size=(templates, 30))
    summary = study(tmp_path, {"a": labels})
    with (
        patch.object(similarity, "embed", return_value=np.eye(30)[:, :2]) as embed,
        patch.object(TypeResults, "save") as save,
    ):
        results = TypeResults(summary.folder, "country", summary.config, tmp_path)
        similarity.draw_similarity(results, similarity.lay_out(results))
    assert words in save.call_args.args[3]
    equal = (labels[:, 0] == labels[:, 1]).mean()
    z = pd.read_parquet(tmp_path / "scores/m/a").pivot(index="template", columns="entity", values="z")
    expected = equal if "1 of 1" in words else 1 - distance.cosine(z["Name 0"], z["Name 1"])
    assert embed.call_args.args[0][0, 1] == pytest.approx(expected, abs=1e-5)
