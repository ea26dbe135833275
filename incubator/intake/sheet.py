"""The result of reading an ideas or companies file."""

from typing import Literal, NamedTuple

from pydantic import Field

from incubator.schemas.base import Record
from incubator.schemas.ideas import SourceRow

Use = Literal["id", "name", "description", "context", "withheld", "empty"]
Withheld = Literal["contact", "trait", "verdict", "activity", "attachment", "key", "hidden", "dropped"]


class Note(NamedTuple):
    text: str
    routine: bool = False
    """It tells of nothing lost or guessed, so a report need not warn of it."""


class ColumnUse(Record):
    number: int
    """Counted from 1, as the column flags take it."""
    heading: str
    use: Use
    withheld_as: Withheld | None = None


class Skipped(Record):
    row: int
    reason: str
    source_id: str | None = None
    name: str | None = None


class SheetEntry(Record):
    """One company or idea of the file, read or not. Only `source` may be shown to a model."""

    source: SourceRow
    """Where the row was skipped, its description is empty. An over-long row has no context either."""
    skipped: str | None = None
    """The reason."""
    guessed: bool = False
    """Whether its description was taken from a column that only looks like one."""
    attachments: list[str]
    """File names, or links where the cell gives no name."""
    status: str | None = None
    """The fund's own, such as "Portfolio" or "Passed"."""
    outcome: str | None = None
    """The cell of `outcome_column` as written."""


class Sheet(Record):
    format_version: Literal[1] = 1
    format: str
    encoding: str | None = None
    separator: str | None = None
    worksheet: str | None = None
    counted_in: Literal["row", "line", "item"] = "row"
    """What the row numbers count."""
    header_row: int | None = None
    columns: list[ColumnUse]
    notes: list[str]
    """Sentences on all that the user should know, skipped rows included. They may quote the file."""
    routine_notes: list[str] = Field(exclude=True)
    """Those of the notes that tell of nothing lost or guessed."""
    skipped: list[Skipped]
    """Titles, totals and footers too."""
    rows: list[SourceRow]
    entries: list[SheetEntry] = Field(exclude=True)
    """The rows, and the companies among the skipped, in the file's order."""
    file_sha256: str = Field(exclude=True)

    def headings(self, use: Use) -> list[str]:
        return [column.heading for column in self.columns if column.use == use]
