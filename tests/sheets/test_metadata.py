from zipfile import ZipFile

import openpyxl
import pytest
import xlsxwriter
from openpyxl.comments import Comment

from evenhand.config.schema import SheetFile
from evenhand.sheets import read_sheet
from evenhand.sheets.metadata import copy_without_metadata

THREADS = 'xmlns="http://schemas.microsoft.com/office/spreadsheetml/2018/threadedcomments"'
OTHER_PARTS = {
    "xl/persons/person.xml": f'<personList {THREADS}><person displayName="Rita Secret" id="{{1}}" '
    'userId="S::secret@example.org::1" providerId="AD"/></personList>',
    "xl/threadedComments/threadedComment1.xml": f'<ThreadedComments {THREADS}><threadedComment ref="A2" '
    'personId="{1}" id="{2}"><text>@Rita Secret see this</text><mentions><mention mentionpersonId="{1}" '
    'startIndex="0" length="12"/></mentions></threadedComment></ThreadedComments>',
    "xl/revisions/revisionHeaders.xml": '<headers><header guid="{3}" userName="Rita Secret"/></headers>',
    "xl/revisions/userNames.xml": '<users><userInfo guid="{3}" name="Rita Secret"/></users>',
    "xl/commentsmeta0": "Rita Secret",
}


def by_openpyxl(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "name", "Chad"
    book.active["A2"].comment = Comment("Rita Secret:\nCheck this", "Rita Secret")
    book.save(path)


def by_xlsxwriter(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["name", "Chad"])
        sheet.write_comment("A2", " Rita Secret:\nCheck this", {"author": "Rita Secret"})


@pytest.mark.parametrize("write", [by_openpyxl, by_xlsxwriter])
def test_those_who_commented_stay_out_of_a_copy(tmp_path, write):
    source, copy = tmp_path / "source.xlsx", tmp_path / "copy.xlsx"
    write(source)
    with ZipFile(source, "a") as book:
        for name, content in OTHER_PARTS.items():
            book.writestr(name, content)
    copy_without_metadata(source, copy)
    with ZipFile(copy) as book:
        assert not [name for name in book.namelist() if b"secret" in book.read(name).lower()]
    assert openpyxl.load_workbook(copy).active["A2"].comment.author == "withheld"
    assert read_sheet(SheetFile(path=copy)).rows["name"].tolist() == ["Chad"]
