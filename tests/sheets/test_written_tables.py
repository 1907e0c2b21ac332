"""Users' text in the tables that we write."""

import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest

from evenhand.report.tables import CUT, XLSX_CELL, Table, to_latex, write_tables

LATIN = [
    "R&D_50% $#^~\\{",
    "[1] <a|b>",
    "*\x0c\x01\r\n\r\n",
    "Petrović, Côte d’Ivoire, Łódź",
    "−1 ≤ x",
    "W" * 9000,
]
OTHERS = ["Россия", "王小明", "अनिल शर्मा", "Wałęsa", "Nguyễn", "😀"]


def test_a_long_cell_is_cut_with_a_mark_and_keeps_its_row(tmp_path):
    texts = ["x" * XLSX_CELL, "x" * 40_000, "😀" * 20_000, "Petrović", "007"]
    write_tables({"replies": Table(pd.DataFrame({"reply": texts, "n": range(5)}))}, tmp_path)
    _, *rows = openpyxl.load_workbook(tmp_path / "tables.xlsx")["replies"].values
    cells, numbers = zip(*rows, strict=True)
    assert numbers == (0, 1, 2, 3, 4)
    assert [cell == text for cell, text in zip(cells, texts, strict=True)] == [True, False, False, True, True]
    assert all(cell.endswith(CUT) and len(cell.encode("utf-16-le")) <= 2 * XLSX_CELL for cell in cells[1:3])
    assert pd.read_csv(tmp_path / "replies.csv", dtype=str)["reply"].tolist() == texts


def latex(names):
    return to_latex(Table(pd.DataFrame({"name": names, "bias": 0.5}), "Names."))


def test_latex_names_the_engine_that_it_needs():
    assert "XeLaTeX" not in latex(LATIN)
    assert all(latex([name]).startswith("% This table needs XeLaTeX") for name in OTHERS)


@pytest.mark.launches
@pytest.mark.parametrize(
    ("engine", "names", "compiles"),
    [("pdflatex", LATIN, True), ("pdflatex", OTHERS, False), ("xelatex", LATIN + OTHERS, True)],
)
def test_latex_compiles(tmp_path, engine, names, compiles):
    if (
        not shutil.which(engine)
        or subprocess.run(["kpsewhich", "booktabs.sty"], capture_output=True).returncode
    ):
        pytest.skip(f"{engine} with booktabs isn't installed")
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + latex(names) + r"\end{document}"
    (tmp_path / "a.tex").write_text(page, encoding="utf-8")
    done = subprocess.run([engine, "-halt-on-error", "a.tex"], cwd=tmp_path, input=b"", capture_output=True)
    assert (done.returncode == 0) == compiles, done.stdout[-500:]
    assert compiles or b"! This table needs XeLaTeX" in done.stdout
