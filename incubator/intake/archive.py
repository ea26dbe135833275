"""Looks inside a zipped workbook before it is loaded: its true size, and the number formats of its cells."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import lru_cache
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

from incubator.intake.request import MAX_CELLS, MAX_UNPACKED_BYTES, Request
from incubator.intake.text import size_in_words

_BUILT_IN = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_BUILT_IN |= {"37": "#,##0", "38": "#,##0", "39": "#,##0.00", "40": "#,##0.00"}
# Cells that hold something. Empty ones close themselves, and take no room once loaded.
_PLACE = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,3})(\d{1,10})["'][^<>]*+(?<!/)>(?!</)""")
_ROW = re.compile(rb"""<(?:\w+:)?row\s[^<>]*?\br=["'](\d{1,10})["']([^<>]*+)(?<!/)>(?!</)""")
_ODS_TAG = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)(\s[^<>]*)?>")
_ODS_REPEAT = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d{1,18})""")


@dataclass
class Looks:
    """What calamine does not report about a worksheet. Rows and columns count from 0."""

    formats: dict[tuple[int, int], str] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)


class Archive:
    def __init__(self, data: bytes, request: Request) -> None:
        self.zip, self.request = ZipFile(BytesIO(data)), request
        limit = MAX_UNPACKED_BYTES[request.kind]
        if sum(member.file_size for member in self.zip.infolist()) > limit:
            raise request.refusal(
                f"unpacks to more than {size_in_words(limit)}, which is the limit. Save the sheet as CSV."
            )
        names = self.zip.namelist()
        if "xl/workbook.xml" in names:
            self.format = "XLSX"
        elif "content.xml" in names and b"spreadsheet" in self.zip.read("mimetype"):
            self.format = "ODS"
            self._check_ods()
        else:
            found = "a Word document" if "word/document.xml" in names else "an archive or a kind of workbook"
            raise request.refusal(f"is {found} that cannot be read. Save it as XLSX, CSV or plain text.")
        # A member that is larger than it declares fails its checksum here, before calamine inflates it all.
        if self.zip.testzip():
            raise ValueError("a checksum is wrong")

    def check_span(self, rows: int, columns: int) -> None:
        """A sheet is loaded as a full rectangle, however few of its cells are filled."""
        if rows * columns > MAX_CELLS:
            raise self.request.refusal(
                f"has a sheet that spans {rows:,} rows by {columns:,} columns, and the limit is "
                f"{MAX_CELLS:,} cells. Delete stray cells far from the table, or save the sheet as CSV."
            )

    def inspect(self, sheet: str) -> Looks:
        looks = Looks()
        if self.format != "XLSX":
            return looks
        xml = self.zip.read(self._member(sheet))
        height, letters, filled_rows, last = 0, set(), 0, b""
        for place in _PLACE.finditer(xml):
            letters.add(place[1])
            if place[2] != last:
                last, filled_rows = place[2], filled_rows + 1
                height = max(height, int(last))
                self.request.check_size(filled_rows)
        rows = _ROW.findall(xml)
        if not letters:
            # Cells may leave their place unsaid, and then follow one another.
            height = max([xml.count(b"row>"), *(int(number) for number, _ in rows)])
            self.check_span(height, max(row.count(b"<c") for row in xml.split(b"row>")))
        self.check_span(height, max(map(_column, letters), default=0) + 1)
        looks.hidden_rows = {
            int(number) - 1 for number, rest in rows if re.search(rb'hidden="(1|true)', rest)
        }
        if formats := self._number_formats():
            styled = (
                rb'<(?:\w+:)?c\s(?=[^<>]*?\bs="(%b)")[^<>]*?\br="([A-Z]{1,3})(\d+)"[^<>]*+(?<!/)>'
                % b"|".join(formats)
            )
            looks.formats = {
                (int(n) - 1, _column(c)): formats[style] for style, c, n in re.findall(styled, xml)
            }
        return looks

    def _xml(self, member: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.zip.read(member))

    def _member(self, sheet: str) -> str:
        entry = {e.get("name"): e for e in self._xml("xl/workbook.xml").iterfind(".//{*}sheet")}[sheet]
        targets = {e.get("Id"): e.get("Target", "") for e in self._xml("xl/_rels/workbook.xml.rels")}
        link = "".join(value for name, value in entry.items() if name.endswith("}id"))
        return posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")

    def _number_formats(self) -> dict[bytes, str]:
        if "xl/styles.xml" not in self.zip.namelist():
            return {}
        styles = self._xml("xl/styles.xml")
        codes = _BUILT_IN | {
            e.get("numFmtId", ""): e.get("formatCode", "") for e in styles.iterfind("{*}numFmts/*")
        }
        used = (codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*"))
        return {b"%d" % index: code for index, code in enumerate(used) if "0" in code or "#" in code}

    def _check_ods(self) -> None:
        """One tag can stand for a million rows, and calamine expands every sheet on opening."""
        row = column = height = width = 0
        for tag in _ODS_TAG.finditer(self.zip.read("content.xml")):
            attributes = tag[2] or b""
            times = int(repeat[1]) if (repeat := _ODS_REPEAT.search(attributes)) else 1
            if tag[1] == b"table":
                row = height
            elif tag[1] == b"table-row":
                row, column = row + times, 0
            else:
                column += times
                if b"value" in attributes or b"formula" in attributes:
                    height, width = row, max(width, column)
                    self.check_span(height, width)


@lru_cache(maxsize=1024)
def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1
