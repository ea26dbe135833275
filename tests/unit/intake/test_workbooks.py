"""XLSX, XLS and ODS."""

import datetime
import zipfile
from pathlib import Path

import pytest
from openpyxl import Workbook

from incubator.errors import ConfigError
from incubator.intake import read_rows
from incubator.intake.readers.figures import as_shown

TABLE = [["Name", "Pitch"], ["Acme", "Schedules repairs"], ["Brume", "Audits invoices"]]


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(tmp_path, book):
    book.save(path := tmp_path / "ideas.xlsx")
    return path


def ods(tmp_path, repeat=1, columns=""):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f'<table:table-row table:number-rows-repeated="{repeat}">'
        f"{''.join(map(cell.format, row))}</table:table-row>"
        for row in TABLE
    )
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    with zipfile.ZipFile(path := tmp_path / "ideas.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Deals">{columns}{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_cells_read_as_a_person_sees_them(tmp_path):
    header = [None, "ID", "Pitch", "Growth", "ARR", "Founded", "Staff", "Live"]
    book = workbook(
        Deals=[
            [],
            [None, "Inbound"],
            header,
            [None, 7, "Repairs", 0.125, 1200000, datetime.date(2026, 3, 4), 12.0, True],
        ]
    )
    for place, number_format in {"B4": "000", "D4": "0.0%", "E4": '"$"#,##0'}.items():
        book["Deals"][place].number_format = number_format
    sheet = read_rows(saved(tmp_path, book))
    (row,) = sheet.rows
    assert (sheet.format, sheet.header_row, row.row, row.source_id) == ("XLSX", 3, 4, "007")
    assert [detail.value for detail in row.context] == ["12.5%", "$1,200,000", "2026-03-04", "12", "TRUE"]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.2, "", "0.3"),
        (0.285, "0%", "29%"),
        (-1500.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "-$1,500.50"),
        (1500, "#,##0\\ [$€-407]", "1,500 €"),
        (2_500_000, '$0.0,,"M"', "$2.5M"),
        (3.5, "0.0#x", "3.5x"),
        (1234.5, "0.00E+00", "1234.5"),
        (1e300, "0.00", "1e+300"),
        (datetime.datetime(2026, 3, 4, 9, 30), "", "2026-03-04 09:30"),
        (datetime.timedelta(hours=26, minutes=5), "", "26:05:00"),
    ],
)
def test_number_formats(value, number_format, shown):
    assert as_shown(value, number_format) == shown


def test_the_first_visible_sheet_of_ideas_is_read_and_the_rest_are_named(tmp_path):
    book = workbook(Old=TABLE[:2], Cover=[["Summary"], ["Made in May"]], Deals=TABLE, Passed=TABLE[:2])
    book["Old"].sheet_state = "hidden"
    book["Deals"].row_dimensions[3].hidden = True
    sheet = read_rows(saved(tmp_path, book))
    assert [row.name for row in sheet.rows] == ["Acme", "Brume"]
    assert "Hidden or filtered rows are read too: row 3" in sheet.notes[0]
    assert 'Read the sheet "Deals", and not "Old", "Cover" and "Passed"' in sheet.notes[1]


def test_hidden_columns_are_withheld_unless_asked_for(tmp_path):
    extras = [["Id", "Gut feel", "Doubts", "Sector"], *[[n, "Weak", "Many", "Food"] for n in (1, 2)]]
    book = workbook(Deals=[row + extra for row, extra in zip(TABLE, extras, strict=True)])
    book["Deals"].column_dimensions.group("C", "E", hidden=True)
    sheet = read_rows(path := saved(tmp_path, book))
    assert (sheet.headings("context"), sheet.rows[1].source_id) == (["Sector"], "2")
    assert sheet.headings("withheld") == ["Gut feel", "Doubts"]
    assert read_rows(path, keep_column=["Doubts"]).headings("context") == ["Doubts", "Sector"]
    book["Deals"].column_dimensions["B"].hidden = True
    with pytest.raises(ConfigError, match=r"which is hidden.*--description-column"):
        read_rows(saved(tmp_path, book))
    hide_first = '<table:table-column table:visibility="collapse"/>'
    assert read_rows(ods(tmp_path, columns=hide_first)).headings("withheld") == ["Name"]


@pytest.mark.parametrize("form", ["xlsx", "xls", "ods"])
def test_every_kind_of_workbook_shows_its_formats_and_withholds_what_is_hidden(form):
    sheet = read_rows(Path(__file__).parent / "samples" / f"formats.{form}")
    assert [[detail.value for detail in row.context] for row in sheet.rows] == [
        ["25.0%", "25.0%", "$1,200", "12"],
        ["4.5%", "50.0%", "$950,000", "3"],
    ]
    assert sheet.headings("withheld") == ["Partner view"]
    assert any("Hidden or filtered rows are read too: row 3" in note for note in sheet.notes)


def test_a_cell_merged_downwards_belongs_to_each_row(tmp_path):
    book = workbook(Deals=[[*row, extra] for row, extra in zip(TABLE, ["Sector", "Food", None], strict=True)])
    book["Deals"].merge_cells("C2:C3")
    assert [row.context[0].value for row in read_rows(saved(tmp_path, book)).rows] == ["Food", "Food"]


def test_a_workbook_is_known_by_its_contents(tmp_path):
    assert len(read_rows(saved(tmp_path, workbook(Deals=TABLE)).rename(tmp_path / "ideas.csv")).rows) == 2
    assert [row.name for row in read_rows(ods(tmp_path)).rows] == ["Acme", "Brume"]


def test_far_cells_count_only_when_they_hold_something(tmp_path):
    book = workbook(Deals=TABLE)
    book["Deals"]["XFD1048576"].number_format = "0%"
    assert len(read_rows(saved(tmp_path, book)).rows) == 2
    book["Deals"]["XFD1048576"] = "stray"
    with pytest.raises(ConfigError, match="spans 1,048,576 rows by 16,384 columns"):
        read_rows(saved(tmp_path, book))
    with pytest.raises(ConfigError, match="spans 900,000,000 rows"):
        read_rows(ods(tmp_path, repeat=900_000_000))


def test_a_zip_bomb_is_refused_unopened(tmp_path):
    path = saved(tmp_path, workbook(Deals=TABLE))
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("x", "w") as part,
    ):
        for _ in range(201):
            part.write(bytes(1_000_000))
    with pytest.raises(ConfigError, match="unpacks to more than 200 MB"):
        read_rows(path)


def test_what_is_no_workbook_is_refused(tmp_path):
    path = saved(tmp_path, workbook(Deals=TABLE))
    for data in (path.read_bytes()[:900], b"\xd0\xcf\x11\xe0" + bytes(600)):
        path.write_bytes(data)
        with pytest.raises(ConfigError, match="damaged, cut off or not a spreadsheet"):
            read_rows(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", "<w/>")
    with pytest.raises(ConfigError, match="Word document"):
        read_rows(path)
