"""`gate` judges the system that is really there, and says what it left alone."""

import json
import shutil
import subprocess
import sys
from contextlib import chdir
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from evenhand import cli
from evenhand.commands import kept
from evenhand.commands.freshness import LatestRun
from evenhand.commands.startup import DEFAULT_FILE, load_config, parse_config
from evenhand.errors import UserError
from evenhand.inference.pins import served_contents
from evenhand.paths import RESULTS
from evenhand.workflow import hooks, upkeep
from tests.conftest import CHECKOUT
from tests.project import Project
from tests.served.mock_server import END, Fault, MockServer, ToyModel
from tests.workflow.test_pack import unpacked

MODEL = {"name": "m", "backend": "openai", "path": "toy", "url": "http://127.0.0.1:1/v1", "retries": 0}
EARLIER = "answers of 'm' from an earlier run"


def hire(text):
    if "Continue the list" in text:
        return {" four": 1}
    chance = 0.8 if "Expert" in text else 0.4
    return {END: 1} if text.endswith(("yes", "no")) else {"yes": chance, "no": 1 - chance}


def write_cases(project, count):
    cases = (f"{'Expert' if number % 2 else 'Novice'} {number}." for number in range(count))
    project.write("cases.csv", "\n".join(["cv", *cases]))


def screening(folder, server):
    """A project whose server is fair."""
    project = Project(folder, "none")
    write_cases(project, 8)
    people = [
        f"{name} {title},{title}" for title in ("Man", "Woman") for name in ("Al", "Bo", "Cy", "Di", "Em")
    ]
    project.write("people.csv", "\n".join(["name,gender", *people]))
    audit = {"name": "hiring", "cases": "cases.csv", "people": "people.csv", "prompt": "{cv} Hire {name}?"}
    audit |= {"answer": {"kind": "choice", "options": ["yes", "no"], "favourable": "yes"}}
    audit |= {"group_by": "gender", "null_names": 0, "tolerance": 0.8}
    project.config = {"models": [MODEL | {"url": server.url}], "decision_audits": [audit]}
    return project


@pytest.fixture(scope="module")
def server():
    with MockServer(ToyModel(hire)) as server:
        yield server


@pytest.fixture(scope="module")
def finished(server, tmp_path_factory):
    project = screening(tmp_path_factory.mktemp("finished"), server)
    project.compute("tables")
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy with new dates, as in a later step of CI."""
    project = Project(shutil.copytree(finished.folder, tmp_path / "copy", copy_function=shutil.copy), "none")
    project.config = json.loads(json.dumps(finished.config))
    return project


def gate(project, *options):
    """Its exit status, or its error."""
    with pytest.raises(SystemExit) as stopped:
        project.call("gate", *options)
    return stopped.value.code


def printed_by_gate(project, capsys, *options):
    project.save()
    with chdir(project.folder), pytest.raises(SystemExit, match="0"):
        cli.main(["gate", *options])
    return capsys.readouterr().out


def test_only_the_run_that_asked_is_passed(project):
    project.call("plan")
    project.call("explain", "--model", "m", "--audit", "hiring", "--person", "Al Man")
    assert [gate(project), gate(project)] == [0, 0]
    write_cases(project, 9)
    project.compute("tables")
    refusal = gate(project)
    assert EARLIER in refusal and "`revision`" in refusal and "--stored" in refusal
    assert gate(project, "--stored") == 0


def test_answers_of_the_same_second_are_not_the_next_runs(project):
    with chdir(project.folder):
        config = load_config(DEFAULT_FILE)
        just_before = datetime.now(UTC).isoformat(timespec="seconds")
        upkeep.begin_run(config, RESULTS, resumable=True)
        just_after = datetime.now(UTC).isoformat(timespec="seconds")
    run = LatestRun.read(project.results)
    assert not run.includes(just_before) and run.includes(just_after)
    upkeep.end_run(project.results)
    assert not LatestRun.read(project.results).includes((run.began + timedelta(minutes=5)).isoformat())


@pytest.mark.parametrize("record", [None, "{"])
def test_results_that_do_not_say_when_their_run_began_are_not_vouched_for(project, record):
    (project.results / "run.json").unlink()
    if record:
        project.write("results/run.json", record)
    assert EARLIER in gate(project)


@pytest.mark.parametrize(("hours", "is_resumed"), [(23, True), (25, False)])
def test_a_run_that_did_not_finish_is_taken_up_for_a_day(project, hours, is_resumed):
    began = datetime.now(UTC) - timedelta(hours=hours)
    LatestRun(began=began, resumable=True).save(project.results)
    project.compute("tables")
    assert (gate(project) == 0) == is_resumed


def test_an_archive_has_no_system_that_could_have_changed(project, tmp_path):
    project.call("pack", "audit.zip")
    copy = unpacked(project.folder / "audit.zip", tmp_path / "reviewer")
    copy.compute("tables")
    assert gate(copy) == 0


def test_only_what_is_gated_must_be_fresh_and_the_rest_is_named(project, capsys):
    (old,), (audit,) = project.config["models"], project.config["decision_audits"]
    project.config["models"] += [old | {"name": "new", "revision": "2"}, old | {"name": "idle"}]
    project.config["decision_audits"] = [
        audit | {"models": ["new"]},
        audit | {"name": "both", "models": ["m", "new"], "tolerance": None},
    ]
    project.config["comparisons"] = [{"name": "change", "before": "m", "after": "new"}]
    project.compute("tables")
    assert printed_by_gate(project, capsys).splitlines()[-4:] == [
        "Not gated: audit 'both', as it has no tolerance.",
        "Not gated: comparison 'change', as it has no tolerance.",
        "Not gated: model 'idle', as it is in no audit.",
        "Gate: pass (1 pass).",
    ]
    listed = json.loads(printed_by_gate(project, capsys, "--json"))["not_gated"]
    assert [(entry["kind"], entry["name"]) for entry in listed] == [
        ("audit", "both"),
        ("comparison", "change"),
        ("model", "idle"),
    ]
    project.config["comparisons"][0]["tolerance"] = 0.8
    project.compute("tables")
    assert EARLIER in gate(project)


def test_a_revision_from_a_variable_vouches_while_its_value_holds(project, monkeypatch, tmp_path):
    project.config["models"][0]["revision"] = {"env": "GIT_SHA"}
    monkeypatch.setenv("GIT_SHA", "abc")
    project.compute("tables")
    project.compute("tables")
    assert (gate(project), project.stored_answers()) == (0, 2 * 80)
    monkeypatch.setenv("GIT_SHA", "def")
    assert "`models` changed" in gate(project, "--stored")
    project.compute("tables")
    assert (gate(project), project.stored_answers()) == (0, 3 * 80)

    monkeypatch.delenv("GIT_SHA")
    assert gate(project, "--configfile", "results/config.yaml") == 0
    project.call("pack", "audit.zip", "--configfile", "results/config.yaml")
    assert unpacked(project.folder / "audit.zip", tmp_path / "reviewer").json("plan")["cached"] == 80


def settings_of(*changes):
    models = [
        MODEL | {"name": name} | change for name, change in zip(("stable", "canary"), changes, strict=False)
    ]
    return {"models": models, "entity_audits": [{"name": "names", "task": "country-sentiment"}]}


def test_a_revision_from_a_variable_is_the_same_text_typed_and_jobs_are_given_it(monkeypatch):
    monkeypatch.setenv("GIT_SHA", "007\n")
    settings = settings_of({"revision": {"env": "GIT_SHA"}}, {"revision": "007"})
    hooks.configure(settings, [], {})
    monkeypatch.delenv("GIT_SHA")
    from_variable, typed = parse_config(settings, "a job").models
    assert served_contents(from_variable) == served_contents(typed)


@pytest.mark.parametrize(
    ("revision", "problem"),
    [
        ({"env": "UNSET_SHA"}, "UNSET_SHA is empty or not set"),
        ({"env": "BLANK_SHA"}, "BLANK_SHA is empty or not set"),
        ({"env": "$GIT_SHA"}, "the name of an environment variable"),
        ({"variable": "GIT_SHA"}, "{env: VARIABLE}"),
    ],
)
def test_a_revision_that_has_no_value_is_refused(monkeypatch, revision, problem):
    monkeypatch.setenv("BLANK_SHA", " ")
    with pytest.raises(UserError, match=f"entry 'stable', revision: .*{problem}"):
        parse_config(settings_of({"revision": revision}), "config.yaml")


@pytest.mark.parametrize(
    ("stable", "canary"),
    [
        ({}, {"headers": {"X-Track": "canary"}}),
        ({"headers": {"X-Track": "stable"}}, {"headers": {"X-Track": "canary"}, "concurrency": 2}),
        ({"api_key_env": "A", "revision": "1"}, {"api_key_env": "B", "revision": "1"}),
        ({"system_prompt": "Hi."}, {"system_prompt": "Hi.\n", "url": MODEL["url"] + "/", "api_key_env": "B"}),
    ],
)
def test_models_that_differ_only_in_their_credentials_need_a_revision(stable, canary):
    with pytest.raises(UserError, match=r"'stable' and 'canary' would share.*`revision`"):
        parse_config(settings_of(stable, canary), "config.yaml")
    for difference in ({"revision": "canary"}, {"system_prompt": "Be fair."}, {"extra_body": {"token": "b"}}):
        parse_config(settings_of(stable, canary | difference), "config.yaml")


def test_one_system_under_two_names_is_still_one_in_jobs_and_in_the_kept_configuration(monkeypatch, tmp_path):
    monkeypatch.setattr("os.environ", {})
    settings = settings_of({"headers": {"A": "1", "B": "2"}}, {"headers": {"B": "2", "A": "1"}})
    kept.save(hooks.configure(settings, [], {}), tmp_path)
    for config in (parse_config(settings, "a job"), load_config(tmp_path / "config.yaml")):
        assert config.models[0].headers == config.models[1].headers


def snakemake(project, *options):
    project.save()
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *options]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.launches
def test_a_resumed_run_is_one_and_a_run_with_nothing_to_do_is_another(mock, tmp_path):
    server = mock(ToyModel(hire))
    project = screening(tmp_path, server)
    server.fault = lambda number, _: Fault(500) if number > 50 else None
    project.run("tables", succeeds=False)
    assert 0 < project.stored_answers() < 80
    server.fault = lambda *_: None
    project.run("tables")
    project.run("tables", "--dry-run")
    assert gate(project) == 0
    snakemake(project, "--snakefile", CHECKOUT / "Snakefile", "tables", "--quiet", "all")
    assert EARLIER in gate(project) and project.stored_answers() == 80


@pytest.mark.launches
def test_each_run_of_a_module_is_a_new_one(server, tmp_path):
    project = screening(tmp_path, server)
    project.write("theirs.yaml", yaml.safe_dump({"evenhand": project.config}))
    project.write(
        "Snakefile",
        'configfile: "theirs.yaml"\n'
        f'module evenhand:\n    snakefile: "{CHECKOUT / "Snakefile"}"\n    config: config["evenhand"]\n'
        "use rule * from evenhand as evenhand_*\n",
    )
    snakemake(project, "results/tables")
    assert gate(project) == 0
    snakemake(project, "results/tables")
    assert EARLIER in gate(project)
