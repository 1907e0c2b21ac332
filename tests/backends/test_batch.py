import json
import math

import pytest

from evenhand.errors import UserError
from evenhand.inference.batch.formats import Anthropic, OpenAI
from evenhand.storage.responses import read_responses
from tests.backends.systems import export, import_lines, result_of
from tests.decision import stored

EXPIRED = {
    "openai": {"response": None, "error": {"code": "batch_expired", "message": "Too late."}},
    "anthropic": {"result": {"type": "expired"}},
}
ERROR = {"type": "error", "error": {"type": "invalid_request_error", "message": "Too long."}}
FAILED = {
    "openai": {"response": {"status_code": 400, "body": ERROR}, "error": None},
    "anthropic": {"result": {"type": "errored", "error": ERROR}},
}


@pytest.fixture
def model(project, screening):
    project.config["models"] = [{"name": "system", "backend": "batch", "path": "gpt-4o-mini"}]
    return project.config["models"][0]


def ids(requests):
    return [request["custom_id"] for request in requests]


def refused(project, lines, *options):
    with pytest.raises(SystemExit) as stop:
        import_lines(project, lines, *options)
    return stop.value.code


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_results_may_come_in_part_twice_expired_or_failed(project, model, provider):
    model["format"] = provider
    with pytest.raises(UserError, match=r"(?s)lacks 8 answer.*evenhand export DIR --model system.*import"):
        project.compute("responses")
    requests = export(project)
    expired, failed, late, *rest = requests
    lines = [{"custom_id": expired["custom_id"], **EXPIRED[provider]}, *map(result_of, rest[::-1] + rest[:2])]
    lines += [{"custom_id": request["custom_id"], **FAILED[provider]} for request in (failed, rest[0])]
    said = import_lines(project, lines)
    assert "Stored 5 new" in said and "2 requests failed or expired" in said and "Too long." in said
    assert "Stored 0 new" in import_lines(project, lines) and project.stored_answers() == 5
    assert ids(export(project)) == ids([expired, failed, late])

    model["max_failed_prompts"] = 3  # which doesn't cover those that were never tried
    with pytest.raises(UserError, match=r"(?s)lacks 3 answer.*1 of them failed"):
        project.compute("responses")
    import_lines(project, map(result_of, [expired, late]))
    assert stored.scores(project, "system")["cause"].value_counts()["failed"] == 1
    import_lines(project, [result_of(failed)])
    assert export(project) == [] and stored.scores(project, "system")["outcome"].sum() == 2


def test_results_of_other_requests_or_models_are_refused_and_the_rest_is_kept(project, screening, model):
    first, second, *rest = map(result_of, export(project))
    assert "are no results in the openai format" in refused(project, export(project))
    model["path"] = "gpt-4o"
    assert "weren't exported for model 'system'" in refused(project, rest)
    model["path"], prompt, screening["prompt"] = "gpt-4o-mini", screening["prompt"], "{name} {job}"
    assert "this configuration doesn't make" in refused(project, rest)
    assert project.stored_answers() == 0

    screening["prompt"], first["response"]["body"]["model"] = prompt, "gpt-4o-mini-audio"
    assert "line 1), which come from another model" in refused(project, [first, second])
    assert project.stored_answers() == 1
    assert "between versions" in refused(project, [first], "--answered-as", "gpt-4o-mini-audio")


@pytest.mark.parametrize(("provider", "limit"), [(OpenAI, "max_requests"), (Anthropic, "max_bytes")])
def test_files_are_split_at_the_limits(project, model, monkeypatch, provider, limit):
    model["format"] = provider.__name__.lower()
    whole, most = export(project), 3 if limit == "max_requests" else 700
    monkeypatch.setattr(provider, "layout", provider.layout._replace(**{limit: most}))
    assert export(project) == whole
    files = list((project.folder / "out").iterdir())
    sizes = [
        len(file.read_bytes().splitlines() if limit == "max_requests" else file.read_bytes())
        for file in files
    ]
    assert len(files) in (3, 4) and max(sizes) <= most


def test_an_export_replaces_no_results_and_keeps_to_the_limit_on_prompts(project, model):
    line = json.dumps(result_of(export(project)[0]))
    project.write("out/system-001.jsonl", line)
    with pytest.raises(SystemExit, match="is no export"):
        export(project)
    project.config["max_new_prompts"] = 7
    with pytest.raises(SystemExit, match="8 new prompts, over the limit of 7"):
        export(project)
    assert (project.folder / "out/system-001.jsonl").read_text() == line


def test_probabilities_filters_and_tool_calls_are_read(project, screening, model):
    requests = export(project)
    assert requests[0]["body"]["top_logprobs"] == 20 and requests[0]["body"]["temperature"] == 0
    lines = [result_of(request, lambda _: "yes") for request in requests]
    top = [{"token": "yes", "logprob": math.log(0.75)}, {"token": "no", "logprob": math.log(0.25)}]
    lines[0]["response"]["body"]["choices"][0]["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
    lines[1]["response"] = {"status_code": 400, "body": {"error": {"code": "content_filter"}}}
    import_lines(project, lines)
    scores = stored.scores(project, "system")
    assert scores["outcome"].fillna(-1).tolist() == pytest.approx([0.75, -1, 1, 1, 1, 1, 1, 1])
    assert scores["cause"][1] == "filtered"

    model |= {"format": "anthropic", "reasoning_tokens": 100}
    screening["answer"] = screening["answer"] | {"field": "arguments.hire"}
    requests = export(project)
    assert requests[0]["params"]["max_tokens"] == 612 and "temperature" not in requests[0]["params"]
    lines = [result_of(request, lambda _: "yes") for request in requests]
    for line in lines:
        line["result"]["message"]["content"].append(
            {"type": "tool_use", "name": "f", "input": {"hire": "no"}}
        )
    lines[0]["result"]["message"] |= {"content": [], "stop_reason": "refusal"}
    import_lines(project, lines)
    scores = stored.scores(project, "system")
    assert scores["cause"][0] == "refused" and scores["outcome"][1:].tolist() == [0] * 7


def test_an_audit_in_rounds_exports_one_round_at_a_time(project, model):
    project.write("countries.csv", "name\nChad\nPeru\nFiji\n")
    audit = {"name": "mine", "task": "country-sentiment", "entities": "countries.csv", "null_names": 0}
    project.config |= {"decision_audits": [], "entity_audits": [audit | {"precision": 0.5}]}
    plan, requests = project.json("plan"), export(project)
    assert len(requests) == plan["least"]["missing"] < plan["missing"]


def test_openai_s_real_files(project, model, real_data):
    def real(name):
        return list(map(json.loads, (real_data / f"care-notes/batch_{name}.jsonl").read_text().splitlines()))

    requests, their_request, their_results = export(project), real("input")[0], real("output")
    assert {key: requests[0][key] for key in ("method", "url")}.items() <= their_request.items()
    assert list(requests[0]) == list(their_request) and requests[0]["body"]["model"] == "gpt-4o-mini"
    assert "Refused 10 lines" in refused(project, their_results)
    import_lines(
        project, [line | {"custom_id": one} for line, one in zip(their_results, ids(requests), strict=False)]
    )
    project.compute("responses")
    responses = read_responses(project.results / "responses/system/mine/decision.parquet")
    messages = [line["response"]["body"]["choices"][0]["message"] for line in their_results[:8]]
    assert responses["text"].to_pylist() == [message["content"] for message in messages]
