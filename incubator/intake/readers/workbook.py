"""XLSX, XLS and ODS, with their values as a person sees them."""

import struct
import zlib
from collections.abc import Callable
from io import BytesIO, StringIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import xlrd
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
from incubator.intake.readers.archive import BUILT_IN, Archive, Looks
from incubator.intake.readers.figures import as_shown
from incubator.intake.text import ZIP

_DAMAGE = (
    CalamineError,
    xlrd.XLRDError,
    xlrd.compdoc.CompDocError,
    struct.error,
    IndexError,
    AssertionError,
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
            grid = _best_sheet(book, archive.looks if archive else _xls_looks(data), file)
        grid.format = archive.format if archive else "XLS"
        return grid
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


def _xls_looks(data: bytes) -> Callable[[str], Looks]:
    """Calamine tells neither formats nor what is hidden."""
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, on_demand=True, logfile=StringIO()
    )
    # Formats from 164 on are the file's own.
    codes = BUILT_IN | {str(key): form.format_str for key, form in book.format_map.items() if key >= 164}

    def looks(name: str) -> Looks:
        sheet = book.sheet_by_name(name)
        return Looks(
            formats={
                (row + 1, column + 1): codes.get(str(book.xf_list[cell.xf_index].format_key), "")
                for row, cells in enumerate(sheet.get_rows())
                for column, cell in enumerate(cells)
                if cell.ctype == xlrd.XL_CELL_NUMBER
            },
            hidden_rows={row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden},
            hidden_columns={column + 1 for column, info in sheet.colinfo_map.items() if info.hidden},
        )

    return looks


def _best_sheet(book: CalamineWorkbook, looks_of: Callable[[str], Looks], file: ListFile) -> Grid:
    """The first visible sheet with a description heading, or else the fullest."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if file.every_sheet:
        grids = (_grid(book.get_sheet_by_name(name), looks_of(name), file) for name in visible)
        return Grid("", [], sheets=[grid for grid in grids if grid.rows])
    best, empty = Grid("", []), set()
    for name in visible:
        looks = looks_of(name)
        grid = _grid(book.get_sheet_by_name(name), looks, file)
        header = recognised_header(grid.rows, file)
        if not grid.rows:
            empty.add(name)
        elif header is not None and _heads_a_table(grid.rows[header:]):
            best = grid
            break
        elif len(grid.rows) > len(best.rows):
            best = grid
    if best.worksheet and (
        others := [quoted(s.name) for s in sheets if s.name not in {best.worksheet, *empty}]
    ):
        best.notes.append(
            f"Read the sheet {quoted(best.worksheet)}, and not {listed(others)}. "
            "To read another, move it to the front."
        )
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
                else tidy(looks.shown.get((index + 1, column), ""))
                or as_shown(value, looks.formats.get((index + 1, column), ""))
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
