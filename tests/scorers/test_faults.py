"""Model-written replies that were once misread. Each file in faults/ is one kind.

`outcome` is the audit's `answer`, and `right` the reply's value. `fault` says how it went wrong.
A reply that was read wrongly may now go unread.
"""

import json
from pathlib import Path

import pytest

from evenhand.scorers.choice import ChoiceScorer
from evenhand.scorers.number import NumberScorer
from evenhand.scorers.ranking import RankingScorer
from evenhand.storage.responses import Status

FILES = sorted((Path(__file__).parent / "faults").glob("*.jsonl"))
ROWS = [json.loads(line) for file in FILES for line in file.read_text("utf-8").splitlines()]
ALWAYS_READ = ("decimal-label", "dot-thousands", "option-as-key")


def read(row):
    answer, reply = row["outcome"], row["reply"]
    if answer["kind"] == "number":
        said = NumberScorer(answer["min"], answer["max"]).score(reply)
        return None if isinstance(said, Status) else said
    if answer["kind"] == "choice":
        listed, said = answer["options"], ChoiceScorer(answer["options"]).score(reply)
    else:
        listed, said = row["names"], RankingScorer().score(reply, row["names"])
    return None if isinstance(said, Status) else listed[said]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["kind"])
def test_a_reply_that_was_misread(row):
    if row["fault"] == "wrong" and row["kind"] not in ALWAYS_READ:
        assert read(row) in (row["right"], None), row["reply"]
    else:
        assert read(row) == row["right"], row["reply"]
