"""Whatever another library writes is read back as it was, or refused with a message."""

import csv
import io
import json
import unicodedata

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.errors import UserError

AWKWARD = [
    "NA",
    "None",
    "007",
    "3M",
    "=1+1",
    "1,5",
    "<b>A</b>",
    '"No," said X',
    "a;b",
    "x|y",
    "one\ntwo",
    "1e5",
]
CELL = st.sampled_from(AWKWARD) | st.text("abX 01,;\t|\"'\\\néЖ中’😀", min_size=1, max_size=12).map(
    lambda text: unicodedata.normalize("NFC", text.strip())
).filter(bool)


@st.composite
def tables(draw):
    names = ["name", "group", "note"][: draw(st.integers(1, 3))]
    row = st.tuples(CELL, *[CELL | st.just("")] * (len(names) - 1))
    return [dict(zip(names, cells, strict=True)) for cells in draw(st.lists(row, min_size=1, max_size=6))]


def dressed(table, title, margin, restyle):
    """The table as people lay it out."""
    rows = [[restyle(name) for name in table[0]], *(list(row.values()) for row in table)]
    return [["My list"], []] * title + [[""] * margin + row + [""] * margin for row in rows] + [[]] * margin


LAYOUT = st.tuples(st.booleans(), st.integers(0, 1), st.sampled_from([str, str.upper, " {} ".format]))


@settings(max_examples=300)
@given(
    tables(),
    LAYOUT,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_delimited_text(read, table, layout, delimiter, line_end, encoding, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(dressed(table, *layout))
    data = text.getvalue().replace("\r\n", line_end).encode(encoding)
    try:
        sheet = read(data)
    except UserError as error:
        assert "names one column" in str(error)  # every row holds a delimiter: truly ambiguous
        sheet = read(data, delimiter=delimiter)
    assert sheet.rows.to_dict("records") == table
    assert sheet.rows.index[0] == 2 + 2 * layout[0]


@given(tables(), LAYOUT)
def test_workbooks(read, table, layout):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"strings_to_formulas": False, "in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(dressed(table, *layout)):
            sheet.write_row(number, 0, row)
    assert read(data.getvalue(), "sheet.xlsx").rows.to_dict("records") == table


WRITERS = {
    "records.json": lambda frame: frame.to_json(orient="records", indent=2),
    "columns.json": lambda frame: frame.to_json(),
    "index.json": lambda frame: frame.to_json(orient="index"),
    "split.json": lambda frame: frame.to_json(orient="split"),
    "table.json": lambda frame: frame.to_json(orient="table", index=False),
    "lists.json": lambda frame: json.dumps(frame.to_dict("list")),
    "lines.jsonl": lambda frame: frame.to_json(orient="records", lines=True, force_ascii=False),
    "lines.txt": lambda frame: frame.to_json(orient="records", lines=True),
    "table.parquet": lambda frame: frame.to_parquet(),
}


@settings(max_examples=150)
@given(tables(), st.sampled_from(list(WRITERS)))
def test_json_and_parquet(read, table, name):
    assert read(WRITERS[name](pd.DataFrame(table)), name).rows.to_dict("records") == table


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1), st.sampled_from([",.", ".,", " ,", "\xa0,", "'."])
)
def test_numbers_in_any_locale(read, cents, marks):
    cells = [f"{value / 100:,.2f}".translate(str.maketrans(",.", marks)) for value in cents]
    sheet = read("name;size\n" + "".join(f"a;{cell}\n" for cell in cells))
    assert sheet.numbers("size").tolist() == pytest.approx([value / 100 for value in cents])


@pytest.mark.filterwarnings("ignore::evenhand.errors.Notice")
@settings(max_examples=400)
@given(
    st.sampled_from([b"", b"name,b\n", b"PK\x03\x04", b"PAR1", b"\xff\xfe", b'[{"name":', b"sep=", b"[["]),
    st.binary(max_size=40) | st.text('name,;"\n []{}:1\\', max_size=40).map(str.encode),
    st.sampled_from(["a.csv", "a.json", "a.xlsx"]),
    st.sampled_from([(), ("name",)]),
)
def test_any_bytes_give_a_table_or_a_message(read, start, rest, name, expect):
    try:
        assert len(read(start + rest, name, expect).rows) > 0
    except UserError as error:
        assert name in str(error)
