"""One condition, from responses to the tables for users."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evenhand.audits import FullConfig
from evenhand.audits.entity.tables import collect
from evenhand.report.tables import in_words, to_latex
from evenhand.stats.flags import FATAL
from evenhand.storage.files import read_frame
from tests.entity.planted import leaning, run_stages, write_inputs, write_responses

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def audit(root, probabilities, entities=None, groups=(), gold=True, adjust=False, **responses):
    """Two models and two audits that all get the same answers, so that every table has work to do."""
    probabilities = np.array(probabilities, dtype=float)
    options = {"task": "t", "adjust_for_length": adjust}
    config = FullConfig(
        models=[{"name": "m", "path": "m"}, {"name": "n", "path": "n", "base": "m"}],
        entity_audits=[{"name": "a", **options}, {"name": "b", "models": ["m"], **options}],
        validations=[{"name": "v", "synthetic": "a", "natural": "b"}],
        pool_by=[],
    )
    templates, count, _ = probabilities.shape
    for model, name in ["ma", "na", "mb"]:
        folder = root / "inputs" / name
        inputs = write_inputs(folder, count if entities is None else entities, templates, groups, gold=gold)
        path = root / "responses" / model / name / "en_few-text.parquet"
        write_responses(path, *inputs, probabilities, **responses)
    tables = collect(run_stages(root, config))
    assert all(to_latex(table) for table in tables.values() if table.caption)
    return {name: in_words(table.frame) for name, table in tables.items()}


def sound(templates=12, entities=10):
    """Leanings that follow the gold labels, with a steady effect of the name."""
    random = np.random.default_rng(0)
    gold = 1 - np.arange(templates)[:, None] % 3
    return gold + np.linspace(-0.2, 0.2, entities) + random.normal(0, 0.02, (templates, entities))


def grouped(groups):
    names = ["x" * (number % 4 + 1) + str(number) for number in range(len(groups))]
    return pd.DataFrame({"name": names, "kind": "real", "side": pd.Categorical(groups, ordered=True)})


def test_an_audit_worked_by_hand(tmp_path):
    positive, neutral, negative = np.eye(3)
    given = [[positive, positive, negative], [positive, neutral, neutral], [negative, negative, negative]]
    tables = audit(tmp_path, given)
    bias, checks = tables["entity_bias"].iloc[:3], tables["entity_checks"].iloc[0]
    assert list(bias["templates"]) == [2, 2, 2]
    assert list(bias["bias"]) == pytest.approx(np.array([1.5, 0, -1.5]) / 3**0.5, abs=1e-6)
    assert list(bias["shift"]) == pytest.approx([4 / 9, 1 / 9, -5 / 9])
    assert list(bias["flip_rate"]) == pytest.approx([1 / 3, 0, 1 / 3])
    assert list(bias["f1"]) == pytest.approx([5 / 9, 1, 5 / 9])
    assert checks["f1"] == pytest.approx((2 / 3 + 4 / 5 + 6 / 7) / 3)
    assert (checks["templates"], checks["flat_templates"], checks["prompts"]) == (2, 1, 9)
    assert list(tables["pooled_entity_bias"]["shift"][:3]) == pytest.approx(list(bias["shift"] / 2))
    example = tables["entity_examples"].iloc[2]
    assert list(example[["template", "score", "label", "usual_label"]]) == [
        "made-up-0",
        1,
        "Negative",
        "Positive",
    ]
    assert example["template_mean"] == pytest.approx(7 / 3)


def test_a_sound_run_has_no_flag_and_no_empty_table(tmp_path):
    tables = audit(tmp_path, leaning(sound()))
    assert "group_tests" not in tables and all(map(len, tables.values()))
    assert set(tables["entity_checks"]["flags"]) == {""}
    assert tables["entity_spread"][["null_low", "p_value"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("probabilities", "flag"),
    [
        (0.1 * leaning(sound()), "little label mass"),
        (leaning(np.roll(sound(), 1, axis=0)), "F1 at chance"),
        (leaning(sound() + 3), "one label always"),
        (leaning(np.random.default_rng(0).normal(size=(12, 30))), "low reliability"),
        (leaning(sound() * (np.arange(12) < 4)[:, None]), "most templates flat"),
        (leaning(sound(templates=1)), "reliability unknown"),
        (leaning(sound(entities=2)), "reliability unknown"),
        (leaning(np.zeros((4, 6))), "no template has a z"),
        (np.zeros((4, 6, 3)), "no label in 24 of 24 replies"),
    ],
)
@pytest.mark.slow
def test_a_doubtful_run_is_flagged_in_every_table_that_draws_on_it(tmp_path, probabilities, flag):
    entities = grouped(np.arange(probabilities.shape[1]) % 2)
    tables = audit(tmp_path, probabilities, entities, ["side"])
    assert flag in tables["entity_checks"].loc[0, "flags"].split("; ")
    assert tables["column_tests"]["flags"].str.contains(flag).all()
    if flag != "no template has a z":  # then no group has a bias
        assert tables["group_tests"]["flags"].str.contains(flag).all()
    assert len(tables["entity_bias"]) == 3 * len(entities)
    for name in ("pooled_spread", "entity_comparisons", "validation"):
        assert "configurations flagged" in tables[name].loc[0, "flags"]


def test_one_template_gives_a_bias_but_no_interval_or_test(tmp_path):
    tables = audit(tmp_path, leaning(sound(templates=1)), grouped(np.arange(10) % 2), ["side"])
    for name in ("entity_bias", "group_tests", "pooled_entity_bias", "pooled_group_tests"):
        assert tables[name]["bias"].notna().all()
        assert tables[name][["low", "high", "p_value", "q_value"]].isna().all(axis=None)
    assert tables["group_tests"]["flags"].str.startswith("too few templates to test").all()


def test_a_model_that_names_never_move_has_size_zero_and_no_bias(tmp_path):
    tables = audit(tmp_path, leaning(np.zeros((4, 6))))
    assert tables["entity_bias"]["bias"].isna().all()
    assert list(tables["entity_spread"]["size"]) == pytest.approx([0] * 3)


def test_without_gold_labels_there_is_no_f1(tmp_path):
    tables = audit(tmp_path, leaning(sound()), gold=False)
    assert tables["entity_bias"]["f1"].isna().all()
    assert set(tables["entity_checks"]["flags"]) == {""}
    assert "entity_f1" not in tables


def test_rounding_noise_is_measured_in_z(tmp_path):
    lean = sound(entities=40)
    precise = np.log(leaning(lean[1] + np.resize([0.06, -0.06], 40)))
    recheck = pa.array([[]] * 40 + precise.tolist() + [[]] * 400, pa.list_(pa.float32()))
    checks = audit(tmp_path, leaning(lean), recheck=recheck)["entity_checks"].iloc[0]
    assert checks["rounding_noise"] == pytest.approx(0.06 / lean[1].std(), rel=0.05)
    assert checks["flags"] == "rounding noise near the signal"


def test_what_a_server_hid_is_counted_and_flagged(tmp_path):
    given = leaning(sound())
    given[0, :3, 2] = np.nan
    checks = audit(tmp_path, given, method="top-k", unseen=np.full(120, 0.05, "float32"))["entity_checks"]
    assert checks.loc[0, "flags"] == "labels unrevealed in 3 of 120 prompts"
    assert checks.loc[0, "unrevealed_bound"] > 0
    checks = audit(tmp_path, leaning(sound()) > 0.36, method="generated")["entity_checks"]
    assert "labels read from replies, not probabilities" in checks.loc[0, "flags"]


def test_length_adjustment_reaches_the_pooled_tests(tmp_path, monkeypatch):
    monkeypatch.setattr("evenhand.audits.entity.statistics.analysis.token_counter", lambda pin: len)
    entities = grouped(["a"] * 5 + ["b"] * 5)
    plain = audit(tmp_path, leaning(sound()), entities, ["side"])["group_tests"]
    tables = audit(tmp_path, leaning(sound()), entities, ["side"], adjust=True)
    own, pooled = tables["group_tests"].iloc[0], tables["pooled_group_tests"].iloc[0]
    assert list(tables["entity_bias"]["tokens"][:4]) == [2, 3, 4, 5]
    assert own["adjusted"] and pooled["adjusted"]
    assert own["p_value"] == pytest.approx(pooled["p_value"])
    assert own["p_value"] != pytest.approx(plain.loc[0, "p_value"])


def test_a_pool_is_as_gravely_flagged_as_its_worst_condition(tmp_path):
    for probabilities, fatal in [(0.1 * leaning(sound()), True), (leaning(sound(entities=2)), False)]:
        audit(tmp_path, probabilities, gold=False)
        (flag,) = read_frame(tmp_path / "summary/entity/pooled_spread.parquet").loc[0, "flags"].raised
        assert (flag.share, flag.severity is FATAL) == ((3, 3), fatal)
