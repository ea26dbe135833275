"""XLSX, XLS and ODS, with their values as a person sees them."""

import zlib
from io import BytesIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from incubator.errors import ConfigError
from incubator.intake.grid import Grid, ListFile, Row, listed, numbered, quoted, tidy
from incubator.intake.header import filled, recognised_header
from incubator.intake.readers.archive import Archive, Looks
from incubator.intake.readers.figures import as_shown
from incubator.intake.text import ZIP

_DAMAGE = (
    CalamineError,
    BadZipFile,
    ParseError,
    zlib.error,
    EOFError,
    OSError,
    KeyError,
    ValueError,
    RuntimeError,
)


def read_workbook(data: bytes, file: ListFile) -> Grid:
    try:
        archive = Archive(data, file) if data.startswith(ZIP) else None
        with CalamineWorkbook.from_filelike(BytesIO(data)) as book:
            return _best_sheet(book, archive, file)
    except ConfigError:
        raise
    except PasswordError:
        raise file.refusal("is protected by a password. Save a copy without one.") from None
    except BaseException as error:
        # A panic in calamine's Rust code is not an Exception, and its class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise file.refusal(
            "is damaged, cut off or not a spreadsheet. Open it and save it again as XLSX, CSV or plain text."
        ) from None


def _best_sheet(book: CalamineWorkbook, archive: Archive | None, file: ListFile) -> Grid:
    """The first visible sheet with a description heading, or else the fullest."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    best, empty = Grid("", []), set()
    for name in visible:
        looks = archive.looks(name) if archive else Looks()
        grid = _grid(book.get_sheet_by_name(name), looks, file)
        header = recognised_header(grid.rows, file)
        if not grid.rows:
            empty.add(name)
        elif header is not None and _heads_a_table(grid.rows[header:]):
            best = grid
            break
        elif len(grid.rows) > len(best.rows):
            best = grid
    best.format = archive.format if archive else "XLS"
    if best.worksheet and (
        others := [quoted(s.name) for s in sheets if s.name not in {best.worksheet, *empty}]
    ):
        best.notes.append(
            f"Read the sheet {quoted(best.worksheet)}, and not {listed(others)}. "
            "To read another, move it to the front."
        )
    if best.format == "XLS":
        best.notes.append("Hidden columns cannot be told in XLS, so they are read. XLSX withholds them.")
    if best.format != "XLSX":
        best.notes.append("Number formats are read only from XLSX: here 25% arrives as 0.25, and $5 as 5.")
    return best


def _heads_a_table(rows: list[Row]) -> bool:
    """A cover sheet may have "Summary" or "About" as its title."""
    if filled(rows[0]) > 1:
        return len(rows) > 1
    return len(rows) > 3 and all(filled(row) == 1 for row in rows[:10])


def _grid(sheet: CalamineSheet, looks: Looks, file: ListFile) -> Grid:
    rows: dict[int, Row] = {}
    if sheet.start is not None:
        top, left = sheet.start
        file.check_size(0, left + sheet.width)
        for index, values in enumerate(sheet.to_python(), top):
            if values.count("") == len(values):
                continue
            cells = [""] * left + [
                tidy(value)
                if isinstance(value, str)
                else as_shown(value, looks.formats.get((index + 1, column), ""))
                for column, value in enumerate(values, left + 1)
            ]
            if any(cells):
                rows[index] = Row(index + 1, cells)
                file.check_size(len(rows), len(cells))
    # A cell merged downwards, such as one sector beside five companies, belongs to each of its rows.
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        if first in rows and (value := rows[first].cell(column)):
            for index in range(first + 1, min(last, first + len(rows)) + 1):
                if index in rows:
                    rows[index].cells[column] = value
    grid = Grid("", list(rows.values()), worksheet=tidy(sheet.name), hidden_columns=looks.hidden_columns)
    if hidden := sorted(number for number in looks.hidden_rows if number - 1 in rows):
        grid.notes.append(
            f"Hidden or filtered rows are read too: {numbered('row', hidden)}. Delete any you do not want."
        )
    return grid
