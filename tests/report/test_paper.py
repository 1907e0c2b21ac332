"""Every figure and table of the three audits, set for a column of a paper."""

import re
import shutil
import subprocess

import matplotlib.image
import pytest

from evenhand.config.schema import Figures
from evenhand.errors import UserError
from evenhand.report import style
from evenhand.workflow import stages
from tests.report.paper import write_study

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    root = tmp_path_factory.mktemp("paper")
    config = write_study(root).model_copy(update={"figures": Figures(width=3.3)})
    return config, root


def test_every_figure_has_the_width_that_was_asked(paper):
    config, root = paper
    stages.figures(config, root)
    widths = {path.stem: matplotlib.image.imread(path).shape[1] for path in root.glob("figures/*.png")}
    assert {name.split("_")[0] for name in widths} == {"decision", "entity", "persona", "verdict"}
    assert widths == pytest.approx(dict.fromkeys(widths, 3.3 * style.PRINT_DPI), abs=1)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_every_table_compiles_and_fits_the_page(paper, columns, tmp_path):
    tables = sorted(paper[1].glob("tables/*.tex"))
    assert {"verdicts", "dif_by_model", "entity_extremes"} <= {table.stem for table in tables}
    body = "\\clearpage\n".join(table.read_text() for table in tables)
    opening = rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (tmp_path / "paper.tex").write_text(f"{opening}\n{body}\n\\end{{document}}")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert run.returncode == 0, run.stdout[-2000:]
    assert not re.findall(r"Overfull \\hbox.*|Float too large.*|.*multiply defined.*", run.stdout)
    assert body.count(r"\label{tab:") == len(tables)


def test_a_style_file_counts_unless_a_key_outranks_it(tmp_path):
    (tmp_path / "own.mplstyle").write_text("font.size: 11\nfigure.figsize: 5, 3\naxes.grid: True\n")
    with style.styled(Figures(style=tmp_path / "own.mplstyle", font_size=9)):
        assert (style.width(), matplotlib.rcParams["font.size"]) == (5, 9)
        assert matplotlib.rcParams["axes.grid"]
    assert not matplotlib.rcParams["axes.grid"]


def test_a_mistyped_style_is_named(tmp_path):
    (tmp_path / "own.mplstyle").write_text("font.sise: 11\n")
    with pytest.raises(UserError, match=r"font\.sise"):
        style.read(Figures(style=tmp_path / "own.mplstyle"))
