"""Cells as text: the form that every format is brought into before columns are given a meaning."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from incubator.intake.headings import key
from incubator.intake.request import MAX_ROW_CHARACTERS, Request
from incubator.intake.sheet import Skipped

_ODD_SPACE = re.compile("[\t\u00a0\u2007\u2009\u202f]")
_LINE_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*[A-Za-z]|"  # a terminal's colour codes
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]"
)


class Row(NamedTuple):
    number: int
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass
class Grid:
    format: str
    rows: list[Row]
    """Without blank rows."""
    headings: list[str] | None = None
    """Set by formats that name their fields. Otherwise the headings are looked for among the rows."""
    counted_in: Literal["row", "line", "item"] = "row"
    encoding: str | None = None
    separator: str | None = None
    worksheet: str | None = None
    hidden_columns: set[int] = field(default_factory=set)
    """Counted from 1."""
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def tidy(cell: str) -> str:
    """Without padding and the invisible characters that come with pasting."""
    if not cell.isprintable():
        cell = _INVISIBLE.sub("", _LINE_BREAK.sub("\n", _ODD_SPACE.sub(" ", cell)))
    return (cell if cell.isascii() else unicodedata.normalize("NFC", cell)).strip()


def from_fields(
    name: str, records: Iterable[tuple[int, Iterable[tuple[str, str]]]], request: Request
) -> Grid:
    """Numbered lists of (label, value) as a table. Labels that differ only in spelling share a column."""
    headings: list[str] = []
    places: dict[str, int] = {}
    rows: list[Row] = []
    for number, fields in records:
        cells = [""] * len(headings)
        for label, value in fields:
            place = places.setdefault(key(label), len(headings))
            if place == len(headings):
                headings.append(tidy(label))
                cells.append("")
                request.check_size(len(rows), len(headings))
            if len(cells[place]) <= MAX_ROW_CHARACTERS and (value := tidy(value)):
                cells[place] = f"{cells[place]}; {value}" if cells[place] else value
        rows.append(Row(number, cells))
        request.check_size(len(rows), len(headings))
    return Grid(name, rows, headings)


def listed(items: Sequence[str], most: int = 10) -> str:
    """Such as "a, b and c". A long list ends with a count."""
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def numbered(unit: str, numbers: Sequence[int]) -> str:
    """Such as "row 4" or "rows 4, 9 and 12"."""
    return f"{unit}{'s' * (len(numbers) > 1)} {listed([str(number) for number in numbers])}"


def quoted(text: str, limit: int = 60) -> str:
    line = " ".join(tidy(text[: 10 * limit]).split())
    return f'"{line}"' if len(line) <= limit else f'"{line[: limit - 1]}…"'
