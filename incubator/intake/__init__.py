"""Reads the files that users bring: ideas, companies and a thesis."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from incubator.intake.text import read_bytes, read_thesis

if TYPE_CHECKING:
    from incubator.intake.grid import Kind
    from incubator.intake.sheet import Sheet

__all__ = ["read_rows", "read_thesis"]


def read_rows(
    path: Path,
    *,
    description_column: str | None = None,
    name_column: str | None = None,
    id_column: str | None = None,
    keep_column: Sequence[str] = (),
    drop_column: Sequence[str] = (),
    outcome_column: str | None = None,
    needs_description: bool = True,
    kind: "Kind" = "ideas",
) -> "Sheet":
    """The rows of an ideas or companies file, as a judge may see them. Columns go by heading or number.

    `outcome_column` is withheld, and given on each entry. Without `needs_description`, a file that
    describes no company is still read, for a caller who has their decks.
    """
    # The config reader imports this package for its text decoding alone.
    from incubator.intake.grid import MAX_BYTES, ListFile
    from incubator.intake.readers import read_grid
    from incubator.intake.rows import to_sheet

    columns = (description_column, name_column, id_column, keep_column, drop_column, outcome_column)
    file = ListFile(Path(path), kind, *columns, needs_description)
    data = read_bytes(file.path, what=f"{kind} file", max_bytes=MAX_BYTES[kind])
    return to_sheet(read_grid(data, file), file, hashlib.sha256(data).hexdigest())
