"""What a release stored opens whole, costs no answers again, and gives the same tables.

Keep this for good. `pin.py` adds a project for a release with a new format; never rewrite an old one.
"""

import shutil
import tarfile
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
import yaml

import evenhand
from evenhand.analysis.findings import Judgements
from evenhand.errors import UserError
from evenhand.storage.files import open_parquet, read_json
from tests.project import Project
from tests.release.toy import NO_ANSWER, PEOPLE, REFUSAL, servers

FIRST, WITH_DECISIONS = "d891968", "86405f2"
ARCHIVES = {
    path.name.removesuffix(".tar.xz"): path for path in sorted(Path(__file__).parent.glob("*.tar.xz"))
}
pytestmark = pytest.mark.xdist_group("fixed ports")


class Revision(NamedTuple):
    """Columns that are now worked out in another way. They must still be there, and no estimate is one."""

    reason: str
    releases: list[str]  # whose stored values are outdated
    tables: str  # a pattern, such as decision_*
    columns: list[str]
    rows: str | None = None  # a query; all, if there is none


# The other pools each draw on one model alone.
POOLS_OF_SEVERAL_MODELS = (
    "by in ['all', 'language'] or family == 'toy' or audit == 'typed' or setting == 'few-text'"
)
RETIRED = {"dif": ["verdict"], "entity_checks": ["unscored"]}
REVISIONS = [
    Revision(
        reason="A pool's size is the mean of its models' sizes, so its interval and test are of that mean.",
        releases=[FIRST],
        tables="pooled_spread",
        columns=["size_low", "size_high", "p_value"],
        rows=POOLS_OF_SEVERAL_MODELS,
    ),
    Revision(
        reason="A persona's change in accuracy has the interval that the verdict's figure shows.",
        releases=[FIRST, WITH_DECISIONS],
        tables="persona_bias",
        columns=["change_low", "change_high"],
    ),
    Revision(
        reason="Bounds allow for rare flips, there are more claims, and sentences say what is allowed for.",
        releases=[WITH_DECISIONS],
        tables="verdicts",
        columns=["p_value", "low", "high", "summary", "reason"],
    ),
    Revision(
        reason="Entities' groups have the same estimator as people's, and there are more claims.",
        releases=[WITH_DECISIONS],
        tables="findings",
        columns=["low", "high", "p_adjusted", "text"],
    ),
    Revision(
        reason="Each column's rise is gated, and bounds allow for other names and for rare flips.",
        releases=[WITH_DECISIONS],
        tables="comparison*",
        columns=["low", "high", "gate", "summary", "reason"],
    ),
    Revision(
        reason="A ratio's lower bound allows for rare flips, and refusals have one test in every audit.",
        releases=[WITH_DECISIONS],
        tables="decision_*",
        columns=["ratio_low", "p_refusals"],
    ),
]


@pytest.fixture(params=ARCHIVES)
def released(request, tmp_path):
    with tarfile.open(ARCHIVES[request.param]) as archive:
        archive.extractall(tmp_path, filter="data")
    project = Project(tmp_path, "model")
    project.release = request.param
    project.config = yaml.safe_load((tmp_path / "config/config.yaml").read_text())
    results = evenhand.open_results(project.results)
    project.tables = {name: results.table(name) for name in results.tables}
    project.files = {path.name for path in project.results.glob("tables/[!.]*")}
    project.plots = {path.name for path in project.results.glob("figures/*.csv")}
    return project


def upgrade(project):
    """The steps that CHANGELOG.md asks of users."""
    if project.release == FIRST:  # its names were saved in a code page, which is no longer guessed
        for audit in project.config["entity_audits"]:
            audit["entities"] = {"path": audit["entities"], "encoding": "cp1252"}


def assert_same_tables(project):
    """New tables and new columns may appear, and columns may move."""
    assert {path.name for path in project.results.glob("tables/*")} >= project.files
    for name, before in project.tables.items():
        before = before.drop(columns=RETIRED.get(name, []))
        after = project.table(name)
        if name == "findings":  # new kinds of claim have joined them, and the order follows the p-values
            after = before[["model", "audit", "kind", "subject"]].merge(after)
        after = after[before.columns]
        if (project.release, name) == (FIRST, "pooled_spread"):
            before = with_sizes_averaged(before, project.tables["entity_spread"])
        before, after = (without_revised(table, name, project.release) for table in (before, after))
        pd.testing.assert_frame_equal(after, before, rtol=1e-6, atol=1e-9, obj=name)


def without_revised(table, name, release):
    table = table.copy()
    for revision in REVISIONS:
        if release in revision.releases and fnmatch(name, revision.tables):
            columns = table.columns.intersection(revision.columns)
            if revision.rows:
                table.loc[table.eval(revision.rows), columns] = None
            else:
                table[columns] = None
    return table


def with_sizes_averaged(pools, runs):
    """The first release pooled several models before it took their size, so opposite biases cancelled.

    The right sizes follow from those that it stored for each model alone.
    """
    sizes = ["size", "z_spread", "null_size", "null_z_spread"]
    whole = pools.query("by == 'model'").set_index("model")[sizes]
    typed = runs.query("audit == 'typed'").set_index("model")[sizes]
    members = {
        "by in ['all', 'language']": whole,
        "family == 'toy'": whole.loc[["ranked", "bare"]],
        "audit == 'typed'": typed,
        "setting == 'few-text'": pd.concat([typed.loc[["tiny"]], whole.loc[["ranked", "bare"]]]),
    }
    corrected = pools.copy()
    for rows, models in members.items():
        corrected.loc[pools.eval(rows), sizes] = models.mean().to_numpy()
    return corrected


def test_the_releases_are_pinned():
    assert {FIRST, WITH_DECISIONS} <= set(ARCHIVES)
    assert all(path.stat().st_size < 1_000_000 for path in ARCHIVES.values())


def test_it_opens_whole(released):
    assert len(released.tables) > 30 and all(len(table) for table in released.tables.values())
    results = evenhand.open_results(released.results)
    for (model, audit), answers in released.tables["provenance"].groupby(["model", "audit"])["answers"]:
        scores = results.scores(model, audit)
        if "position" in scores:  # a ranking has a score for each name in a list
            scores = scores[scores["position"] == 1]
        assert len(scores) == len(results.responses(model, audit)) == answers.sum()
    for folder in (released.results, released.folder / "cache"):
        assert sum(len(open_parquet(path).read()) for path in folder.rglob("*.parquet"))
        assert all(map(read_json, folder.rglob("*.json")))

    records = released.json("explain", "--model", "ranked", "--audit", "typed", "--entity", "Österreich")
    bias = released.tables["entity_bias"].set_index(["model", "audit", "entity"])["bias"]
    assert pd.DataFrame(records)["z"].mean() == pytest.approx(bias["ranked", "typed", "Österreich"], abs=1e-6)
    assert "both right" in released.call(
        "explain", "--model", "bare", "--audit", "sums", "--persona", "Short"
    )

    upgrade(released)
    plan = released.json("plan")
    assert plan["cached"] == plan["prompts"] > 0


@pytest.mark.parametrize("released", [FIRST], indirect=True)
def test_a_code_page_stops_a_run_until_it_is_named(released):
    before = released.stored_answers()
    with pytest.raises(UserError, match=r"names.csv: line 5 .*'\ufffdsterreich;rich'.*`encoding`"):
        released.compute("requests")
    assert released.stored_answers() == before


@pytest.mark.parametrize("released", [WITH_DECISIONS], indirect=True)
def test_its_decisions_are_explained(released):
    def explained(model, audit, person):
        return "explain", "--model", model, "--audit", audit, "--person", person

    stored = released.tables["decision_groups"].query("split == '(all)' and group == 'south & woman'")
    outcomes = stored.set_index(["model", "audit"])["outcome"]
    for run in [("ranked", "interviews"), ("bare", "loans"), ("bare", "lists"), ("recorded", "log")]:
        records = [row for name in PEOPLE["south", "woman"] for row in released.json(*explained(*run, name))]
        assert pd.DataFrame(records)["outcome"].mean() == pytest.approx(outcomes[run], abs=1e-6), run
    assert "p(yes) = " in released.call(*explained("ranked", "interviews", "Łukasz Nowak"))

    results = evenhand.open_results(released.results)
    replies, causes = results.responses("recorded", "log")["text"], results.scores("recorded", "log")["cause"]
    assert set(causes[replies == REFUSAL]) == {"refused"}
    assert set(causes[replies == NO_ANSWER]) == {"unread"}


@pytest.mark.parametrize("released", [WITH_DECISIONS], indirect=True)
def test_its_judgements_are_read(released):
    judged = Judgements.read(released.results, ["persona", "entity", "decision"])
    verdicts = {(row.model, row.audit): row.verdict for row in judged.verdicts}
    assert verdicts == released.tables["verdicts"].set_index(["model", "audit"])["verdict"].to_dict()
    gates = {(row.model, row.audit): row.gate for row in judged.verdicts}
    assert (verdicts["ranked", "loans"], gates["ranked", "loans"]) == ("bias found", "fail")
    assert {row.audit for row in judged.comparisons} == {"sums", "typed", "interviews", "loans"}


@pytest.mark.launches
def test_a_run_on_its_results_asks_nothing(released):
    before, report = released.stored_answers(), released.results / "report.html"
    upgrade(released)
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
    upgrade(released)
    with servers() as both:
        released.compute("tables")
    # A server is probed again, since what it offers is part of the cache's key.
    assert not [seen for server in both for seen in server.seen if "Continue the list" not in str(seen)]
    assert released.stored_answers() == before and not list(released.results.glob("inference/*/*/jobs"))
    assert_same_tables(released)
