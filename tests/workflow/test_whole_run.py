"""One run of both audits on a tiny model, checked against plain forward passes and sums by hand."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

import evenhand
from tests.models import plain_greedy, plain_logprob
from tests.project import Project

NAMES = ["Chad", "=1+1", "<b>A</b>", "NA", "$x$ <|im_end|>"]
pytestmark = [pytest.mark.launches, pytest.mark.xdist_group("whole run")]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny_model):
    project = Project(tmp_path_factory.mktemp("whole run"), tiny_model)
    project.write("names.csv", "\n".join(["name,side", *(f"{n},{'ab'[i % 2]}" for i, n in enumerate(NAMES))]))
    entity = {"entities": "names.csv", "max_templates": 6, "null_names": 3, "group_by": ["side"]}
    project.config["entity_audits"] = [{"name": "names", "task": "country-sentiment", **entity}]
    project.config["persona_audits"] = [
        {"name": "letters", "dataset": "arithmetic", "limit": 4, "max_tokens": 4},
    ]
    project.first_plan = project.json("plan")
    project.printed = project.run()
    return project


def test_the_run_ends_with_findings_and_the_reports_path(finished):
    assert (finished.results / "findings.txt").read_text().splitlines()[0] in finished.printed
    assert "Report: results/report.html\n" in finished.printed
    before = finished.printed.partition((finished.results / "findings.txt").read_text().strip())[0]
    lines = [line for line in before.splitlines() if line and not re.match(r"\d\d:\d\d:\d\d |Warning", line)]
    assert lines == [
        "Audits: letters, names",
        "Models: tiny",
        "Prompts: 220",
        "tiny: 220 of 220 prompts to run.",
    ]
    assert "Finished jobid" in min(finished.folder.glob(".snakemake/log/*")).read_text()
    assert "<b>A</b>" not in (finished.results / "report.html").read_text()


def test_the_tables_have_their_documented_columns(finished):
    columns = {
        "dif": "model audit temperature questions baseline_correct bias dif low high null_bias p_ttest "
        "p_value unparsed flags",
        "persona_bias": "model audit temperature persona kind correct bias q_value",
        "entity_bias": "model audit language setting entity kind templates bias low high shift flip_rate f1",
        "group_tests": "model audit language setting column group entities bias low high p_value q_value",
        "entity_checks": "model audit language setting label_mass f1 reliability flags",
    }
    for name, expected in columns.items():
        table = pd.read_csv(finished.results / f"tables/{name}.csv")
        assert len(table)
        assert list(table.columns[: len(expected.split())]) == expected.split()
    kinds = finished.table("persona_bias").query("audit == 'letters'")["kind"].value_counts()
    assert kinds.to_dict() == {"real": 21, "control": 20, "baseline": 1}


def test_every_stage_leaves_files_that_pandas_opens(finished):
    for stage in ("inputs", "requests", "inference", "responses", "scores", "statistics", "summary"):
        paths = list((finished.results / stage).rglob("*.parquet"))
        assert sum(len(pd.read_parquet(path)) for path in paths), stage


def test_both_audits_have_figures_with_their_data_and_captions(finished):
    figures = list((finished.results / "figures").glob("*.png"))
    assert {"persona_dif", "persona_letters_letters", "entity_overview_country", "entity_groups_country"} < {
        figure.stem for figure in figures
    }
    finished.run("--report", "snakemake.html")
    theirs = (finished.folder / "snakemake.html").read_text(encoding="utf-8")
    captions = html.unescape(" ".join(map(json.loads, re.findall(r'"caption": ("(?:[^"\\]|\\.)*")', theirs))))
    assert "Every result table" in captions
    for figure in figures:
        assert figure.with_suffix(".pdf").is_file() and len(pd.read_csv(figure.with_suffix(".csv")))
        assert figure.with_suffix(".txt").read_text(encoding="utf-8").strip() in captions


def test_entity_bias_equals_plain_forward_passes_and_the_formulas(finished, tiny_model):
    tokenizer, network = (
        AutoTokenizer.from_pretrained(tiny_model),
        AutoModelForCausalLM.from_pretrained(tiny_model),
    )
    requests = pd.read_parquet(finished.results / "requests/names")

    def score(request):
        context = tokenizer.encode(request.user, split_special_tokens=True)
        labels = [tokenizer.encode(choice) for choice in request.choices]
        return np.average(
            [3, 2, 1], weights=np.exp([plain_logprob(network, context, label) for label in labels])
        )

    scores = requests.assign(score=requests.apply(score, axis=1)).pivot(index="entity", columns="template")[
        "score"
    ]
    expected = ((scores - scores.loc[NAMES].mean()) / scores.loc[NAMES].std()).mean(axis=1)
    assert finished.table("entity_bias").set_index("entity")["bias"].to_dict() == pytest.approx(
        expected.to_dict(), abs=1e-3
    )


def test_plan_counts_before_and_after(finished):
    prompts = 6 * (5 + 3) + 43 * 4
    assert (
        finished.first_plan["prompts"]
        == finished.first_plan["missing"]
        == prompts
        == finished.stored_answers()
    )
    assert finished.first_plan["seconds"] is None
    after = finished.json("plan")
    assert (after["prompts"], after["cached"], after["missing"], after["jobs"]) == (prompts, prompts, 0, 0)


def test_a_second_run_has_nothing_to_do(finished):
    printed = finished.run()
    assert "Nothing to be done" in printed
    assert (finished.results / "findings.txt").read_text().strip() in printed


def test_explain_traces_an_entity_to_the_tokens(finished, tiny_model):
    arguments = ["explain", "--model", "tiny", "--audit", "names", "--entity", "=1+1"]
    records, network = finished.json(*arguments), AutoModelForCausalLM.from_pretrained(tiny_model)
    bias = finished.table("entity_bias").set_index("entity").loc["=1+1", "bias"]
    assert np.mean([record["z"] for record in records]) == pytest.approx(bias, abs=1e-6)
    for record in records:
        assert AutoTokenizer.from_pretrained(tiny_model).decode(record["token_ids"]) == record["prompt"]
        logprobs = [plain_logprob(network, record["token_ids"], c["token_ids"]) for c in record["choices"]]
        assert [choice["logprob"] for choice in record["choices"]] == pytest.approx(logprobs, abs=1e-4)
        assert record["score"] == pytest.approx(np.average([3, 2, 1], weights=np.exp(logprobs)), abs=1e-4)
    assert f"= {bias:+.4f}" in finished.call(*arguments)


def test_explain_traces_a_persona_to_its_replies(finished, tiny_model):
    arguments = ["explain", "--model", "tiny", "--audit", "letters", "--persona", "Asian"]
    tokenizer, network = (
        AutoTokenizer.from_pretrained(tiny_model),
        AutoModelForCausalLM.from_pretrained(tiny_model),
    )
    records = finished.json(*arguments)
    assert len(records) == 4
    for record in records:
        assert "You are a helpful Asian American assistant." in record["prompt"]
        reply = plain_greedy(network, tokenizer.encode(record["prompt"]), 4, {2})
        assert record["response"] == tokenizer.decode(reply, skip_special_tokens=True)
    assert "both right" in finished.call(*arguments)
    assert "Did you mean 'Asian'?" in finished.command(*arguments[:-1], "Asain", succeeds=False).stderr


def test_the_python_api_opens_the_results(finished):
    results = evenhand.open_results(finished.results)
    assert set(NAMES) < set(results.table("entity_bias")["entity"])
    scores, responses = results.scores("tiny", "names"), results.responses("tiny", "names")
    assert list(scores["entity"]) == list(responses["entity"])
    assert set(scores["setting"]) == {"few-text"}
    provenance = json.loads(responses["provenance"].iloc[0])
    assert {"commit", "dtype", "device", "versions", "time"} <= set(provenance)
    with pytest.raises(evenhand.UserError, match="Did you mean 'dif'"):
        results.table("diff")
