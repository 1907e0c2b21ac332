import csv
import re
import unicodedata
import warnings

import pytest

from evenhand.config.schema import SheetFile
from evenhand.errors import Notice, UserError
from evenhand.paths import RESOURCES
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
    text = 'name\nKorea, North\n"Bahamas, The"\n"No," said X; then left\n'
    assert read(text, expect=expect).rows["name"].tolist() == [
        "Korea, North",
        "Bahamas, The",
        '"No," said X; then left',
    ]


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
        read('name,group\na,b,c\n"d,e\nf,g,h\n', expect=["name", "label"])


def test_settings_settle_the_layout(read):
    assert (
        read("x:y\nname:group\nChad:a\nPeru:b", delimiter=":", header_row=2).rows.to_dict("records") == CLEAN
    )


def test_expect_takes_alternatives_and_only_drops_columns(read):
    sheet = read("Name_EN,x,x\nChad,1,2\n", expect=["name|name_en"], only=["NAME_en", "absent"])
    assert sheet.rows.to_dict("list") == {sheet.column(" Name_En"): ["Chad"]}
    with pytest.raises(UserError, match="Did you mean 'name_en'"):
        sheet.column("name_e")


@pytest.mark.parametrize(
    ("column", "encoding"), [("name_en", "cp1252"), ("name_ru", "cp1251"), ("name_zh", "gb18030")]
)
def test_the_usual_code_pages_are_read_with_a_warning(read, column, encoding):
    with (RESOURCES / "entities/country.csv").open(encoding="utf-8") as file:
        names = [row[column] for row in csv.DictReader(file)]
    short = [names[start : start + 4] for start in range(0, len(names) - 3, 4)]  # these are little evidence
    for some in [names, *(few for few in short if not "".join(few).isascii())]:
        with pytest.warns(Notice, match=f"sheet.csv .* read as {encoding}, .*`encoding`"):
            assert read("\n".join(["name", *some]).encode(encoding)).rows["name"].tolist() == some


def test_a_wrong_guess_shows_itself(read):
    with pytest.warns(Notice, match="read as cp1252, which gives 'Petroviæ'"):
        read("name,region\nChad,Africa\nPetrović,Europe".encode("cp1250"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Côte", "Ma\u200bli", "Ã©", "王", "ทักษิณ"])
def test_utf8_is_never_guessed_at(read, name):
    assert read(f"name\n{name}").rows["name"].tolist() == [name]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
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
def test_other_code_pages_need_the_setting(read, text, encoding):
    data = f"name\n{text}".encode(encoding)
    with warnings.catch_warnings(action="error"), pytest.raises((Notice, UserError), match="`encoding`"):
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
    monkeypatch.setattr(limits, f"MOST_{limit}", 5)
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
