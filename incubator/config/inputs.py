"""The user's own files: ideas, companies and the thesis."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from incubator.config.options import Options, PathLike
from incubator.schemas.ideas import SourceRow
from incubator.schemas.settings import InputFile


@dataclass(frozen=True)
class Rows:
    file: InputFile | None = None
    rows: list[SourceRow] = field(default_factory=list)


def read_ideas(options: Options) -> Rows:
    return _read("ideas", options.ideas, options.description_column, options.name_column)


def read_companies(options: Options) -> Rows:
    columns = (options.companies_description_column, options.companies_name_column)
    return _read("companies", options.companies, *columns)


def reread_companies(file: InputFile) -> Rows:
    return _read("companies", file.path, file.description_column, file.name_column)


def read_thesis_text(options: Options) -> str:
    if not options.thesis:
        return ""
    from incubator.intake import read_thesis

    return read_thesis(Path(options.thesis).expanduser())


def _read(
    kind: Literal["ideas", "companies"], named: PathLike | None, description: str | None, name: str | None
) -> Rows:
    if not named:
        return Rows()
    from incubator.intake import read_rows

    path = Path(named).expanduser()
    sheet = read_rows(path, description_column=description, name_column=name, kind=kind)
    # The rows are hashed, not the bytes, so that saving the file again is no change.
    digest = hashlib.sha256("\n".join(row.model_dump_json() for row in sheet.rows).encode())
    file = InputFile(
        path=str(path.absolute()),
        sha256=digest.hexdigest(),
        description_column=description,
        name_column=name,
        notes=list(sheet.notes),
    )
    return Rows(file, list(sheet.rows))
