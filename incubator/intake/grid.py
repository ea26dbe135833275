"""A list as cells of text, which every format is brought into, and the limits on its size."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from incubator.errors import ConfigError
from incubator.intake.headings import key
from incubator.intake.sheet import Skipped

Kind = Literal["ideas", "companies", "notes"]

MAX_ROWS = {"ideas": 50_000, "companies": 200_000, "notes": 50_000}
MAX_BYTES = {"ideas": 50_000_000, "companies": 200_000_000, "notes": 20_000_000}
MAX_UNPACKED_BYTES = {"ideas": 200_000_000, "companies": 400_000_000, "notes": 200_000_000}
MAX_ROW_CHARACTERS = 20_000
MAX_COLUMNS = 1_000
MAX_CELLS = 10_000_000
MAX_LINES = 2_000_000
MAX_PROSE_LINES = 500_000
MAX_JSON_CONTAINERS = {"ideas": 2_000_000, "companies": 8_000_000, "notes": 2_000_000}
HEADER_SEARCH_ROWS = 50
_ODD_SPACE = re.compile("[\t\u00a0\u2007\u2009\u202f]")
_LINE_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*[A-Za-z]|"  # a terminal's colour codes
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]"
)


@dataclass(frozen=True)
class ListFile:
    """A user's list, and the columns that they chose."""

    path: Path
    kind: Kind
    description_column: str | None = None
    name_column: str | None = None
    id_column: str | None = None
    keep_column: Sequence[str] = ()
    drop_column: Sequence[str] = ()
    outcome_column: str | None = None
    needs_description: bool = True
    every_sheet: bool = False

    @property
    def subject(self) -> str:
        return f"The {self.kind} file {self.path}"

    def flag(self, column: str) -> str:
        own_flag = self.kind == "companies" and column in ("description", "name")
        return f"--{'companies-' * own_flag}{column}-column"

    def refusal(self, problem: str) -> ConfigError:
        return ConfigError(f"{self.subject} {problem}")

    def check_size(self, rows: int, columns: int = 1, *, spare: int = HEADER_SEARCH_ROWS) -> None:
        """Called while reading. `spare` allows for titles and headings that have yet to be told apart."""
        if rows > MAX_ROWS[self.kind] + spare:
            raise self.refusal(f"has more than {MAX_ROWS[self.kind]:,} rows, which is the limit. Split it.")
        if columns > MAX_COLUMNS:
            raise self.refusal(
                f"has more than {MAX_COLUMNS:,} columns, which is the limit. Keep only those that matter."
            )
        if rows * columns > MAX_CELLS:
            raise self.refusal(
                f"has more than {MAX_CELLS:,} cells, which is the limit. Keep only the columns that matter."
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
    sheets: list["Grid"] = field(default_factory=list)
    """With `every_sheet`, a workbook's visible sheets, in place of `rows`."""


def tidy(cell: str) -> str:
    """A cell without padding and the invisible characters that come with pasting."""
    if not cell.isprintable():
        cell = _INVISIBLE.sub("", _LINE_BREAK.sub("\n", _ODD_SPACE.sub(" ", cell)))
    return (cell if cell.isascii() else unicodedata.normalize("NFC", cell)).strip()


def from_fields(name: str, records: Iterable[tuple[int, Iterable[tuple[str, str]]]], file: ListFile) -> Grid:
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
                file.check_size(len(rows), len(headings))
            if len(cells[place]) <= MAX_ROW_CHARACTERS and (value := tidy(value)):
                cells[place] = f"{cells[place]}; {value}" if cells[place] else value
        rows.append(Row(number, cells))
        file.check_size(len(rows), len(headings))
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
