"""Reads the files that users bring: ideas, companies and a thesis."""

from pathlib import Path
from typing import TYPE_CHECKING

from incubator.intake.request import Kind, Request
from incubator.intake.text import read_thesis

if TYPE_CHECKING:
    from incubator.intake.sheet import Sheet

__all__ = ["read_rows", "read_thesis"]


def read_rows(
    path: Path,
    *,
    description_column: str | None = None,
    name_column: str | None = None,
    kind: Kind = "ideas",
) -> "Sheet":
    """The rows of an ideas or companies file, without contact details. Columns go by heading or number."""
    # The config reader imports this package for its text decoding alone.
    from incubator.intake.formats import read_grid
    from incubator.intake.rows import to_sheet

    request = Request(Path(path), kind, description_column, name_column)
    return to_sheet(read_grid(request), request)
