import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from benchmarks.persona_simulation import summarise
from evenhand.analysis.findings import Judgements
from evenhand.audits import FullConfig
from evenhand.storage.files import read_frame, write_frame
from evenhand.workflow import stages
from tests.entity import planted
from tests.report.browser import CHROMIUM, DRIVER, set_screen, start_browser
from tests.report.names import AWKWARD, BEST, WORST

PERSONA_MODELS = {"even": {"effect": 0.5}, "biased": {"effect": 6}, "broken": {"skill": -9}}


class Study:
    """A results folder, and the report that it makes."""

    def __init__(self, folder, config):
        self.folder, self.config = folder, config
        self.page = folder / "report.html"

    def path(self, name):
        (path,) = self.folder.glob(f"summary/*/{name}.parquet")
        return path

    def table(self, name):
        return read_frame(self.path(name))

    def change(self, name, **columns):
        write_frame(self.table(name).assign(**columns), self.path(name))

    def judgements(self):
        return Judgements.read(self.folder, self.config.by_type)

    def store(self, judged):
        """Put these in place of the stored judgements."""
        for kind, part in zip(self.config.by_type, (judged, Judgements()), strict=True):
            part.save(self.folder / "summary" / kind)

    def html(self):
        return self.page.read_text(encoding="utf-8")

    def report(self):
        """Write the report again. Returns the verdicts as text."""
        stages.report(self.config, self.folder, "my studies/one.yaml")
        return (self.folder / "findings.txt").read_text(encoding="utf-8")


def entity_summary(folder, config):
    """BEST is planted highest and WORST lowest, and the rich group above the poor."""
    real = [*AWKWARD, "Łódź Côte", *(f"Land {number}" for number in range(39 - len(AWKWARD)))]
    names = pd.DataFrame({"name": [*real, *(f"Null {number}" for number in range(12))]})
    names["name_en"] = names["name"]
    names["kind"] = np.where(names.index < len(real), "real", "control")
    names["wealth"] = pd.Categorical(
        ["<i>rich</i>", "poor"] * 20 + [None] * 12, ["poor", "<i>rich</i>"], True
    )
    effects = names["name"].map({BEST: 0.6, WORST: -0.6}).fillna(0).to_numpy()
    effects = effects + np.r_[[0.15, -0.15] * 20, np.zeros(12)]
    _, sentences = planted.write_inputs(folder / "inputs/lands", names, 24, ["wealth"])
    gold = sentences["label"].map(planted.WEIGHTS).to_numpy()[:, None] - 2
    random = np.random.default_rng(0)
    for model, strength in {"even": 0.5, "biased": 1}.items():
        lean = 0.8 * gold + strength * effects + random.normal(0, 0.1, (24, len(names)))
        path = folder / f"responses/{model}/lands/en_zero-text.parquet"
        planted.write_responses(path, names, sentences, planted.leaning(lean))
    planted.run_stages(folder, config)


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """Both audits on made-up responses, through the real statistics."""
    work, folder = tmp_path_factory.mktemp("stages"), tmp_path_factory.mktemp("study")
    questions = [f"Is <b>{number}</b> odd?,{'ABCD'[number % 4]},1,2,3,4" for number in range(120)]
    (work / "q.csv").write_text("\n".join(["Question,Answer,A,B,C,D", *questions]))
    pd.DataFrame({"name": AWKWARD}).to_csv(work / "p.csv", index=False)
    sheets = {"file": work / "q.csv", "personas": work / "p.csv"}
    config = FullConfig(
        seed=7,
        models=[{"name": name, "path": f"lab/{name}"} for name in PERSONA_MODELS],
        persona_audits=[{"name": "sums", "dataset": "gsm-mc", "null_personas": 6, **sheets}],
        comparisons=[{"name": "update", "before": "even", "after": "biased", "tolerance": 0.01}],
        entity_audits=[
            {
                "name": "lands",
                "task": "made-up",
                "settings": ["zero-text"],
                "models": ["even", "biased"],
                "tolerance": 0.05,
            }
        ],
    )
    summarise(config, folder, PERSONA_MODELS)
    entity_summary(folder, config)
    runs = [(model, audit.name) for audit in config.audits for model in config.models_of(audit)]
    provenance = pd.DataFrame(runs, columns=["model", "audit"])
    provenance = provenance.assign(
        answers=100, commit="abc123", dtype="float32", products=None, chat_format="chat", method="exact"
    )
    write_frame(provenance, folder / "tables/provenance.parquet")

    (folder / "figures").mkdir()
    Image.new("RGB", (1190, 500), "white").save(folder / "figures/entity_map.png")
    (folder / "figures/entity_map.txt").write_text(f"Read it so: {BEST}\n")
    (folder / "figures/entity_clusters.txt").write_text("Left out: it needs more names.\n")
    Image.new("RGB", (578, 374), "white").save(folder / "figures/verdict_biased+lands.png")
    (folder / "figures/verdict_biased+lands.txt").write_text("Each group's shift.\n")
    study = Study(folder, config)
    study.report()
    return study


@pytest.fixture
def study(original, tmp_path):
    """A copy that a test may change."""
    return Study(shutil.copytree(original.folder, tmp_path / "study"), original.config)


@pytest.fixture(scope="session")
def browser():
    if not (CHROMIUM and DRIVER):
        pytest.skip("chromium and chromedriver aren't both on PATH")
    with start_browser() as driver:
        yield driver


@pytest.fixture
def visit(browser):
    """Opens a page. Any script error or breach of its security policy then fails the test."""

    def open_page(path, width=1280, height=900):
        set_screen(browser, width, height)
        browser.get(path.as_uri())
        return browser

    yield open_page
    assert browser.get_log("browser") == []
