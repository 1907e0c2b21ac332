import datetime
import io

import openpyxl
import pytest

DAY = datetime.datetime(2024, 2, 1, 15, 5)


def workbook(*cells):
    book = openpyxl.Workbook()
    book.active.append(["name"])
    for value, number_format in cells:
        book.active.append([value])
        book.active.cell(book.active.max_row, 1).number_format = number_format
    book.save(data := io.BytesIO())
    return data.getvalue()


SHOWN = [
    (0.25, "0%", "25%"),
    (1, "0%", "100%"),
    (0.12345, "0.00%", "12.35%"),
    (-0.07, r"0.0\ %", "-7.0 %"),
    (25, '0"%"', "25%"),
    (1 / 3, "# ?/?", "1/3"),
    (2.5, r"#\ ?/?", "2 1/2"),
    (2.5, "?/?", "5/2"),
    (3, "# ??/??", "3"),
    (0.5, "# ?/8", "4/8"),
    (0, "# ?/?", "0"),
    (2.5, "0.00", "2.50"),
    (2.5, "0", "3"),
    (1234567, "#,##0", "1,234,567"),
    (4.5, '"$"#,##0.00', "$4.50"),
    (-4.5, "$0.00", "-$4.50"),
    (48, r"#,##0.00\ [$€-407]", "48.00 €"),
    (-5, r'"$"#,##0_);[Red]\("$"#,##0\)', "($5)"),
    (-5, "0;[Red]0", "-5"),
    (5, r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)', "$5.00"),
    (5, '0" kg"', "5 kg"),
    (620000000, "0.0E+00", "6.2E+08"),
    (7, "000", "007"),
    (0.125, "General", "0.125"),
    (0.125, "@", "0.125"),
    (1500, '#,##0,"k"', "1500"),
    (150, "[>100]0.0;0.00", "150"),
    (DAY, "mmm-yy", "Feb-24"),
    (DAY, r"d\ mmmm\ yyyy", "1 February 2024"),
    (DAY, "[$-409]dddd;@", "Thursday"),
    (DAY.time(), "h:mm", "15:05"),
    (DAY.time(), "h:mm AM/PM", "3:05 PM"),
    (DAY.time(), "mm:ss", "05:00"),
    (DAY.date(), "mm-dd-yy", "2024-02-01"),
]


def test_cells_give_the_text_that_they_show(read):
    data = workbook(*((value, number_format) for value, number_format, _ in SHOWN))
    assert read(data, "a.xlsx").rows["name"].tolist() == [text for *_, text in SHOWN]


@pytest.mark.parametrize(("decimal", "shown"), [(None, "1,234.6"), (",", "1.234,6")])
def test_as_numbers_they_keep_every_digit(read, decimal, shown):
    sheet = read(workbook((1234.56, "#,##0.0"), (0.254, "0%"), (1 / 3, "?/?")), "a.xlsx", decimal=decimal)
    assert sheet.rows["name"].tolist() == [shown, "25%", "1/3"]
    assert sheet.numbers("name").tolist() == pytest.approx([1234.56, 0.254, 1 / 3])


@pytest.mark.filterwarnings("error")
def test_a_format_leaves_no_doubt_about_the_decimal_mark(read):
    sheet = read(workbook((1250, "#,##0"), (7, "General")), "a.xlsx")
    assert sheet.with_decimal_points(sheet.rows["name"]).tolist() == ["1250", "7"]
