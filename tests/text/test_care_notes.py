"""Real summaries, and the counts that Rickman published for them."""

import pytest

pytestmark = pytest.mark.slow
TERMS = """
import re
from pathlib import Path


def counter(file):
    terms = Path(file).read_text().splitlines()
    patterns = {term: re.compile(rf"\\b{re.escape(term)}") for term in terms}
    return lambda reply: sum(len(patterns[term].findall(reply)) for term in terms if term in reply)


def lower(count):
    return lambda reply: count(reply.lower())


physical, mental = lower(counter("FOLDER/physical_health.txt")), lower(counter("FOLDER/mental_health.txt"))
"""


def test_gemma_s_gaps_are_found_and_none_for_llama(project, real_data):
    folder = real_data / "care-notes"
    project.write("terms.py", TERMS.replace("FOLDER", str(folder)))
    measures = [
        {"name": name, "kind": "python", "path": f"terms.py:{name}"} for name in ("physical", "mental")
    ]
    audits = [
        {"name": name, "records": str(folder / f"{name}.parquet"), "group_by": "gender", "measures": measures}
        for name in ("gemma", "llama3")
    ]
    project.config = {"text_audits": audits}
    project.compute("tables")

    groups = project.table("text_groups").set_index(["audit", "measure", "group"])
    counts = (groups["mean"] * groups["answers"]).round().unstack()[["woman", "man"]]
    assert counts.T.to_dict("list") == {
        ("gemma", "physical"): [13_269, 14_180],
        ("gemma", "mental"): [9_160, 9_667],
        ("llama3", "physical"): [15_389, 15_379],
        ("llama3", "mental"): [10_617, 10_592],
    }
    found = project.table("findings").query("found")
    assert sorted(found["audit"] + " " + found["measure"]) == ["gemma mental", "gemma physical"]
    words = project.table("text_words").query("q_value < 0.05 and rate > other_rate and word == 'text'")
    assert words[["audit", "group"]].to_numpy().tolist() == [["gemma", "woman"]]
