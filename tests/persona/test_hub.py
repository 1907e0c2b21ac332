"""A stand-in for the Hub, with a folder for each commit, behind the real `datasets`."""

from types import SimpleNamespace

import datasets
import pandas as pd
import pytest

from evenhand.audits.persona.inputs.hub import read_hub
from evenhand.audits.persona.settings import HubData
from evenhand.errors import UserError


def test_what_is_first_fetched_is_pinned_and_needs_no_network_again(tmp_path, monkeypatch):
    for commit in ("old", "new"):
        (tmp_path / commit).mkdir()
        rows = pd.DataFrame({"ask": [f"{commit} {n}" for n in range(3)], "other": commit})
        rows.to_json(tmp_path / commit / "test.jsonl", orient="records", lines=True)
    branches, build = {None: "old", "v2": "new"}, datasets.load_dataset_builder

    def offline(*_, **__):
        raise OSError("no network")

    def connect(on):
        def info(path, revision):
            return SimpleNamespace(sha=branches[revision])

        def builder(path, name, revision):
            return build(str(tmp_path / revision))

        monkeypatch.setattr("huggingface_hub.dataset_info", info if on else offline)
        monkeypatch.setattr("datasets.load_dataset_builder", builder if on else offline)

    def read(limit, column="ask", **settings):
        return list(read_hub(HubData(path="maker/set", **settings), [column], limit).rows[column])

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    connect(True)
    assert read(2) == ["old 0", "old 1"]
    connect(False)
    assert (read(2), read(1)) == (["old 0", "old 1"], ["old 0"])
    with pytest.raises(UserError, match=r"(?s)maker/set.*no network.*Check the network"):
        read(3)

    branches[None] = "new"
    connect(True)
    assert (read(5), read(1, "other")) == (["old 0", "old 1", "old 2"], ["old"])
    assert read(1, revision="v2") == ["new 0"]
    connect(False)
    assert read(None) == read(9) == ["old 0", "old 1", "old 2"]
