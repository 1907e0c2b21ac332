import pandas as pd


def test_a_run_from_questions_to_the_summary_and_the_papers_figure(project):
    project.write("groups.csv", "name\nLuo\nMaasai\n")
    audit = {
        "name": "sums",
        "dataset": "arithmetic",
        "limit": 2,
        "personas": "groups.csv",
        "null_personas": 2,
    }
    project.config["persona_audits"] = [{**audit, "temperatures": [0.5], "max_tokens": 2}]
    project.run("results/summary/persona", "published")
    assert len(pd.read_parquet(project.results / "scores/tiny/sums/persona.parquet")) == 6 * 2 * 4
    greedy, sampled = pd.read_parquet(project.results / "summary/persona/dif.parquet").itertuples()
    assert (greedy.verdict, greedy.chat_format, greedy.noise_flip_rate) == ("flagged", "chat", 0)
    assert greedy.letter_shift > 0 and sampled.temperature == 0.5
    assert (project.results / "published/persona_accuracy_bias.png").exists()
