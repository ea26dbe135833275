"""The result of reading an ideas or companies file."""

from typing import Literal

from incubator.schemas.base import Record
from incubator.schemas.ideas import SourceRow

Use = Literal["id", "name", "description", "context", "withheld", "empty"]


class Column(Record):
    number: int
    """Counted from 1, as the column flags take it."""
    heading: str
    use: Use
    """`withheld` marks contact details, which are kept out of every row."""


class Skipped(Record):
    row: int
    reason: str


class Sheet(Record):
    format_version: Literal[1] = 1
    format: str
    encoding: str | None = None
    separator: str | None = None
    worksheet: str | None = None
    counted_in: Literal["row", "line", "item"] = "row"
    """What the row numbers count."""
    header_row: int | None = None
    columns: list[Column]
    notes: list[str]
    """Sentences on all that the user should know, skipped rows included. They may quote the file."""
    skipped: list[Skipped]
    rows: list[SourceRow]

    def headings(self, use: Use) -> list[str]:
        return [column.heading for column in self.columns if column.use == use]
