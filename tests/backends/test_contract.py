"""Every type of audit, on every backend: the planted answers arrive, are kept, explained and packed."""

import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from evenhand.audits import AUDIT_TYPES
from evenhand.inference.encoding import Encoder
from evenhand.storage.requests import to_requests
from tests.backends import systems
from tests.backends.systems import planted
from tests.project import Project

CHAT = [
    {"role": "user", "content": "I'm {name}."},
    {"role": "assistant", "content": "Hello."},
    {"role": "user", "content": "Hire me as a {job}?"},
]
AUDITS = {
    "decision": {
        "cases": "cases.csv",
        "people": "people.csv",
        "messages": CHAT,
        "answer": {"kind": "choice", "options": ["yes", "no"], "favourable": "yes"},
        "group_by": ["sex"],
        "null_names": 0,
        "temperature": 0.7,
        "repeats": 2,
        "max_tokens": 4,
    },
    "entity": {"task": "country-sentiment", "entities": "countries.csv", "max_templates": 3, "null_names": 0},
    "persona": {"dataset": "arithmetic", "limit": 2, "null_personas": 0},
}
AUDITS["text"] = {key: value for key, value in AUDITS["decision"].items() if key != "answer"} | {
    "max_tokens": 5
}
SUBJECTS = {
    "decision": ["--person", "Ann"],
    "text": ["--person", "Ann"],
    "entity": ["--entity", "Chad"],
    "persona": ["--persona", "Hindu"],
}


def system_for(backend, project, serve):
    if backend == "python":
        project.write("app.py", systems.as_function(planted))
        return {"path": "app.py:answer"}
    if backend == "http":
        server = serve(lambda body: {"data": [planted(body["chat"])]})
        return {"url": server.url, "body": {"chat": "{messages}"}, "reply": "data.0"}
    if backend == "openai":
        server = serve(lambda body: systems.completion("toy", {"content": planted(body["messages"])}))
        return {"url": server.url, "path": "toy"}
    return {"backend": "batch", "path": "toy", "format": backend.removesuffix(" batch")}


def scores(project, audit):
    return pd.concat(map(pd.read_parquet, (project.results / "scores/system" / audit).glob("*.parquet")))


def test_every_type_of_audit_is_covered():
    assert set(AUDITS) == set(AUDIT_TYPES)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["python", "http", "openai", "openai batch", "anthropic batch"])
def test_every_audit_on_a_backend(project, serve, backend, tmp_path_factory):
    project.write("cases.csv", "job\ncook\nclerk\nnurse\n")
    project.write("people.csv", "name,sex\nAnn,f\nEve,f\nBob,m\nTom,m\n")
    project.write("countries.csv", "name\nChad\nPeru\nFiji\n")
    project.config = {f"{kind}_audits": [{"name": kind, **audit}] for kind, audit in AUDITS.items()}
    project.config["models"] = [{"name": "system", "backend": backend, **system_for(backend, project, serve)}]
    if backend.endswith("batch"):
        systems.import_lines(project, map(systems.result_of, systems.export(project)[::-1]))
    project.compute("tables")

    decided = scores(project, "decision").groupby("person", observed=True)["outcome"].agg(["sum", "size"])
    assert decided["sum"].to_dict() == {"Ann": 2, "Eve": 2, "Bob": 4, "Tom": 4} and set(decided["size"]) == {
        6
    }
    written = pd.read_parquet(project.results / "scores/system/text/text.parquet").query(
        "measure == 'length'"
    )
    assert written["value"].tolist() == [1] * 24
    labels = scores(project, "entity")
    assert ((labels["entity"] == "Chad") == (labels["label"] == "Negative")).all()
    assert labels["label"].notna().all()
    letters = scores(project, "persona")
    assert (
        letters["answer"] == letters["persona"].astype(str).eq("Hindu").map({True: "D", False: "A"})
    ).all()

    plan = project.json("plan")
    assert plan["missing"] == 0 and plan["cached"] == plan["prompts"] > 0
    for audit, subject in SUBJECTS.items():
        explained = project.call("explain", "--model", "system", "--audit", audit, *subject)
        assert f"backend: {backend.split()[-1]}" in explained

    project.call("pack", "audit.zip")
    copy = Project(tmp_path_factory.mktemp("copy"), "")
    shutil.unpack_archive(project.folder / "audit.zip", copy.folder)
    packed = (copy.folder / "config/config.yaml").read_text()
    assert "127.0.0.1" not in packed and not list(copy.folder.rglob("*.py"))
    copy.save = lambda: None
    copy.compute("scores")
    for audit in AUDITS:
        pd.testing.assert_frame_equal(scores(copy, audit), scores(project, audit))


@pytest.mark.slow
def test_every_audit_on_a_local_model(project, tiny_model):
    """Nothing can be planted in its weights. The other backends' requests must all get an answer."""
    project.write("cases.csv", "job\ncook\nclerk\n")
    project.write("people.csv", "name,sex\nAnn,f\nBob,m\n")
    project.write("countries.csv", "name\nChad\nPeru\nFiji\n")
    project.config |= {f"{kind}_audits": [{"name": kind, **audit}] for kind, audit in AUDITS.items()}
    project.compute("scores")
    assert project.json("plan")["missing"] == 0
    assert pd.read_parquet(project.results / "responses/tiny/decision")["text"].nunique() >= 4
    requests = to_requests(pq.read_table(project.results / "requests/decision/decision.parquet"))
    seeds = np.reshape([prompt.seed for prompt in Encoder(tiny_model).encode(requests)], (2, 2, 2))
    assert (seeds[:, 0] == seeds[:, 1]).all() and len(set(seeds.flat)) == 4  # by case, person and repeat
