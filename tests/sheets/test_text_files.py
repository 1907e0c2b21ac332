import csv
import re
import unicodedata

import pytest

from evenhand.config.schema import SheetFile
from evenhand.errors import UserError
from evenhand.sheets import limits, read_sheet

CLEAN = [{"name": "Chad", "group": "a"}, {"name": "Peru", "group": "b"}]


@pytest.mark.parametrize("expect", [["name"], []])
@pytest.mark.parametrize(
    "text",
    [
        "```csv\nname,group\nChad,a\nPeru,b\n```\n",
        "sep=;\nname;group\nChad;a\nPeru;b",
        "Countries, by group\n\nname;group\nChad;a\nPeru;b\n",
        "Name\nname,group\nChad,a\nPeru,b\n",
        "Countries,\n,\nname,group\nChad,a\n,\nPeru,b\n,\n",
        ' Name , GROUP\n "Chad" ,\xa0a\nPeru\u200b, "b"\n',
        "name,group\nChad,a,\nPeru,b,\n",
        "name,group\nChad,a\n\ufeffname,group\nPeru,b\n",
        "name,group,Name\nChad,a,Chad\nPeru,b,Peru\n",
        "name,group\r\r\nChad,a\r\r\nPeru,b\r\r\n\x1a",
    ],
)
def test_untidy_files_give_the_clean_result(read, text, expect):
    assert read(text, expect=expect).rows.to_dict("records") == CLEAN


@pytest.mark.parametrize("expect", [["name"], []])
def test_one_column_keeps_its_commas_and_quotes(read, expect):
    text = 'name\nKorea, North\n"Bahamas, The"\n"""No,"" said X; then left" \nX said "no"\n'
    assert read(text, expect=expect).rows["name"].tolist() == [
        "Korea, North",
        "Bahamas, The",
        '"No," said X; then left',
        'X said "no"',
    ]


def test_only_the_spaces_outside_quotes_are_padding(read):
    rows = read('name,group\n "a ""b"" , c" , "d ""e""" \n').rows
    assert rows.to_dict("records") == [{"name": 'a "b" , c', "group": 'd "e"'}]


def test_rows_are_numbered_as_in_a_spreadsheet(read):
    rows = read('Title\n\nname,group\n"two\nlines",a\n\nPeru,b\nChad\n').rows
    assert rows["group"].to_dict() == {4: "a", 6: "b", 7: ""}


def test_an_unnamed_index_is_kept_and_a_name_may_be_name(read):
    assert read(",name\n0,Chad\n1,name\n").rows.to_dict("list") == {
        "column 1": ["0", "1"],
        "name": ["Chad", "name"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("name,group\n", "no rows"),
        ("nmae,group\nChad,a\n", "no column 'name'. Did you mean 'nmae'?"),
        ("name,group\nKorea, North,a\nPeru,b\n", "row 2 has 3 cells"),
        ("name,group,note\nKorea, North,a,\nPeru,b,\n", "row 2 has 4 cells"),
        ('name,group\n"Chad,a\nPeru,b\n"Mali",c\n', "row 2: the quote"),
        ('name,group\n"a \\"b\\" c",a\n', "row 2: the quote"),
        ('name\nChad\n"No," said X\n', "row 3: the quote"),
        ("name,group\nChad,a\nPeru;b\n", "row 3 is separated by ';'"),
        ("name\nChad;1\nPeru;2\n", "names one column"),
        ("name,Name\nChad,Tchad\n", "two columns are named 'name'"),
        ("name,group\nChad,a\ngroup,name\nb,Peru\n", "row 3 repeats the header in another order"),
        ("name,group\nChad,a\n\nname,size\nPeru,2\n", "row 4 looks like the header of another table"),
        ("name,group\nChad,a\n\nSource: an atlas\n", "row 4 ('Source: an atlas') looks like a note"),
        ("Chad,a\nname,group\nPeru,b\n", "`header_row: 2`"),
        ("Chad\nFiji\nMali\nname\nPeru\n", "`header_row: 4`"),
        ("name,size\nChad,1\nPeru,2\nTotal,3\n", "row 4 ('Total') looks like a total"),
        ("name\n\x1b[32mChad\n", "escape code"),
        ("<html><table></table></html>", "web page"),
        (b"\xd0\xcf\x11\xe0....", "save it as xlsx"),
        ("name\nCôte\nSão\n".encode() + "Curaçao\n".encode("cp1252"), "line 4 isn't utf-8"),
        ("name\nCôte\n".encode() + "São\nCuraçao\n".encode("cp1252"), "line 3 isn't utf-8"),
        ("name\nРоссия\nКитай\n".encode() + "Чад\n".encode("cp1251"), "line 4 isn't utf-8"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(text)


def test_all_problems_come_at_once(read):
    with pytest.raises(UserError, match=r"(?s)4 problems.*'label'.*row 2.*row 4.*row 3"):
        read('name,group\na,b,c\n"d"e,e\nf,g,h\n', expect=["name", "label"])


def test_settings_settle_the_layout(read):
    assert (
        read("x:y\nname:group\nChad:a\nPeru:b", delimiter=":", header_row=2).rows.to_dict("records") == CLEAN
    )


def test_expect_takes_alternatives_and_only_drops_columns(read):
    sheet = read("Name_EN,x,x\nChad,1,2\n", expect=["name|name_en"], only=["NAME_en", "absent"])
    assert sheet.rows.to_dict("list") == {sheet.column(" Name_En"): ["Chad"]}
    with pytest.raises(UserError, match="Did you mean 'name_en'"):
        sheet.column("name_e")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_code_page_stops_and_shows_its_line(read, line_end):
    lines = ["name,region", "Chad,Africa", "Jan Łukasz,Europe", "Peru,America"]
    with pytest.raises(UserError, match=r"line 3 isn't utf-8 text: 'Jan \ufffdukasz,Europe'\. .*`encoding`"):
        read(line_end.join(lines).encode("cp1250"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_was_saved_again_as_unicode_outranks_the_setting(read, encoding):
    assert read("id,name\n1,Łukasz".encode(encoding), encoding="cp1250").rows["name"].tolist() == ["Łukasz"]


@pytest.mark.parametrize("encoding", ["windows", "hex", "\0"])
def test_an_unknown_encoding_is_named(read, encoding):
    with pytest.raises(UserError, match="is unknown; try utf-8"):
        read("name\nChad", encoding=encoding)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Côte", "Ma\u200bli", "Ã©", "王", "ทักษิณ"])
def test_utf8_is_never_guessed_at(read, name):
    assert read(f"name\n{name}").rows["name"].tolist() == [name]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Österreich\nCôte d'Ivoire", "cp1252"),
        ("Łukasz", "cp1250"),
        ("Ayşe", "cp1254"),
        ("田中", "cp932"),
        ("田中", "gbk"),
        ("Россия\nКуба", "cp1251"),
        ("Antonín Dvořák\nLech Wałęsa", "cp1250"),
        ("Recep Tayyip Erdoğan", "cp1254"),
        ("Ελλάδα\nΚύπρος\nΓερμανία", "cp1253"),
        ("Côte d’Ivoire\nCuraçao", "mac_roman"),
        ("Россия\nГермания", "koi8-r"),
        ("Россия\nГермания", "cp866"),
        ("日本\nドイツ", "shift_jis"),
        ("대한민국\n독일", "cp949"),
        ("臺灣\n德國\n美國", "big5"),
    ],
)
def test_code_pages_need_the_setting(read, text, encoding):
    data = f"name\n{text}".encode(encoding)
    with pytest.raises(UserError, match=r"line 2 .*`encoding`"):
        read(data)
    assert read(data, encoding=encoding).rows["name"].tolist() == text.split("\n")


@pytest.mark.parametrize(
    ("cells", "delimiter", "decimal", "expected"),
    [
        (["1,234", "0,5"], ";", None, [1.234, 0.5]),
        (["1.234", "0,5"], ";", None, [1234, 0.5]),
        (["1,234", "0.5"], ",", None, [1234, 0.5]),
        (["1.234", "7"], ",", None, [1.234, 7]),
        (["1,234", "7"], ",", ",", [1.234, 7]),
        (["0,38", "0.24"], ",", None, [0.38, 0.24]),
        (["$1,200,000", "$3"], ",", None, [1.2e6, 3]),
        (["12,5 %", "−4%"], ";", None, [0.125, -0.04]),
        (["", "NA", "１e3"], ",", None, [float("nan"), float("nan"), 1000]),
        (["1,234", "7"], ",", None, "row 2, column 'size': '1,234' could be 1.234 or 1234; set `decimal`"),
        (["1.234", "7"], ";", None, "set `decimal`"),
        (["1.234", "0,5"], ",", None, "set `decimal`"),
        (["0.5"], ",", ",", "isn't a number with"),
        (["$3", "€3", "inf", "1_0", "1e999"], ",", None, "5 problems"),
    ],
)
def test_numbers(read, cells, delimiter, decimal, expected):
    text = f"name{delimiter}size\n" + "".join(f'a{delimiter}"{cell}"\n' for cell in cells)
    sheet = read(text, decimal=decimal)
    if isinstance(expected, str):
        with pytest.raises(UserError, match=re.escape(expected)):
            sheet.numbers("Size")
    else:
        assert sheet.numbers("Size").tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("limit", ["BYTES", "ROWS", "COLUMNS", "CELLS", "CELL_CHARACTERS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, f"MAX_{limit}", 5)
    with pytest.raises(UserError, match="limit of"):
        read("name,b,c,d,e,f\n" + "Germany,2,3,4,5,6\n" * 6)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "names.csv").touch()
    with pytest.raises(UserError, match=r"no such file. Did you mean 'names.csv'"):
        read_sheet(SheetFile(path=tmp_path / "name.csv"))


def test_released_files_agree_with_the_csv_module(real_data):
    paths = sorted(real_data.rglob("*.csv"))
    assert paths
    for path in paths:
        with path.open(encoding="utf-8") as file:
            _, *rows = csv.reader(file)
        expected = [
            [
                unicodedata.normalize("NFC", cell.replace("\xa0", " ")).strip().strip("\u200b\u200e")
                for cell in row
            ]
            for row in rows
        ]
        assert read_sheet(SheetFile(path=path)).rows.to_numpy().tolist() == expected, path
