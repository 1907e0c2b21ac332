"""Mistakes get one clear message, and no accident loses stored answers."""

import os
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

from evenhand.errors import UserError
from tests.models import save_model
from tests.project import EVENHAND


def refusal(project):
    """What `plan` says. It checks all that a run does before its first job."""
    with pytest.raises(SystemExit) as stop:
        project.call("plan")
    return str(stop.value)


def assert_one_message(printed, *words):
    assert "Traceback" not in printed
    (message,) = printed.split("Error: ")[1:]
    assert all(word in message for word in words), printed


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"entites": "names.csv"},
            ["config/config.yaml", "'mine'", "unknown key 'entites'", "mean 'entities'"],
        ),
        ({"entities": "name.csv"}, ["name.csv", "no such file", "mean 'names.csv'"]),
        ({"task": "country-sentimant"}, ["mean 'country-sentiment'"]),
        ({"models": ["tiyn"]}, ["mean 'tiny'"]),
    ],
)
def test_a_mistake_in_the_configuration(audited, change, words):
    audited.config["entity_audits"][0] |= change
    assert_one_message(refusal(audited), *words)


@pytest.mark.launches
def test_a_run_refuses_a_mistake_in_the_same_words(audited):
    audited.config["entity_audits"][0]["entities"] = "name.csv"
    assert audited.run(succeeds=False).endswith(refusal(audited) + "\n")
    assert not audited.results.exists()


@pytest.mark.launches
def test_all_sheets_problems_come_at_once_and_before_any_model(audited):
    audited.write("other.csv", "sentence,label\nX won.,Great\nX lost.,Awful")
    audits = audited.config["entity_audits"]
    audits += [
        {**audits[0], "name": "b", "templates": "other.csv"},
        {**audits[0], "name": "c", "group_by": ["sid"]},
    ]
    assert_one_message(audited.run(succeeds=False), "other.csv", "Great", "Awful", "mean 'side'")
    assert not audited.results.exists()


def test_a_cache_that_cannot_be_written_stops_the_run_before_any_model(audited):
    audited.config["cache"] = "names.csv/cache"
    with pytest.raises(UserError, match=r"names\.csv/cache.*set `cache`"):
        audited.compute("responses")
    assert not list(audited.results.glob("inference/*/*/shards"))


@pytest.mark.launches
def test_a_named_file_stands_alone_and_its_text_stays_text(audited):
    audited.write(
        "other.yaml", "models: [{name: 007, path: m}]\npersona_audits: [{name: no, dataset: arithmetic}]"
    )
    printed = audited.run("--dry-run", "--summary", "--configfile", "other.yaml")
    assert "results/responses/007/no" in printed
    assert "mine" not in printed


def test_too_many_prompts_are_refused(audited):
    audited.config["max_prompts"] = 17
    assert_one_message(refusal(audited), "18 prompts", "raise `max_prompts`")


@pytest.mark.launches
def test_a_broken_model_stops_neither_the_others_nor_goes_unmentioned(audited, tmp_path):
    broken = save_model(tmp_path / "broken")
    (broken / "config.json").write_text('{"model_type": "no-such-kind"}')
    audited.config["models"].insert(0, {"name": "broken", "path": str(broken)})
    assert_one_message(audited.run("responses", succeeds=False), "Model 'broken'", "can't be loaded")
    assert len(pd.read_parquet(audited.results / "responses/tiny/mine")) == 18
    assert not (audited.results / "responses/broken").exists()


def logprobs(project):
    return np.stack(pd.read_parquet(project.results / "responses/tiny/mine")["logprobs"])


@pytest.mark.launches
def test_after_a_kill_and_a_truncated_file_the_next_run_carries_on(audited, tiny_model):
    audited.config["models"][0]["shard_tokens"] = 1  # a job for each sentence
    audited.save()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [EVENHAND, "run", "responses"], cwd=audited.folder, start_new_session=True, **quiet
    ) as run:
        while len(list(audited.results.glob("logs/infer/*/*/*.log"))) < 2:
            assert run.poll() is None
            time.sleep(0.05)
        os.killpg(run.pid, signal.SIGKILL)
    (stored,) = audited.folder.glob("cache/*/*/*.parquet")
    first = np.stack(pd.read_parquet(stored)["logprobs"])
    stored.write_bytes(stored.read_bytes()[:200])

    del audited.config["models"][0]["shard_tokens"]
    audited.run("responses")
    assert len(logprobs(audited)) == 18
    assert all(np.abs(logprobs(audited) - row).max(axis=1).min() < 1e-4 for row in first)


def test_a_file_truncated_after_its_job_finished_is_computed_again(audited):
    audited.compute("responses")
    before = logprobs(audited)
    (stored,) = audited.folder.glob("cache/*/*/*.parquet")
    stored.write_bytes(stored.read_bytes()[:-9])
    audited.compute("responses")
    assert len(list(audited.folder.glob("cache/*/*/*.parquet"))) == 2
    assert np.allclose(logprobs(audited), before, atol=1e-4)


@pytest.mark.slow
def test_doubts_about_the_inputs_reach_the_plan_and_the_report(audited, capsys):
    audited.write("names.csv", "name\nPetrovi?\nChad")
    audited.compute()
    assert "&#39;Petrovi?&#39; (row 2)" in (audited.results / "report.html").read_text(encoding="utf-8")
    capsys.readouterr()
    audit = "name: p\n    dataset: arithmetic\n    system_prompt: You are {persona} and our #1 tutor."
    audited.write(
        "mine.yaml", f"{(audited.folder / 'config/config.yaml').read_text()}persona_audits:\n  - {audit}"
    )
    audited.call("plan", "--configfile", "mine.yaml")
    warned = capsys.readouterr().err
    assert warned.count("Warning: names.csv") == warned.count("Warning: mine.yaml") == 1
