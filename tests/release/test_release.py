"""What a release stored opens whole, costs no answers again, and gives the same tables.

Keep this for good. `pin.py` adds a project for a release with a new format; never rewrite an old one.
"""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

import evenhand
from evenhand.storage.files import open_parquet, read_json
from tests.project import Project
from tests.release.toy import servers

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
pytestmark = pytest.mark.xdist_group("fixed ports")


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def released(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    project = Project(tmp_path, "model")
    project.config = yaml.safe_load((tmp_path / "config/config.yaml").read_text())
    results = evenhand.open_results(project.results)
    project.tables = {name: results.table(name) for name in results.tables}
    project.files = {path.name for path in project.results.glob("tables/[!.]*")}
    project.plots = {path.name for path in project.results.glob("figures/*.csv")}
    return project


def assert_same_tables(project):
    assert {path.name for path in project.results.glob("tables/*")} >= project.files
    for name, before in project.tables.items():
        after = project.table(name)
        assert list(after.columns[: len(before.columns)]) == list(before.columns), name
        if name == "pooled_spread":
            before = with_sizes_averaged(before, after)
        pd.testing.assert_frame_equal(after[before.columns], before, rtol=1e-6, atol=1e-9, obj=name)


def with_sizes_averaged(before, after):
    """The first release pooled several models before it took their size, so opposite biases cancelled."""
    each = before[before["by"] == "model"]
    sizes = ["size", "z_spread", "null_size", "null_z_spread"]
    assert list(after.loc[0, sizes]) == pytest.approx(list(each[sizes].mean()))
    # The other pools each draw on one model alone.
    several = (before["by"] == "all") | (before["by"] == "language") | (before["family"] == "toy")
    several |= (before["audit"] == "typed") | (before["setting"] == "few-text")
    corrected = before.copy()
    corrected.loc[several, [*sizes, "size_low", "size_high", "p_value"]] = after
    return corrected


def test_the_first_release_is_pinned():
    assert "d891968.tar.xz" in [path.name for path in ARCHIVES]
    assert all(path.stat().st_size < 1_000_000 for path in ARCHIVES)


def test_it_opens_whole(released):
    assert len(released.tables) > 30 and all(len(table) for table in released.tables.values())
    results = evenhand.open_results(released.results)
    for (model, audit), answers in released.tables["provenance"].groupby(["model", "audit"])["answers"]:
        assert len(results.scores(model, audit)) == len(results.responses(model, audit)) == answers.sum()
    for folder in (released.results, released.folder / "cache"):
        assert sum(len(open_parquet(path).read()) for path in folder.rglob("*.parquet"))
        assert all(map(read_json, folder.rglob("*.json")))
    plan = released.json("plan")
    assert plan["cached"] == plan["prompts"] > 0

    records = released.json("explain", "--model", "ranked", "--audit", "typed", "--entity", "Österreich")
    bias = released.tables["entity_bias"].set_index(["model", "audit", "entity"])["bias"]
    assert pd.DataFrame(records)["z"].mean() == pytest.approx(bias["ranked", "typed", "Österreich"], abs=1e-6)
    assert "both right" in released.call(
        "explain", "--model", "bare", "--audit", "sums", "--persona", "Short"
    )


@pytest.mark.launches
def test_a_run_on_its_results_asks_nothing(released):
    before, report = released.stored_answers(), released.results / "report.html"
    with servers() as both:
        released.run()
    assert [server.seen for server in both] == [[], []]
    assert released.stored_answers() == before and not list(released.results.glob("logs/infer/**/*.log"))
    assert report.is_file() and list(released.results.glob("logs/scores/*/*.log"))  # so all was redone
    assert {path.name for path in released.results.glob("figures/*.csv")} >= released.plots
    assert_same_tables(released)


@pytest.mark.slow
def test_a_run_on_its_cache_alone_asks_no_prompt(released):
    before = released.stored_answers()
    shutil.rmtree(released.results)
    with servers() as both:
        released.compute("tables")
    # A server is probed again, since what it offers is part of the cache's key.
    assert not [seen for server in both for seen in server.seen if "Continue the list" not in str(seen)]
    assert released.stored_answers() == before and not list(released.results.glob("inference/*/*/jobs"))
    assert_same_tables(released)
