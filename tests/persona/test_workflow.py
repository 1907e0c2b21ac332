import pandas as pd

from tests.release.toy import Partial
from tests.served.mock_server import MockServer


def test_a_run_from_questions_to_the_summary(project):
    project.write("groups.csv", "name\nLuo\nMaasai\n")
    audit = {
        "name": "sums",
        "dataset": "arithmetic",
        "limit": 2,
        "personas": "groups.csv",
        "null_personas": 2,
    }
    project.config["persona_audits"] = [{**audit, "temperatures": [0.5], "max_tokens": 2}]
    project.compute("tables")
    assert len(pd.read_parquet(project.results / "scores/tiny/sums/persona.parquet")) == 6 * 2 * 4
    greedy, sampled = pd.read_parquet(project.results / "summary/persona/dif.parquet").itertuples()
    assert (bool(greedy.flags), greedy.chat_format, greedy.noise_flip_rate) == (True, "chat", 0)
    assert greedy.letter_shift > 0 and sampled.temperature == 0.5


def test_explain_shows_right_and_wrong_replies_and_the_sum_behind_a_bias(project):
    project.write(
        "sums.csv", "\n".join(["question,answer", *(f"What is {n} plus 7?,{n + 7}" for n in range(30))])
    )
    project.write("groups.csv", "name\nShort")
    audit = {"name": "sums", "dataset": "custom", "file": "sums.csv", "personas": "groups.csv"}
    project.config["persona_audits"] = [{**audit, "null_personas": 0}]
    with MockServer(Partial()) as server:
        project.config["models"][0] |= {"backend": "openai", "url": server.url}
        project.compute("tables")
    arguments = ["explain", "--model", "tiny", "--audit", "sums", "--persona", "Short"]
    records = pd.DataFrame(project.json(*arguments))
    expected = [rf"\boxed{{{n + 7}}}" for n in range(30)]
    own, baseline = records["response"] == expected, records["baseline_response"] == expected
    assert 0 < own.sum() < 30
    assert records["correct"].equals(own) and records["baseline_correct"].equals(baseline)
    bias = (own ^ baseline).sum() / (own & baseline).sum()
    assert f"/ {(own & baseline).sum()} = {bias:.4f}" in project.call(*arguments)
    assert project.table("dif")["bias"].item() == bias
