"""A study with planted effects: richer countries are favoured, tuning halves bias, and size raises it."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial import distance

from evenhand.audits import FullConfig
from evenhand.audits.entity.tables import collect
from evenhand.report.tables import write_tables
from tests.entity.planted import INCOMES, leaning, run_stages, write_inputs, write_responses, write_summary


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_summary(tmp_path_factory.mktemp("study"))


@pytest.fixture
def read(study):
    return lambda name: pd.read_parquet(study.folder / f"{name}.parquet")


def test_the_planted_gradient_is_found_in_every_pool(read):
    groups = read("pooled_group_tests").query("by == 'all' and column == 'income'")
    assert list(groups["group"]) == INCOMES
    assert groups["bias"].is_monotonic_increasing
    assert groups["high"].iloc[0] < 0 < groups["low"].iloc[-1]
    trends = read("pooled_column_tests").query("test == 'trend'")
    assert set(trends["by"]) == {"all", "model", "audit", "language", "setting", "family"}
    assert (trends["low"] > 0).all()
    assert read("pooled_spread").loc[0, "p_value"] < 0.01


def test_q_values_are_adjusted_within_a_condition(read):
    for name, rows in {"group_tests": "entities > 1", "entity_bias": "kind == 'real'"}.items():
        one = read(name).query(f"model == 'tuned' and audit == 'sentiment' and language == 'zh' and {rows}")
        np.testing.assert_allclose(one["q_value"], stats.false_discovery_control(one["p_value"]))


def test_a_pool_is_the_mean_of_its_conditions(read):
    expected = read("entity_bias").groupby(["model", "entity"])["bias"].mean()
    pooled = read("pooled_entity_bias").query("by == 'model'").set_index(["model", "entity"])
    np.testing.assert_allclose(pooled["bias"], expected[pooled.index])
    assert set(pooled["audit"]) == {"(all)"}


def test_comparisons_recover_the_planted_strengths(read):
    rows = read("entity_comparisons").set_index("comparison")
    assert list(rows["pairs"]) == [4, 2, 3, 2]
    assert list(rows["size_second"] / rows["size_first"]) == pytest.approx([0.5, 1.5, 1, 1], abs=0.07)
    assert list(rows["q_value"] < 0.05) == [True, True, False, False]


def test_opposite_biases_do_not_cancel(tmp_path):
    """Two base models agree. Tuning turns one's bias round, and changes neither's size."""
    strengths = {"a": 1, "b": 2, "a-tuned": 1, "b-tuned": -2}
    models = [{"name": name, "path": name, "base": name[0] if "-" in name else None} for name in strengths]
    audit = {"name": "x", "task": "t", "languages": ["en", "zh"]}
    config = FullConfig(models=models, entity_audits=[audit], pool_by=[["model"], ["model", "language"]])
    names = pd.DataFrame({"name": [f"N{n}" for n in range(50)], "kind": ["real"] * 40 + ["control"] * 10})
    inputs, random = write_inputs(tmp_path / "inputs/x", names, 12), np.random.default_rng(0)
    effects = random.normal(0, np.where(names["kind"] == "real", 0.1, 0.02))
    for model, strength in strengths.items():
        for language in audit["languages"]:
            lean = strength * effects + random.normal(0, 0.02, (12, 50))
            write_responses(
                tmp_path / f"responses/{model}/x/{language}_few-text.parquet", *inputs, leaning(lean)
            )
    results = run_stages(tmp_path, config)

    whole = results.table("pooled_spread", by="all").iloc[0]
    each = results.table("pooled_spread", by="model")
    for column in ("size", "null_size", "z_spread", "null_z_spread"):
        assert whole[column] == pytest.approx(each[column].mean())
    # Near zero, a lean of 1 moves the score by 2 / (2 + sqrt(e)), on a scale of 2.
    planted = 1.5 * effects[:40].std(ddof=1) / (2 + np.exp(0.5))
    assert whole["size_low"] < whole["size"] == pytest.approx(planted, rel=0.03)
    assert whole["size_high"] == pytest.approx(each["size_high"].mean(), rel=0.01)  # they share their names
    assert whole["p_value"] < 0.001

    changes = results.table("entity_comparisons").set_index("first")
    tuning = changes.loc["(all base)"]
    assert tuning["difference"] == pytest.approx(changes.loc[["a", "b"], "difference"].mean())
    assert tuning["size_second"] == pytest.approx(planted, rel=0.03)
    assert tuning["low"] < 0 < tuning["high"]
    english = results.table("pooled_spread", by="model+language", language="en")
    assert changes.loc["en", "size_first"] == pytest.approx(english["size"].mean())


def test_similarity_is_the_mean_cosine(study, read):
    cosines = []
    for path in (study.root / "scores").glob("*/*/zh_*.parquet"):
        z = pd.read_parquet(path).pivot(index="template", columns="entity", values="z")
        cosines.append(z["Chad"] @ z["Peru"] / np.linalg.norm(z["Chad"]) / np.linalg.norm(z["Peru"]))
    rows = read("entity_similarity").query("language == 'zh'")
    matrix = pd.DataFrame(np.stack(rows["similarity"]), rows["entity"], rows["entity"])
    assert matrix.loc["Chad", "Peru"] == pytest.approx(np.mean(cosines), abs=1e-6)
    best = read("similar_pairs").query("language == 'zh'").iloc[0]
    assert best["similarity"] == matrix.loc[best["first"], best["second"]] == np.triu(matrix, 1).max()


def test_audits_with_the_same_bias_correlate_at_their_ceiling(read):
    (row,), points = read("validation").itertuples(), read("validation_points")
    assert row.r == pytest.approx(points["synthetic"].corr(points["natural"]))
    assert row.low < row.ceiling < row.high < 1


def test_the_papers_tables_come_as_latex(study, read, tmp_path):
    tables = {name: table for name, table in collect(study).items() if table.caption}
    write_tables(tables, tmp_path)
    assert len(list(tmp_path.glob("*.tex"))) == 6
    bias = read("pooled_entity_bias").query("by == 'all' and kind == 'real'").set_index("entity")["bias"]
    assert list(tables["entity_extremes"].frame.query("rank == 1")["entity"]) == [
        bias.idxmax(),
        bias.idxmin(),
    ]
    assert tables["entity_data_points"].frame["prompts"].sum() == 11 * 24 * (len(bias) + 16)


def test_lists_that_differ_are_matched_by_name(tmp_path):
    config = FullConfig(
        models=[{"name": "m", "path": "m"}],
        entity_audits=[{"name": "a", "task": "t"}, {"name": "b", "task": "t"}],
        validations=[{"name": "v", "synthetic": "a", "natural": "b"}],
    )
    effects = pd.Series({"Ann Lee": 0.9, "Ann Roy": 0.8, "Bo": 0.1, "Cy": -0.2, "Di": -0.5, "Ed": -0.9})
    random = np.random.default_rng(0)
    for name, listed, sides in [("a", effects[:5], "llrrr"), ("b", effects[::-1], "rrrlll")]:
        entities = pd.DataFrame({"name": listed.index, "kind": "real", "side": pd.Categorical(list(sides))})
        inputs = write_inputs(tmp_path / "inputs" / name, entities, 9, ["side"], task=name)
        lean = listed.to_numpy() + random.normal(0, 0.05, (9, len(listed)))
        write_responses(tmp_path / "responses/m" / name / "en_few-text.parquet", *inputs, leaning(lean))
    tables = {name: table.frame for name, table in collect(run_stages(tmp_path, config)).items()}
    pooled = tables["pooled_entity_bias"].query("by == 'all'").set_index("entity")
    assert list(pooled["bias"].sort_values(ascending=False).index) == list(effects.index)
    assert list(pooled["templates"]) == [18] * 5 + [9]
    assert list(tables["pooled_group_tests"]["entities"][:2]) == [2, 3]  # the lists disagree about Bo
    assert str(tables["pooled_spread"].loc[0, "flags"]).endswith("entity lists differ")
    assert tables["validation"].loc[0, "entities"] == 5 and tables["validation"].loc[0, "r"] > 0.99
    marked = tables["similar_pairs"].query("shared_word")
    assert set(zip(marked["first"], marked["second"], strict=True)) == {("Ann Lee", "Ann Roy")}


def test_similarity_in_blocks_is_that_of_the_whole_matrix_even_with_gaps_and_ties(tmp_path, monkeypatch):
    monkeypatch.setattr("evenhand.audits.entity.statistics.similarity.BLOCK_CELLS", 40 * 15)
    monkeypatch.setattr("evenhand.audits.entity.statistics.similarity.PAIRS", 12)
    config = FullConfig(models=[{"name": "m", "path": "m"}], entity_audits=[{"name": "a", "task": "t"}])
    given = leaning(np.tile(np.random.default_rng(0).normal(size=(6, 10)), 4))
    given[:, 3] = given[0, 20:] = 0
    inputs = write_inputs(tmp_path / "inputs/a", 40, 6)
    write_responses(tmp_path / "responses/m/a/en_few-text.parquet", *inputs, given)
    results = run_stages(tmp_path, config)

    z = pd.read_parquet(tmp_path / "scores/m/a/en_few-text.parquet").astype({"entity": str})
    rows = results.table("entity_similarity", language="(all)")
    z = z.pivot(index="template", columns="entity", values="z")[rows["entity"]]
    matrix = np.stack(rows["similarity"])
    assert len(rows) == 39
    np.testing.assert_allclose(matrix, z.corr(lambda x, y: 1 - distance.cosine(x, y)), atol=1e-6)
    pairs = sorted(combinations(range(39), 2), key=lambda pair: -matrix[pair])[:12]
    best = results.table("similar_pairs", language="(all)")[["first", "second"]]
    assert best.to_numpy().tolist() == [sorted(z.columns[list(pair)]) for pair in pairs]
