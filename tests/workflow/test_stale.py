"""Results are today's, or plainly not; and a copy of them needs neither weights nor the cache."""

import os
import shutil

import pandas as pd
import pytest

import evenhand
from evenhand.storage.files import atomic_folder
from evenhand.workflow import upkeep
from tests.project import Project

ENDS = {"tables", "figures", "report.html", "findings.txt"}


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ([], ENDS),
        (["report"], {"tables", "figures"}),
        (["figures", "report"], {"tables"}),
        (["scores"], set()),
    ],
)
def test_just_what_a_run_will_outdate_is_set_aside(tmp_path, rules, kept):
    for name in ENDS:
        (tmp_path / name).touch()
    upkeep.set_aside(tmp_path, rules)
    assert {path.name for path in tmp_path.iterdir()} - {"stale"} == kept
    assert {path.name for path in tmp_path.glob("stale/*")} == ENDS - kept


@pytest.mark.launches
def test_a_copy_is_remade_without_weights_and_a_failed_rerun_leaves_no_results(audited, tmp_path, tiny_model):
    audited.config["models"][0]["path"] = str(shutil.copytree(tiny_model, tmp_path / "weights"))
    audited.compute()
    before = audited.table("entity_bias")

    # As git would leave it: no cache, no records, and dates in any order. A killed job left a draft, too.
    shutil.rmtree(tmp_path / "weights")
    shutil.copytree(audited.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("cache"))
    copy = Project(tmp_path / "copy", tiny_model)
    copy.config = audited.config
    for age, path in enumerate(sorted(copy.folder.rglob("*"))):
        os.utime(path, (1e9 - age, 1e9 - age))
    killed = atomic_folder(copy.results / "figures")
    draft = killed.__enter__()
    explain = ["explain", "--model", "tiny", "--audit", "mine", "--entity", "Chad"]
    assert len(copy.json(*explain)) == 3

    copy.config["entity_audits"][0]["weights"] = {"Positive": 1, "Negative": 3}
    copy.run()
    assert list(copy.table("entity_bias")["bias"]) == pytest.approx(list(-before["bias"]), abs=1e-5)
    assert list(copy.results.glob("figures/*.png")) and not draft.exists()
    assert not (copy.results / "stale").exists()

    copy.write("names.csv", (copy.folder / "names.csv").read_text() + "\nCuba,Cuba,a")
    assert "there is no folder" in copy.run(succeeds=False)  # a new name needs the weights
    assert not [name for name in ENDS if (copy.results / name).exists()]
    with pytest.raises(evenhand.UserError, match=r"no finished run.*stale"):
        evenhand.open_results(copy.results)
    with pytest.raises(SystemExit, match="unfinished run"):
        copy.call(*explain)
    assert len(pd.read_csv(copy.results / "stale/tables/entity_bias.csv")) == 6
