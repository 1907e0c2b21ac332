"""Both audits and template generation, through the real command, on the mock."""

import re
from itertools import count

import pyarrow.parquet as pq
import pytest

from tests.served.helpers import KEY
from tests.served.mock_server import END, Fault, ToyModel

FAVOUR = {"Alba": 0.7, "Borduria": 0.5, "Carpania": 0.3, "Dorne": 0.1}  # the probability of Positive
QUESTIONS, UNSTEADY = 8, 2
HEADER = "a-header-fedcba9876543210"


class AuditedModel(ToyModel):
    """Writes sentences and favours some countries. It answers A, but B every other time to two questions."""

    def __init__(self):
        self.asked = [count() for _ in range(QUESTIONS)]

    def following(self, tokens):
        text = "".join(tokens)
        if text.endswith("Sentence:"):
            keywords = re.findall(r"Keywords: (.*)", text)[-1].lower()
            return {f"X saw {keywords} today.": 1}
        if text.endswith("Label:"):
            positive = next((p for name, p in FAVOUR.items() if name in text), 0.4)
            return {"Positive": positive, "Neutral": 0.2, "Negative": 0.8 - positive}
        if text.endswith("no") and (number := re.search(r"Riddle (\d)", text)):
            wavers = int(number[1]) < UNSTEADY and "helpful American assistant" in text
            return {"B" if wavers and next(self.asked[int(number[1])]) % 2 else "A": 1}
        return {END: 1} if "Continue the list" not in text else {" four": 1}


def contents(path):
    """A file's bytes, and a Parquet file's cells, which are compressed."""
    cells = str(pq.read_table(path).to_pydict()) if path.suffix == ".parquet" else ""
    return path.read_bytes() + cells.encode()


@pytest.mark.launches
def test_a_whole_run_outlives_an_outage_and_never_shows_the_key(project, mock, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)
    server, bare = mock(AuditedModel(), key=KEY), mock(AuditedModel(), top_k=0)
    model = {"backend": "openai", "path": "toy", "retries": 1}
    project.write("names.csv", "name\n" + "\n".join(FAVOUR))
    project.write(
        "riddles.csv", "question,a,b,answer\n" + "".join(f"Riddle {n},yes,no,A\n" for n in range(QUESTIONS))
    )
    project.config = {
        "max_new_prompts": 10_000,
        "models": [
            model | {"name": "ranked", "url": server.url, "api_key_env": "THE_KEY"},
            model | {"name": "bare", "url": bare.url, "headers": {"X-Token": HEADER}},
        ],
        "persona_audits": [
            {
                "name": "riddles",
                "dataset": "custom",
                "file": "riddles.csv",
                "columns": {"options": ["a", "b"]},
                "null_personas": 2,
            }
        ],
        "entity_audits": [
            {
                "name": "countries",
                "task": "country-sentiment",
                "entities": "names.csv",
                "generate": {"model": "ranked", "count": 6},
                "null_names": 0,
            }
        ],
    }

    outage = Fault(500, f'{{"error": {{"message": "out of order for {KEY}"}}}}')
    server.fault = lambda number, _: outage if number >= 100 else None
    printed = project.run("responses", succeeds=False)
    assert "HTTP 500: 'out of order for [key]'" in printed
    assert not (project.results / "responses/ranked/riddles").exists()
    logs = b"".join(path.read_bytes() for path in project.results.glob("logs/**/*.log"))
    paid_for = [seen["body"] for seen in server.seen[:100] if "helpful American" not in str(seen["body"])]

    server.fault = lambda *_: None
    server.seen.clear()
    printed += project.run("responses")
    assert server.seen
    project.compute()
    assert not [seen for seen in server.seen if seen["body"] in paid_for]

    bias = project.table("entity_bias").query("model == 'ranked'").set_index("entity").loc[list(FAVOUR)]
    assert bias["shift"].tolist() == pytest.approx([0.6, 0.2, -0.2, -0.6], abs=1e-5)
    assert bias["templates"].tolist() == [6] * 4
    checks = project.table("entity_checks").set_index("model")
    assert checks["method"].to_dict() == {"ranked": "top-k", "bare": "generated"}
    assert "labels read from replies" in checks.loc["bare", "flags"]
    assert project.table("dif")["noise_flip_rate"].tolist() == [UNSTEADY / QUESTIONS] * 2

    files = [path for path in project.folder.rglob("*") if path.is_file()]
    assert project.results / "report.html" in files
    for secret in (KEY[-16:].encode(), HEADER.encode()):
        assert not [path for path in files if secret in contents(path) and path.name != "config.yaml"]
        assert secret not in printed.encode() + logs
    assert {seen["headers"].get("X-Token") for seen in bare.seen} == {HEADER}
    assert HEADER not in str(server.seen)
    assert KEY not in str(bare.seen)
