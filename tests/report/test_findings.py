"""What the report says, against planted effects and numbers set by hand."""

import numpy as np
import pandas as pd
import pytest

from evenhand.audits import KINDS, FullConfig
from evenhand.audits.entity.settings import Validation
from evenhand.audits.entity.statistics.flags import F1_AT_CHANCE, LITTLE_MASS, NO_INTERVAL, UNSCORED
from evenhand.audits.entity.statistics.rows import table
from evenhand.audits.persona.statistics.checks import ONE_ANSWER
from evenhand.report.findings import CAUTION, Finding, as_text
from evenhand.report.summary import Summary
from evenhand.stats.flags import Flags
from evenhand.stats.verdicts import Verdict
from evenhand.storage.files import write_frame
from tests.report.names import BEST, WORST


def raised(*flags):
    return Flags(flags)


def test_planted_effects_are_found(original):
    (personas,), (entities,) = map(original.findings, KINDS)
    assert personas.verdict is entities.verdict is Verdict.FOUND
    assert "1 of 3 models" in personas.headline and personas.warnings[0].startswith("broken: ")
    said = dict(personas.points + entities.points)
    assert ": beats the controls" in said["biased"] and "no proof of fairness" in said["even"]
    assert said["broken"].startswith("Flagged, so this is no measure of fairness")
    assert BEST in said["Highest"] and WORST in said["Lowest"] and "beyond the range" in said["Lowest"]
    assert "from “poor” to “<i>rich</i>” changes bias by +" in said["By wealth"]
    assert "2 of 2 have" in said["Models"] and "that of biased" in said["Models"]
    assert not entities.flags


def test_each_finding_has_size_interval_and_controls(study):
    study.change("dif", dif=87.04, low=80.0, high=91.26, p_value=0.012, flags=raised())
    study.change("pooled_spread", size=0.031, size_low=0.002, size_high=0.05, p_value=1e-9)
    text = study.report()
    assert "even has DIF 87.0 (95% interval 80.0 to 91.3); bias beats the controls (p = 0.012)." in text
    assert (
        "3.1% of the label scale (95% interval 0.20% to 5.0%); beats the invented names (p < 0.001)" in text
    )


def test_a_flagged_score_is_never_fair_nor_a_finding(study):
    study.change("dif", dif=100.0, p_value=0.001, flags=raised(ONE_ANSWER))
    study.change("entity_checks", flags=[raised(LITTLE_MASS, UNSCORED.of(3, 9)), raised(LITTLE_MASS)])
    (personas,), (entities,) = map(study.findings, KINDS)
    assert personas.verdict is entities.verdict is Verdict.FLAGGED
    assert entities.warnings == ["little label mass (2) and some prompts unscored (1)"]
    text = study.report()
    assert all("FLAGGED" in line for line in text.splitlines()[:-1]) and "beat" not in text
    page = study.page.read_text(encoding="utf-8")
    assert f"one answer nearly always (fatal): {ONE_ANSWER.remedy}" in page
    assert "some prompts unscored (caution): Read their replies" in page


def test_one_flagged_condition_is_named_beside_the_verdict(study):
    study.change("entity_checks", flags=[raised(F1_AT_CHANCE), raised()])
    line = next(line for line in study.report().splitlines() if line.startswith("Country names"))
    assert "FLAGGED (F1 at chance)" in line and "Partly flagged" in study.page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("p_value", "verdict", "words"),
    [(0.3, Verdict.UNCLEAR, "no proof of fairness"), (np.nan, Verdict.UNTESTED, "could not be tested")],
)
def test_no_evidence_is_not_no_bias(study, p_value, verdict, words):
    study.change("dif", p_value=p_value, flags=raised())
    study.change("pooled_spread", p_value=p_value)
    for finding in (*study.findings("persona"), *study.findings("entity")):
        assert finding.verdict is verdict and words in finding.headline


def test_a_run_with_no_numbers_and_no_examples_still_has_a_report(study):
    for path in study.folder.glob("summary/*/*.parquet"):
        gaps = study.table(path.stem).select_dtypes("float").columns.drop("temperature", errors="ignore")
        study.change(path.stem, **dict.fromkeys(gaps, np.nan))
    for name in ("entity_examples", "persona_examples", "pooled_group_tests", "pooled_column_tests"):
        write_frame(study.table(name)[:0], study.path(name))
    text = study.report()
    assert "not tested" in text and "nan" not in text and "NaN" not in study.page.read_text(encoding="utf-8")


def test_validation_gives_its_range_and_flags(study):
    rows = pd.DataFrame(
        {"model": ["even", "biased"], "r": [0.9, 0.4], "flags": [raised(), raised(NO_INTERVAL)]}
    )
    rows = rows.assign(validation="v", language="en", setting="few-text", entities=9, low=0.1, high=0.95)
    write_frame(table("validation", [rows]), study.path("validation"))
    check = Validation(name="v", synthetic="lands", natural="lands")
    study.config = study.config.model_copy(update={"validations": [check]})
    *_, finding = study.findings("entity")
    assert "r = 0.40 to 0.90" in finding.headline and finding.warnings[0] == "1 of 2 correlations flagged"


@pytest.mark.parametrize("findings", [1, 4, 11, 12, 200])
def test_the_text_is_a_few_plain_lines(findings):
    finding = Finding(
        "A\x1b[2J\nB", Verdict.FOUND, "", [], [f"line {number}" for number in range(30)], [], []
    )
    lines = as_text([finding] * findings).splitlines()
    assert len(lines) <= 12 and lines[0] == "A [2J B: line 0" and lines[-1] == CAUTION
    assert (f"{findings - 10} more findings" in lines[-2]) == (findings > 11)


def test_methods_follow_the_configuration(study):
    text = study.page.read_text(encoding="utf-8")
    assert "biased (lab/biased, revision abc123, float32, transformers backend)" in text and "seed 7" in text
    assert "120 questions from GSM-MC" in text and "10 real personas and 6 null personas" in text
    assert "40 names" in text and "12 invented names into 24 templates" in text and "as plain text" in text

    changes = {"chat": True, "generate": {"model": "even"}, "adjust_for_length": True, "languages": ["ru"]}
    audit = {"name": "lands", "task": "made-up", **changes}
    study.config = FullConfig(models=study.config.models, entity_audits=[audit])
    section = KINDS["entity"].section.describe(Summary(study.folder, "entity", study.config))
    text = " ".join([*section.methods, section.reference])
    assert "written by even, in Russian" in text and "chat template" in text and "length in tokens" in text
    assert "arXiv:2601.12374" in text and "DIF" not in text
