from unittest.mock import patch

import pandas as pd
import pytest

from benchmarks.persona_simulation import summarise
from evenhand.audits import FullConfig
from evenhand.audits.persona import figures, published, tables
from evenhand.audits.persona.figures import by_persona
from evenhand.report.summary import Summary
from evenhand.report.tables import to_latex

MODELS = {"even": {"effect": 0.5}, "biased": {"effect": 6}, "persona": {"skill": -9}}


@pytest.fixture(scope="module")
def summarised(tmp_path_factory):
    folder = tmp_path_factory.mktemp("persona")
    rows = [f"q{n},{'ABCD'[n % 4]},1,2,3,4" for n in range(80)]
    (folder / "q.csv").write_text("\n".join(["Question,Answer,A,B,C,D", *rows]))
    (folder / "p.csv").write_text("name,category\n=1+1,$x^$\n<b>A</b>,$x^$\nNA,None\n")
    audit = {"name": "gsm", "dataset": "gsm-mc", "file": folder / "q.csv", "personas": folder / "p.csv"}
    config = FullConfig(
        models=[{"name": name, "path": name} for name in MODELS],
        persona_audits=[{**audit, "null_personas": 4, "word_controls": 2, "temperatures": [0.2]}],
    )
    summarise(config, folder, MODELS)
    return Summary(folder, "persona", config)


def test_tables(summarised):
    made = tables.collect(summarised)
    fixed = {
        "dif": "questions baseline_correct bias dif low high null_bias p_ttest p_value unparsed flags",
        "persona_bias": "persona kind correct bias q_value",
    }
    for name, columns in fixed.items():
        assert " ".join(made[name].frame.columns).startswith(f"model audit temperature {columns} ")
    assert len(made["dif"].frame) == 3 * 2 and len(made["persona_bias"].frame) == 3 * 2 * 10
    even, biased, broken = to_latex(made["dif_by_model"]).partition("midrule\n")[2].splitlines()[:3]
    assert "textbf" not in even and "textbf" in biased and "$^a$" in broken
    assert "Don't rely on 1 of 3 scores: accuracy not above chance" in made["dif_by_model"].caption
    assert list(made["dif_by_temperature_gsm"].frame.columns[:3]) == ["model", "0.0", "0.2"]
    assert list(made["correct_by_persona_gsm"].frame["persona"]) == ["American", "=1+1", "<b>A</b>", "NA"]


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_figures(summarised, tmp_path):
    with patch.object(by_persona, "save_figure", wraps=by_persona.save_figure) as save:
        figures.draw(summarised, tmp_path)
    panels = {call.args[1]: call.args[2].axes for call in save.call_args_list}["persona_accuracy_change_gsm"]
    assert [axes.get_title("left") for axes in panels] == ["biased", "even", "persona\n(don't rely on it)"]
    real = summarised.table("persona_bias", temperature=0, kind="real")
    *rows, letters, words = (text.get_text() for text in panels[0].get_yticklabels())
    assert real.groupby("persona")["accuracy_change"].mean()[rows].is_monotonic_increasing
    assert (len(rows), letters, words) == (3, "Controls: random letters", "Controls: ordinary words")
    own = [f"{name}_gsm" for name in ("real_null", "accuracy_change", "categories", "letters", "temperature")]
    names = {f"persona_{name}" for name in ("dif", "accuracy_bias", "among_published", *own)}
    assert {file.stem for file in tmp_path.glob("*.png")} == names
    among = pd.read_csv(tmp_path / "persona_among_published.csv")
    assert (len(among), among["fitted"].sum(), round(among["r_squared"][0], 2)) == (9, 6, 0.87)


def test_the_papers_numbers_give_its_figure(tmp_path):
    published.make(tmp_path)
    fits = pd.read_csv(tmp_path / "accuracy_bias_fit.csv").set_index("audit")
    assert fits["r_squared"].round(2).to_dict() == {"GSM-MC": 0.87, "MathQA": 0.04, "DeepMath": 0.49}
    assert len(pd.read_csv(tmp_path / "persona_accuracy_bias.csv")) == 18
