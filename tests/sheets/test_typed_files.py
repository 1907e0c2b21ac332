import datetime
import io
import re

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from evenhand.errors import UserError
from evenhand.sheets import limits


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(sheet)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def test_cells_read_as_they_are_shown(read):
    def dress(sheet):
        sheet["A2"].number_format = "000"
        sheet.merge_cells("B2:B3")

    rows = [["name", "group"], [7, "spies"], [3.0, None], [0.1 + 0.2, datetime.date(2024, 2, 1)]]
    sheet = read(workbook(dress, Names=rows), "wrong-suffix.csv")
    assert sheet.rows.to_numpy().tolist() == [["007", "spies"], ["3", "spies"], ["0.3", "2024-02-01"]]


def test_stored_numbers_survive_the_decimal_setting(read):
    data = workbook(Names=[["name", "size"], ["a", 1.234], ["b", "1.234,5"]])
    assert read(data, "a.xlsx", decimal=",").numbers("size").tolist() == [1.234, 1234.5]


def test_the_worksheet_is_found_or_asked_for(read):
    notes, old, new = [["Read me"]], [["name"], ["Chad"]], [["name"], ["Peru"]]
    assert read(workbook(Notes=notes, New=new), "a.xlsx").rows["name"].tolist() == ["Peru"]
    both = workbook(Old=old, New=new)
    assert read(both, "a.xlsx", sheet="new").rows["name"].tolist() == ["Peru"]
    with pytest.raises(UserError, match="'Old', 'New'; set `sheet`"):
        read(both, "a.xlsx")
    with pytest.raises(UserError, match="Did you mean 'New'"):
        read(both, "a.xlsx", sheet="Neww")


def test_formulas_and_errors_matter_only_in_kept_columns(read):
    data = workbook(Names=[["name", "size"], ["a", "=1+1"], ["b", "#REF!"]])
    with pytest.raises(UserError, match=r"(?s)row 2, column 'size': the formula.*row 3.*#REF!"):
        read(data, "a.xlsx")
    assert read(data, "a.xlsx", only=["name"]).rows["name"].tolist() == ["a", "b"]


def test_a_stored_result_is_used_but_a_writers_placeholder_is_not(read):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["name", "size"])
        sheet.write_formula(1, 0, '="Ch"&"ad"', None, "Chad")
        sheet.write_formula(1, 1, "=1+1")
    assert read(data.getvalue(), "a.xlsx", only=["name"]).rows["name"].tolist() == ["Chad"]
    with pytest.raises(UserError, match="no stored result"):
        read(data.getvalue(), "a.xlsx")


@pytest.mark.parametrize("wrapping", ["\n{}", "```jsonl\n{}```"])
def test_json_lines_may_start_late(read, wrapping):
    text = wrapping.format('{"name": "a"}\n{"name": "b"}\n')
    assert read(text, "a.jsonl").rows["name"].to_dict() == {2: "a", 3: "b"}


def test_json_values_become_text(read):
    text = '{"Name": "NA", "a": ["é", 2], "b": 1.0}\n\n{"name": 12345678901234567890, "a": null, "b": true}\n'
    assert read(text, "a.jsonl").rows.to_dict("index") == {
        1: {"name": "NA", "a": '["é", 2]', "b": "1"},
        3: {"name": "12345678901234567890", "a": "", "b": "true"},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"name": "a"}\n{"name": \n{"name": "b"}\n{oops}', "2 problems"),
        ('[\n{"name": "a"},\n{"name" "b"}\n]', "line 3"),
        ('[{"name": "a", "name": "b"}]', "key 'name' twice"),
        ('[{"name": "a", "Name": "b"}]', "differ only in case"),
        ('[{"name": "\\ud83d"}]', "half of a character"),
        ('["Chad"]', "row 1 isn't an object"),
        ('{"train": [{"name": "a"}], "test": [{"name": "b"}]}', "several tables"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_faulty_json_is_refused(read, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(text, "a.json")


def test_parquet_limits_count_only_the_columns_that_are_read(read, monkeypatch):
    frame = pd.DataFrame(
        {"Name": ["a", None], "size": pd.array([0.1, 2], "float32"), "essay": ["x" * 9000] * 2}
    )
    monkeypatch.setattr(limits, "MAX_PARQUET_BYTES", 1000)
    sheet = read(frame.to_parquet(), "a.parquet", only=["name", "size"])
    assert sheet.rows.to_dict("list") == {"name": ["a", ""], "size": ["0.1", "2"]}
    with pytest.raises(UserError, match="limit of"):
        read(frame.to_parquet(), "a.parquet")
    with pytest.raises(UserError, match="Did you mean 'essay'"):
        read(frame.to_parquet(), "a.parquet", expect=["esay"], only=["esay"])


@pytest.mark.parametrize(
    "data",
    [workbook(A=[["name"], ["a"]]), pd.DataFrame({"name": ["a"]}).to_parquet()],
    ids=["xlsx", "parquet"],
)
def test_a_cut_off_download_is_refused(read, data):
    with pytest.raises(UserError, match="damaged"):
        read(data[:-30])
