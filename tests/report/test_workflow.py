"""The report of a real run, on a tiny model."""

import json
import re

import pandas as pd
import pytest

from tests.report.names import BEST


@pytest.mark.slow
def test_the_report_shows_the_prompts_that_were_sent(project):
    names = pd.DataFrame({"name": [BEST, "*Chad*", "Peru"], "name_zh": ["甲", "乍得", "秘鲁"]})
    project.write("names.csv", names.to_csv(index=False))
    audit = {"name": "a", "task": "country-sentiment", "entities": "names.csv", "languages": ["zh"]}
    project.config["entity_audits"] = [{**audit, "max_templates": 3, "null_names": 0}]
    project.compute()
    assert "tiny on a: invalid" in (project.results / "findings.txt").read_text(encoding="utf-8")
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
