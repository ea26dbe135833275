"""What calamine does not tell of a zipped workbook: its true size, number formats and what is hidden."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import product
from xml.etree import ElementTree
from zipfile import ZipFile

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import coordinate_to_tuple

from incubator.intake.grid import MAX_CELLS, MAX_COLUMNS, MAX_UNPACKED_BYTES, ListFile
from incubator.intake.readers.figures import as_shown
from incubator.intake.text import size_in_words

# The built-in currency formats show the reader's own currency, which the file does not name.
BUILT_IN = {str(number): code for number, code in BUILTIN_FORMATS.items() if "$" not in code}
_TRUE = ("1", "true")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Looks:
    """Of one worksheet. Rows and columns count from 1."""

    formats: dict[tuple[int, int], str] = field(default_factory=dict)
    shown: dict[tuple[int, int], str] = field(default_factory=dict)
    """Figures that the file itself spells out."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)


class Archive:
    def __init__(self, data: bytes, file: ListFile) -> None:
        self.zip, self.file = ZipFile(BytesIO(data)), file
        limit = MAX_UNPACKED_BYTES[file.kind]
        if sum(member.file_size for member in self.zip.infolist()) > limit:
            raise file.refusal(
                f"unpacks to more than {size_in_words(limit)}, which is the limit. Save the sheet as CSV."
            )
        names = self.zip.namelist()
        if "xl/workbook.xml" in names:
            self.format = "XLSX"
        elif "content.xml" in names and b"spreadsheet" in self.zip.read("mimetype"):
            # Calamine expands every sheet of an ODS on opening, so their sizes are checked first.
            self.format, self._ods_sheets = "ODS", dict(self._ods_looks())
        else:
            found = "a Word document" if "word/document.xml" in names else "an archive or a kind of workbook"
            raise file.refusal(f"is {found} that cannot be read. Save it as XLSX, CSV or plain text.")
        # A member that is larger than it declares fails its checksum here, before calamine inflates it all.
        if self.zip.testzip():
            raise ValueError("a checksum is wrong")

    def looks(self, sheet: str) -> Looks:
        return self._xlsx_looks(sheet) if self.format == "XLSX" else self._ods_sheets.get(sheet, Looks())

    def _xlsx_looks(self, sheet: str) -> Looks:
        looks, formats = Looks(), self._number_formats()
        row = filled_rows = width = 0
        for tag, element in self._elements(self._member(sheet), "col", "row"):
            hidden = element.get("hidden") in _TRUE
            if tag == "col":
                first, last = int(element.get("min", 1)), min(int(element.get("max", 0)), MAX_COLUMNS)
                looks.hidden_columns.update(range(max(first, 1), last + 1) if hidden else ())
                continue
            # A row or cell may leave its place unsaid, and then follows the one before.
            row, column, end = int(element.get("r", row + 1)), 0, 0
            for cell in element:
                row, column = coordinate_to_tuple(place) if (place := cell.get("r")) else (row, column + 1)
                if len(cell):
                    end = max(end, column)
                    if code := formats.get(cell.get("s", "0")):
                        looks.formats[row, column] = code
            if end:
                filled_rows, width = filled_rows + 1, max(width, end)
                self._check_span(row, width)
                self.file.check_size(filled_rows)
                looks.hidden_rows.update([row] * hidden)
        return looks

    def _ods_looks(self) -> Iterator[tuple[str, Looks]]:
        """One element can stand for a million rows or columns."""
        looks = Looks()
        start = row = columns = height = width = 0
        for tag, element in self._elements("content.xml", "table", "table-column", "table-row"):
            if tag == "table":
                yield element.get(f"{_ODS}name", ""), looks
                looks, start, row, columns = Looks(), height, height, 0
            elif tag == "table-column":
                first, columns = columns + 1, columns + _repeats(element, "columns")
                if element.get(f"{_ODS}visibility", "visible") != "visible":
                    looks.hidden_columns.update(range(first, min(columns, MAX_COLUMNS) + 1))
            else:
                rows = range(row - start + 1, (row := row + _repeats(element, "rows")) - start + 1)
                column = 0
                for cell in element:
                    first, column = column + 1, column + _repeats(cell, "columns")
                    if any("value" in name or "formula" in name for name in cell.attrib):
                        height, width = row, max(width, column)
                        self._check_span(height, width)
                        if text := _formatted(cell):
                            looks.shown |= dict.fromkeys(product(rows, range(first, column + 1)), text)
                if height == row and element.get(f"{_ODS}visibility", "visible") != "visible":
                    looks.hidden_rows.update(rows)

    def _check_span(self, rows: int, columns: int) -> None:
        """A sheet is loaded as a full rectangle, however few of its cells are filled."""
        if rows * columns > MAX_CELLS:
            raise self.file.refusal(
                f"has a sheet that spans {rows:,} rows by {columns:,} columns, and the limit is "
                f"{MAX_CELLS:,} cells. Delete stray cells far from the table, or save the sheet as CSV."
            )

    def _elements(self, member: str, *tags: str) -> Iterator[tuple[str, ElementTree.Element]]:
        """Each is forgotten once it has been used, so that a large sheet takes little memory."""
        for _, element in ElementTree.iterparse(self.zip.open(member)):
            if (tag := element.tag.rpartition("}")[2]) in tags:
                yield tag, element
                element.clear()

    def _xml(self, member: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.zip.read(member))

    def _member(self, sheet: str) -> str:
        entry = {e.get("name"): e for e in self._xml("xl/workbook.xml").iterfind(".//{*}sheet")}[sheet]
        targets = {e.get("Id"): e.get("Target", "") for e in self._xml("xl/_rels/workbook.xml.rels")}
        link = "".join(value for name, value in entry.items() if name.endswith("}id"))
        return posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")

    def _number_formats(self) -> dict[str, str]:
        if "xl/styles.xml" not in self.zip.namelist():
            return {}
        styles = self._xml("xl/styles.xml")
        codes = BUILT_IN | {
            e.get("numFmtId", ""): e.get("formatCode", "") for e in styles.iterfind("{*}numFmts/*")
        }
        used = (codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*"))
        return {str(index): code for index, code in enumerate(used) if "0" in code or "#" in code}


def _formatted(cell: ElementTree.Element) -> str:
    """An ODS figure as it is shown, unless that is bare digits, or ### for a narrow column."""
    text = "".join(piece for line in cell.iterfind("{*}p") for piece in line.itertext())
    kind = next((value for name, value in cell.items() if name.endswith("}value-type")), "")
    if kind == "percentage" and not text:
        return as_shown(float(next(v for name, v in cell.items() if name.endswith("}value"))), "0.####%")
    is_figure = kind in ("float", "percentage", "currency")
    return text if is_figure and not re.fullmatch(r"#+|-?\d*\.?\d*(?:E.*)?", text) else ""


def _repeats(element: ElementTree.Element, what: str) -> int:
    return max(int(element.get(f"{_ODS}number-{what}-repeated", 1)), 1)
