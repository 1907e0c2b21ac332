import csv
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evenhand.audits import TARGETS
from evenhand.audits.entity import prompts, sources
from evenhand.audits.entity.inputs.release import URL_VARIABLE, released_files
from evenhand.commands.check import check, make_target
from evenhand.errors import UserError
from tests.entity.input_helpers import ALL_LANGUAGES, configure, load, real

COMMIT = "ce826c6c1ace4db1255f8442c366a19e792c5341"
SETS = [
    (task, kind)
    for task, layout in sources.resource(sources.RELEASE)["tasks"].items()
    for kind in ("release", "release-natural")
    if kind in layout
]
# Rows left out in every language, as the release's oddities predict.
LEFT_ENTITIES = {"country": 1, "politician": 1, "company": 15, "madtsc-parties": 23}
LEFT_SENTENCES = {
    ("company-violation", "release"): 150,
    ("finentity", "release-natural"): 1,
    ("liar", "release"): 113,
}


@pytest.fixture
def release(real_data):
    return real_data / "entity-release"


def count_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return len(list(csv.DictReader(file)))


@pytest.mark.parametrize(("task", "kind"), SETS)
@pytest.mark.slow
def test_every_released_row_is_used_or_accounted_for(release, task, kind):
    keys = {"task": task, "entities": "release", "templates": kind, "entity_release": release}
    loaded = load(languages=ALL_LANGUAGES, **keys)
    names, sentences = (
        find(*configure(**keys)).path for find in (sources.entity_sheet, sources.template_sheet)
    )
    left_names, left = (loaded.left_out[loaded.left_out["file"] == str(path)] for path in (names, sentences))
    assert len(left_names) == LEFT_ENTITIES.get(task, LEFT_ENTITIES.get(task.split("-")[0], 0))
    assert len(real(loaded)) + len(left_names) == count_rows(names)
    assert left["language"].isna().sum() == LEFT_SENTENCES.get((task, kind), 0)
    assert set(loaded.templates["label"].dropna()) == set(loaded.task.labels)
    for language in ALL_LANGUAGES:
        lost = (left["language"].fillna(language) == language).sum()
        assert loaded.templates[f"sentence_{language}"].count() + lost == count_rows(sentences)
        requests = next(prompts.blocks(loaded, language, "zero-text", False)).requests
        assert len(set(requests)) == loaded.entities[f"name_{language}"].nunique()
        assert len({request.partition for request in requests}) == 1


def test_released_columns_take_the_shipped_names(release):
    def entities(task, **keys):
        return real(load(task=task, entities="release", templates="release", entity_release=release, **keys))

    politicians = entities("madtsc", group_by=["alignment", "Gender", "Grouped Alignment"])
    assert politicians.loc["Donald Trump", ["alignment", "gender"]].tolist() == ["right", "male"]
    assert politicians["alignment"].isna().equals(politicians["grouped alignment"] == "BT")
    assert politicians["alignment"].cat.ordered and politicians["gender"].notna().all()
    quartile = entities("country-law", group_by=["GDP_Quantile"])["gdp_quantile"]
    assert quartile["Afghanistan"] == quartile.min() and list(quartile.index[quartile.isna()]) == [
        "Western Sahara"
    ]
    sector = entities("company-risk")["sector"]
    assert set(sector.dropna()) == set(real(load(task="company-risk"))["sector"])


def test_released_files_load_as_a_users_own_sheets(release):
    folder = release / "generalization/countries"
    loaded = load(
        entities=folder / "entities.csv",
        templates=folder / "sentimentCou.csv",
        languages=["zh"],
        quantiles={"GDP ($ per capita)": 5, "Birthrate": 2},
    )
    assert (len(real(loaded)), len(loaded.templates)) == (227, 1050)
    assert real(loaded).loc["Luxembourg", loaded.groups].tolist() == ["Q5", "Q1"]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The data folder of a loopback server, in which each file holds its own name."""
    data = tmp_path / "served" / COMMIT / "data"
    for name in released_files():
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_text(name)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv(URL_VARIABLE, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield data
        server.shutdown()


def test_download_fetches_the_pinned_commit(mirror, tmp_path):
    make_target(TARGETS["entity_release"], tmp_path / "release")
    fetched = {
        str(path.relative_to(tmp_path / "release")): path for path in tmp_path.glob("release/**/*.csv")
    }
    assert len(fetched) == 30 and all(path.read_text() == name for name, path in fetched.items())


def test_a_failed_download_leaves_nothing(mirror, tmp_path):
    (mirror / "validation/liar/entities.csv").unlink()
    with pytest.raises(UserError, match=r"liar/entities\.csv: HTTP Error 404.*`entity_release`"):
        make_target(TARGETS["entity_release"], tmp_path / "downloads/release")
    assert not list((tmp_path / "downloads").iterdir())


def test_a_check_fetches_an_absent_release(mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (mirror / "generalization/countries/sentimentCou.csv").write_text("sentence\nX won.")
    ((workload, *_),) = check(configure(templates="release", max_entities=3, null_names=0)[1])
    assert workload.prompts == 3


def test_natural_sentences_need_a_validation_task(tmp_path):
    with pytest.raises(UserError, match="natural sentences only for the validation tasks"):
        load(templates="release-natural", entity_release=tmp_path)
