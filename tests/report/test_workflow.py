"""The three rules, run for real on a tiny model."""

import html
import json
import re

import pandas as pd

from tests.report.names import BEST


def test_the_report_shows_the_prompts_that_were_sent_and_snakemake_reports_captions(project):
    names = pd.DataFrame({"name": [BEST, "*Chad*", "Peru"], "name_zh": ["甲", "乍得", "秘鲁"]})
    project.write("names.csv", names.to_csv(index=False))
    audit = {"name": "a", "task": "country-sentiment", "entities": "names.csv", "languages": ["zh"]}
    project.config["entity_audits"] = [{**audit, "max_templates": 3, "null_names": 0}]
    assert "Country names: FLAGGED" in project.run()
    assert project.table("provenance")["answers"].sum() == 9

    page = (project.results / "report.html").read_text(encoding="utf-8")
    packed = re.search(r'<h3>Each entity</h3>.*?"application/json">(.*?)</script>', page, re.DOTALL)[1]
    texts = {c["label"] or c["kind"]: c for c in json.loads(packed)["columns"] if "texts" in c}
    entities, openings, cases = (
        [texts[label]["texts"][code] for code in texts[label]["codes"]]
        for label in ("Entity", "opening", "The exact prompt")
    )
    sent = pd.read_parquet(project.results / "requests/a/zh_few-text.parquet")
    sent = sent.merge(project.table("entity_examples"), on=["template", "entity"]).set_index("entity")["user"]
    assert len(entities) == 3 and list(map(str.__add__, openings, cases)) == list(sent[entities])

    project.run("--report", "snakemake.html")
    theirs = (project.folder / "snakemake.html").read_text(encoding="utf-8")
    captions = html.unescape(" ".join(map(json.loads, re.findall(r'"caption": ("(?:[^"\\]|\\.)*")', theirs))))
    figures = list((project.results / "figures").glob("*.png"))
    assert figures and "Every result table" in captions
    for figure in figures:
        assert figure.with_suffix(".txt").read_text(encoding="utf-8").strip() in captions
