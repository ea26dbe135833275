"""The user's own files: ideas, companies, the thesis, the brief and field notes."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from incubator.config.options import (
    COLUMN_OPTIONS,
    Common,
    Judging,
    Options,
    PathLike,
    Rivals,
    Rounds,
    Scoring,
    each_path,
)
from incubator.schemas.deals import Criteria
from incubator.schemas.ideas import SourceRow
from incubator.schemas.settings import InputFile

if TYPE_CHECKING:
    from incubator.intake.notes import FieldNotes
    from incubator.intake.sheet import Sheet

_COLUMNS = set(COLUMN_OPTIONS)
# Stored runs hold a hash of exactly these.
_HASHED = {"row", "source_id", "name", "description", "context"}


@dataclass(frozen=True)
class Rows:
    file: InputFile | None = None
    rows: list[SourceRow] = field(default_factory=list)
    sheet: "Sheet | None" = None

    @cached_property
    def statuses(self) -> dict[int, str | None]:
        """The fund's own word on each row, by its number."""
        return {entry.source.row: entry.status for entry in self.sheet.entries} if self.sheet else {}


def read_ideas(options: Common) -> Rows:
    return _read("ideas", options.ideas, **options.columns()) if isinstance(options, Options) else Rows()


def read_companies(options: Common) -> Rows:
    if not isinstance(options, Rivals):
        return Rows()
    description, name = options.companies_description_column, options.companies_name_column
    return _read("companies", options.companies, description_column=description, name_column=name)


def reread_companies(file: InputFile) -> Rows:
    return _read("companies", file.path, **file.model_dump(include=_COLUMNS))


def has_changed(stored: InputFile, now: Rows) -> Literal["yes", "no", "perhaps"]:
    if not now.file or not now.sheet or stored.sha256 == now.file.sha256:
        return "no"
    if stored.model_dump(include=_COLUMNS) != now.file.model_dump(include=_COLUMNS):
        return "yes"
    if stored.file_sha256:
        return "no" if stored.file_sha256 == now.file.file_sha256 else "yes"
    # Version 0.1 hashed only the rows, so other rows prove an edit only where it read them as we do.
    return "yes" if stored.notes == now.file.notes and not _used_newer_rules(now.sheet) else "perhaps"


def _used_newer_rules(sheet: "Sheet") -> bool:
    """Whether a rule applied that version 0.1 lacked, and that leaves no note of its own."""
    from incubator.intake.headings import key

    headings = " ".join(sheet.headings("name") + sheet.headings("description"))
    return (
        bool(re.search("(?i)[>:./\u2192\u2013]| - |record", headings))
        or not {key(heading) for heading in sheet.headings("id")} <= {"id", "recordid", "dealid", "companyid"}
        or any("[contact]" in detail.value for row in sheet.rows for detail in row.context)
        or sheet.format.startswith(("Markdown", "text"))
    )


def read_thesis_text(options: Common) -> str:
    return read_direction(options.thesis, "thesis") if isinstance(options, Judging) else ""


def read_brief(options: Common) -> str:
    return read_direction(options.brief, "brief") if isinstance(options, Options) else ""


def read_field_notes(options: Common) -> "FieldNotes | None":
    if not (isinstance(options, Rounds) and options.notes):
        return None
    from incubator.intake.notes import read_notes

    return read_notes([Path(path).expanduser() for path in each_path(options.notes)])


def read_direction(named: PathLike | None, what: str) -> str:
    """The fund's own words, for prompts."""
    if not named:
        return ""
    from incubator.intake import read_thesis

    return read_thesis(Path(named).expanduser(), what)


def read_scoring(options: Common, *, has_thesis: bool) -> Criteria | None:
    if not isinstance(options, Scoring):
        return None
    from incubator.config.criteria import read_criteria

    path = Path(options.criteria).expanduser() if options.criteria else None
    return read_criteria(path, has_thesis=has_thesis)


def _read(kind: Literal["ideas", "companies"], named: PathLike | None, **columns: Any) -> Rows:
    if not named:
        return Rows()
    from incubator.intake import read_rows

    path = Path(named).expanduser()
    sheet = read_rows(path, kind=kind, **columns)
    digest = hashlib.sha256("\n".join(row.model_dump_json(include=_HASHED) for row in sheet.rows).encode())
    file = InputFile(
        path=str(path.absolute()),
        sha256=digest.hexdigest(),
        file_sha256=sheet.file_sha256,
        notes=list(sheet.notes),
        routine_notes=list(sheet.routine_notes),
        **columns,
    )
    return Rows(file, list(sheet.rows), sheet)
