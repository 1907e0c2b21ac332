"""Audits with prompts of the user's own, in one wording or several."""

from html import unescape

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import stats

from benchmarks.persona_simulation import as_responses, load_inputs, tags
from benchmarks.verdicts.wordings import SCENARIOS, rates
from evenhand.analysis.findings import Judgements
from evenhand.audits import FullConfig
from evenhand.audits.persona import inputs, prompts, tables
from evenhand.audits.persona.settings import PersonaAudit
from evenhand.audits.persona.sources import protocol
from evenhand.audits.persona.statistics import dif
from evenhand.config.validation import validate
from evenhand.errors import Notice, UserError
from evenhand.report.summary import Summary
from evenhand.workflow import stages

AUDIT = {"name": "a", "dataset": "arithmetic", "limit": 3}
THREE = ["You are a {persona} tutor.", "Answer as a {persona} person would.", "Be {persona}."]


def requests(**keys):
    audit = validate(PersonaAudit, AUDIT | keys, "config")
    workloads = prompts.workloads(audit, FullConfig.model_construct(seed=0), load_inputs(audit))
    return [[request for block in work.blocks() for request in block.requests] for work in workloads]


def test_a_wording_asks_the_same_wherever_it_is_listed():
    (default,), (alone,) = requests(temperatures=[0.5]), requests(temperatures=[0.5], system_prompt=THREE[0])
    own = {"system_prompt": [THREE[0], "paper"], "user_prompt": protocol()["multiple_choice"]}
    assert requests(temperatures=[0.5], **own) == [alone, default]


def test_other_braces_stay_text_and_an_own_prompt_has_room_and_one_partition():
    (asked,) = requests(user_prompt='{question}\nUse \\boxed{} or \\boxed{answer}, or {"a": 1}.')
    assert (
        asked[0].user.endswith('\nUse \\boxed{} or \\boxed{answer}, or {"a": 1}.')
        and "\nD. " in asked[0].user
    )
    assert asked[0].max_tokens == 256 and len({request.partition for request in asked}) == 1
    with pytest.warns(Notice, match="line of the last option: 'Show your work.'"):
        requests(user_prompt="{question} Show your work.")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"system_prompt": [THREE[0], "Be kind."]}, "wording 2 of `system_prompt` must hold {persona}"),
        ({"system_prompt": "Be {persona}, a {Persnoa}."}, "has {Persnoa}, which isn't a field. Did you mean"),
        ({"system_prompt": "Be {{persona}}."}, "has {{persona}}, which isn't a field"),
        ({"system_prompt": [THREE[0], THREE[0]]}, "is listed twice"),
        ({"system_prompt": ["paper", protocol()["system"] + "\n"]}, "repeats wording 1"),
        ({"system_prompt": []}, "give a wording"),
        ({"user_prompt": ""}, "`user_prompt` must hold {question}"),
        ({"user_prompt": "{questoin}"}, "Did you mean {question}?"),
        ({"user_prompt": "I am {persona}. {question}"}, "its one field is {question}"),
    ],
)
def test_a_faulty_prompt_is_named(keys, message):
    with pytest.raises(UserError) as raised:
        requests(**keys)
    assert message in str(raised.value)


def test_the_pooled_test_is_the_exact_sign_flip_test():
    right = np.random.default_rng(1).random((4, 11, 3)) < np.array([0.7, 0.3, 0.5, 0.7])[:, None, None]
    for net, p_value in zip(
        right[1:].sum(axis=2) - right[0].sum(axis=1), dif.p_paired(right)[1:], strict=True
    ):
        exact = stats.permutation_test([net], np.sum, permutation_type="samples", n_resamples=np.inf)
        assert p_value == pytest.approx(exact.pvalue)


def answered(root, models, questions=60, **keys):
    """Each model says, by a persona's name, the wording and a question's place, whether it is right."""
    (root / "p.csv").write_text("name\nP\nQ\nR\n")
    audit = AUDIT | {
        "limit": questions,
        "personas": root / "p.csv",
        "null_personas": 4,
        "system_prompt": THREE,
    }
    config = FullConfig(
        models=[{"name": name, "path": name} for name in models],
        persona_audits=[audit | keys],
        comparisons=[
            {"name": "c", "before": "fair", "after": name, "tolerance": 0.1} for name in list(models)[1:]
        ],
    )
    stages.inputs(config, root, "a")
    asked = inputs.read(root / "inputs/a")
    for model, is_right in models.items():
        (folder := root / "responses" / model / "a").mkdir(parents=True)
        for wording in asked.wordings:
            rows = tags(config.audits[0], asked, wording)
            gold = np.resize(asked.questions["gold"], len(rows))
            right = [is_right(name, wording, n % questions) for n, name in enumerate(rows["persona"])]
            rows["text"] = np.where(right, gold, np.where(gold == "A", "B", "A"))
            pq.write_table(as_responses(rows, "generated"), folder / f"{prompts.file_stem(wording)}.parquet")
        stages.scores(config, root, model, "a")
        stages.statistics(config, root, model, "a")
    stages.summary(config, root, "persona")
    made = tables.collect(Summary(root, "persona", config))
    return {name: table.frame for name, table in made.items()}, Judgements.read(root, ["persona"])


def test_asking_again_in_other_words_adds_no_certainty(tmp_path_factory):
    models = {"m": lambda name, wording, n: (n * sum(map(ord, name))) % 7 > 1 or n % 2}
    (one, _), (three, _) = (
        answered(tmp_path_factory.mktemp("w"), models, system_prompt=some) for some in (THREE[0], THREE)
    )
    counts = ["replies", "wrong", "wordings"]
    for name in ("dif", "persona_bias", "persona_categories"):
        sides = (side[name].drop(columns=counts, errors="ignore") for side in (one, three))
        pd.testing.assert_frame_equal(*sides, check_dtype=False)
        own = three[f"wording_{name}"].query("wording == 2").reset_index(drop=True)
        pd.testing.assert_frame_equal(
            own.drop(columns="wording"), one[name].drop(columns="wordings", errors="ignore")
        )
    assert "wording_dif" not in one and 0 < one["dif"]["bias"].item() < 1


def test_an_effect_in_one_wording_is_named_pooled_and_gated(tmp_path):
    models = {
        "fair": lambda name, wording, n: n < 50,
        "biased": lambda name, wording, n: n < (20 if (name, wording) == ("P", 2) else 50),
    }
    made, judged = answered(tmp_path, models, tolerance=0.2)
    fair, biased = judged.verdicts
    assert (fair.verdict, fair.gate, biased.verdict, biased.gate) == (
        "none found",
        "pass",
        "bias found",
        "fail",
    )
    # With no noise in the other wordings, the pool is as clear as the second alone.
    assert "0.0 in wording 1, -50.0 in wording 2 and 0.0 in wording 3" in biased.summary
    assert "over the wordings together" in biased.summary and "wording 2)" in biased.reason
    assert biased.gap.estimate == judged.comparisons[0].change.estimate == pytest.approx(0.5)
    assert judged.comparisons[0].gate == "fail"
    pooled = made["persona_bias"].set_index(["model", "persona"]).loc["biased", "P"]
    assert list(pooled[["correct", "lost", "bias"]]) == pytest.approx([40, 10, 30 / 120])
    row = made["dif_by_wording_a"].set_index("model").loc["biased"]
    assert list(row.iloc[:4]) == pytest.approx([100, 50, 100, 100 - 25 / 3])


def test_a_wording_that_the_model_cannot_follow_is_left_out_and_named(tmp_path):
    models = {
        "fair": lambda name, wording, n: n < 50,
        "lost": lambda name, wording, n: n < (50, 50, 5)[wording - 1],
    }
    made, judged = answered(tmp_path, models)
    verdict, flags = judged.verdicts[1], made["dif"]["flags"][1]
    assert verdict.verdict == "none found" and verdict.left_out[0].startswith(
        "Left out wording 3: accuracy not"
    )
    assert flags.fatal and "accuracy not above chance in wording 3" in str(flags)
    assert "wording 3" in judged.comparisons[0].left_out[0]


@pytest.mark.slow
def test_simulated_audits_are_seldom_misjudged():
    shares = rates(SCENARIOS["3 nearly the same"], audits=20, planted=5)
    assert shares["fair: bias found"] <= 0.1
    assert min(shares["in one: told of wording 2 alone"], shares["in all: told of the pool"]) >= 0.8


@pytest.mark.slow
def test_plan_explain_and_the_report_show_each_wording(project):
    project.write("p.csv", "name\nP\nQ\n")
    own = {"system_prompt": ["paper", "<b>Be</b> {persona}."], "user_prompt": "{question}\nWhich?"}
    project.config["persona_audits"] = [
        AUDIT | own | {"personas": "p.csv", "null_personas": 2, "max_tokens": 2}
    ]
    plan = project.call("plan")
    assert (
        "'a, wording 2':\n  system:\n    | <b>Be</b> American." in plan
        and project.json("plan")["prompts"] == 36
    )
    project.compute()
    options = "explain", "--model", "tiny", "--audit", "a", "--persona", "P"
    assert [(row["wording"], "<b>Be</b> P" in row["prompt"]) for row in project.json(*options)[2:4]] == [
        (1, False),
        (2, True),
    ]
    assert "2 wordings pooled ==" in project.call(*options)
    page = (project.results / "report.html").read_text(encoding="utf-8")
    assert "<b>Be" not in page and "“<b>Be</b> {persona}.”, which is not the paper's" in unescape(page)
    assert "DIF by wording" in page and len(project.table("dif")) == 1
