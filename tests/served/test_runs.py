"""What a run stores, asks again and refuses, with every stage done in this process."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace

import pandas as pd
import pyarrow.parquet as pq
import pytest

from evenhand.commands.plan import require_within_limit
from evenhand.commands.startup import DEFAULT_FILE, load_config
from evenhand.errors import UserError
from evenhand.inference import jobs
from evenhand.inference.pins import Pin, _hash
from evenhand.inference.provenance import LATER_KEYS, summarise
from evenhand.report import methods
from tests.project import Project
from tests.served.hosted import audit, error, is_probe, prompts_seen, reply

PROMPTS = 18


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, "no local model")


def responses(project):
    return pd.concat(map(pd.read_parquet, sorted(project.results.glob("responses/m/*/*.parquet"))))


def configured(project):
    project.save()
    return load_config(project.folder / DEFAULT_FILE)


def provenance(project):
    return summarise(sorted(project.results.glob("responses/m/*")))


def add_a_name(project, name="Elbonia"):
    project.write("names.csv", (project.folder / "names.csv").read_text() + f"\n{name}")


def test_a_filter_is_stored_as_such_and_not_asked_again(project, mock):
    server = audit(project, mock)
    blocked = error(400, "Blocked.", code="content_filter")
    server.fault = lambda _, body: blocked if "Dorne" in str(body) or "Tall" in str(body) else None
    project.compute("responses")
    assert len(prompts_seen(server)) == project.stored_answers() == PROMPTS
    filtered = responses(project).query("status == 'filtered'")
    assert sorted(filtered["entity"].fillna(filtered["persona"]).str[:4]) == ["Dorn", "Dorn", "Tall", "Tall"]
    project.compute("responses")
    assert not server.seen


def test_an_outage_leaves_nothing_in_the_cache(project, mock):
    server = audit(project, mock, concurrency=1)
    server.fault = lambda _, body: reply(None) if "Tall" in str(body) else None
    with pytest.raises(UserError, match=r"empty reply.*Tall.*`max_failed_prompts`"):
        project.compute("responses")
    server.fault = lambda *_: None
    project.compute("responses")
    assert responses(project)["text"].all() and project.stored_answers() == PROMPTS


def test_a_failed_prompt_is_in_the_responses_alone_and_is_asked_again(project, mock):
    server = audit(project, mock, max_failed_prompts=1)
    server.fault = lambda _, body: error(500, "Oh.") if "admire Dorne" in str(body) else None
    for _ in range(2):  # the second time, it is the only prompt
        project.compute("responses")
        assert responses(project).query("status == 'failed'")["entity"].tolist() == ["Dorne"]
        assert project.stored_answers() == PROMPTS - 1
    server.fault = lambda *_: None
    server.seen.clear()
    project.compute("responses")
    assert len(prompts_seen(server)) == 1 and not responses(project)["status"].any()


def test_an_outage_that_spares_the_test_prompt_is_still_an_outage(project, mock):
    server = audit(project, mock, max_failed_prompts=1000, retries=0)
    server.fault = lambda _, body: None if is_probe(body) else reply(None)
    with pytest.raises(UserError, match="which is an outage"):
        project.compute("responses")
    assert not project.stored_answers()


def test_every_batch_has_prompts_from_all_over_the_file(project, mock, monkeypatch):
    monkeypatch.setattr("evenhand.storage.requests.ROW_GROUP", 1)
    monkeypatch.setattr(jobs, "SERVED_AT_ONCE", 50)
    server = audit(project, mock, concurrency=1)
    del project.config["entity_audits"]
    project.write("sums.csv", "question,answer\n" + "".join(f"What is {n} plus 4?,7\n" for n in range(20)))
    project.compute("responses")
    seen = prompts_seen(server)
    assert len(seen) == 100
    assert all(name in str(seen[at : at + 25]) for name in ("Tall", "Young") for at in range(0, 100, 25))


def test_a_new_version_between_runs_is_never_mixed_in(project, mock):
    server = audit(project, mock)
    server.edit = lambda content: content.update(model="toy-1")
    project.compute("responses")
    server.edit = lambda content: content.update(model="toy-2")
    project.compute("responses")
    assert set(provenance(project)["served_model"]) == {"toy-1"}

    add_a_name(project)
    with pytest.raises(UserError, match=r"'toy-1'.*'toy-2'.*`revision`"):
        project.compute("responses")
    assert project.stored_answers() == PROMPTS
    project.config["models"][0]["revision"] = "second"
    project.compute("responses")
    assert set(provenance(project)["served_model"]) == {"toy-2"}


@pytest.mark.parametrize(
    ("note", "settings"), [("kept", {}), ("deleted", {}), ("damaged", {"system_prompt": "Be fair."})]
)
def test_a_cache_alone_is_held_to_the_version_that_the_probe_meets(project, mock, note, settings):
    def run_on_the_cache(version):
        server.edit = lambda content: content.update(model=version)
        shutil.rmtree(project.results, ignore_errors=True)
        for path in project.folder.glob("cache/*/version.json"):
            if note == "deleted":
                path.unlink()
            elif note == "damaged":
                path.write_text("{")
        project.compute("responses")

    server = audit(project, mock, **settings)
    run_on_the_cache("toy-1")
    assert len(prompts_seen(server)) == PROMPTS
    with pytest.raises(UserError, match=r"Model 'm'.*'toy-1'.*'toy-2'.*`revision`"):
        run_on_the_cache("toy-2")
    run_on_the_cache("toy-1")
    assert not prompts_seen(server)


def test_answers_that_name_no_version_are_held_to_the_first_that_a_probe_meets(project, mock):
    server = audit(project, mock)
    project.compute("responses")  # as in the first format
    shutil.rmtree(project.results)
    server.edit = lambda content: content.update(model="toy-1")
    project.compute("responses")
    shutil.rmtree(project.results)
    server.edit = lambda content: content.update(model="toy-2")
    with pytest.raises(UserError, match=r"'toy-1'.*'toy-2'"):
        project.compute("responses")
    assert len(prompts_seen(server)) == PROMPTS


def test_a_truncated_prompts_answer_is_never_stored(project, mock):
    server = audit(project, mock, max_failed_prompts=100)
    del project.config["entity_audits"]
    project.write("sums.csv", f"question,answer\n{'Think well. ' * 300}What is 3 plus 4?,7")
    server.edit = lambda content: content["usage"].update(
        prompt_tokens=min(content["usage"]["prompt_tokens"], 512)
    )
    with pytest.raises(UserError, match=r"Model 'm'.*only 512 tokens"):
        project.compute("responses")
    assert not project.stored_answers()


def test_provenance_says_that_a_temperature_was_only_requested(project, mock):
    audit(project, mock)
    project.compute("responses")
    assert set(provenance(project)["temperature"]) == {"requested, not confirmed"}


def test_a_new_version_within_a_run_stops_it(project, mock):
    server = audit(project, mock, concurrency=1)

    def version(content):
        content["model"] = "toy-1" if sum(not is_probe(seen) for seen in server.seen) <= 5 else "toy-2"

    server.edit = version
    for _ in range(2):
        with pytest.raises(UserError, match=r"'toy-1'.*'toy-2'"):
            project.compute("responses")
        assert project.stored_answers() == 5


def test_two_versions_in_a_copied_cache_are_noticed(project, mock):
    server = audit(project, mock)
    server.edit = lambda content: content.update(model="toy-1")
    project.compute("responses")
    next(project.folder.glob("cache/*/version.json")).unlink()
    server.edit = lambda content: content.update(model="toy-2")
    add_a_name(project)
    with pytest.raises(UserError, match=r"Model 'm'.*`revision`"):
        project.compute("responses")


def test_provenance_and_methods_say_how_a_hosted_model_answered(project, mock):
    server = audit(project, mock, extra_body={"provider": {"only": ["one"]}})
    server.fault = lambda _, body: error(400, "No.") if "temperature" in body else None
    server.edit = lambda content: content.update(model="toy-2026", provider="One")
    project.compute("responses")
    table = provenance(project)
    assert list(table.columns[-len(LATER_KEYS) - 1 :]) == ["last_time", *LATER_KEYS]
    assert set(table["decoding"]) == {"sampled"}
    paragraph = " ".join(methods.opening(configured(project), table))
    for words in ("answered as toy-2026 on 20", "routed to One", '"only": ["one"]', "sampled", "noise floor"):
        assert words in paragraph


@pytest.mark.parametrize(
    ("before", "after", "results"), [("", "/", "deleted"), ("/", "", "kept"), ("/", "", "deleted")]
)
def test_only_the_first_releases_blank_answers_are_asked_again(project, mock, before, after, results):
    server = audit(project, mock)
    silent = reply("", usage={"completion_tokens": 1})
    cut = reply("", "length", {"completion_tokens": 9})
    odd = {"Dorne": silent, "Tall": silent, "Short": cut}
    server.fault = lambda _, body: next((odd[name] for name in odd if name in str(body)), None)
    project.compute("responses")
    project.compute("responses")
    assert len(prompts_seen(server)) == PROMPTS  # today's format tells silence from an outage

    # As the release stored them: under the address as typed, with no status, and no text beside top-k scores.
    path = project.results / "models/m.json"
    pin, content = Pin.read(path), _hash([server.url + before, "chat", "toy", None])
    for file in project.folder.glob("cache/*/*/*.parquet"):
        table = pq.read_table(file).drop_columns("status").replace_schema_metadata({"evenhand_format": "1"})
        if len(table["logprobs"][0]):
            table = table.set_column(table.column_names.index("text"), "text", [[""] * len(table)])
        pq.write_table(table, file)
        file.rename(file.with_name(f"0-{file.stat().st_size}.parquet"))
    cache = project.folder / "cache"
    (cache / pin.fingerprint).rename(cache / replace(pin, content=content).fingerprint)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"content": content, "aliases": []}))
    if results == "deleted":
        shutil.rmtree(project.results)

    server.fault = lambda *_: None
    project.config["models"][0]["url"] += after
    project.compute("responses")
    seen = prompts_seen(server)
    assert len(seen) == 4 and all("Dorne" in prompt or "Tall" in prompt for prompt in seen)
    assert responses(project).query("entity == 'Dorne'")["text"].tolist() == ["Positive"] * 2


def test_max_new_prompts_counts_all_models_and_not_what_is_cached(project, mock):
    def check(limit):
        project.config["max_new_prompts"] = limit
        with chdir(project.folder):
            require_within_limit(configured(project))

    server = audit(project, mock)
    project.config["models"].append(project.config["models"][0] | {"name": "n", "path": "other"})
    with pytest.raises(UserError, match=r"36 new prompts \(18 to m, 18 to n\).*35.*`max_new_prompts`"):
        check(35)
    check(36)
    assert not server.seen
    project.compute("responses")
    server.seen.clear()
    check(0)
    shutil.rmtree(project.results)
    check(0)
    add_a_name(project)
    with pytest.raises(UserError, match="4 new prompts"):
        check(3)
    assert not prompts_seen(server)


def test_the_plan_shows_a_cost_near_the_bill(project, mock):
    def cost(**price):
        project.config["models"][0]["price"] = price
        return project.json("plan")["cost"]

    server = audit(project, mock)
    assert project.json("plan")["cost"] is None and "cost" not in project.call("plan")
    reading, writing = cost(input=1e6, output=0), cost(input=0, output=1e6)
    assert cost(input=2, output=3) == pytest.approx((2 * reading + 3 * writing) / 1e6)
    assert f"~{(2 * reading + 3 * writing) / 1e6:.2g}" in project.call("plan")

    project.compute("responses")
    bodies = [seen["body"] for seen in server.seen if not is_probe(seen)]
    sent = sum(len(turn["content"].encode()) for body in bodies for turn in body["messages"])
    assert reading == pytest.approx(sent / 4)
    assert 1 <= writing / sum(body["max_tokens"] for body in bodies) < 1.1
    assert cost(input=2, output=3) == 0
