"""Files that grow by a line at a time, and that a kill or a full disk may leave with a torn one."""

import os
import threading
from codecs import BOM_UTF8
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from incubator.errors import ConfigError
from incubator.schemas.base import Record

R = TypeVar("R", bound=Record)

_appending = threading.Lock()


def append_line(path: Path, record: Record, *, durably: bool = False) -> None:
    with path.open("a+b") as file:
        with _appending:
            torn = False
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                torn = file.read(1) != b"\n"
            file.write(b"\n" * torn + record.model_dump_json().encode() + b"\n")
            file.flush()
        if durably:
            os.fsync(file.fileno())


def read_lines(
    path: Path, kind: type[R], consequence: str = "Put that right.", *, hand_edited: bool = False
) -> list[R]:
    """A torn line was never acted on, so it is passed over. One that a person has broken is refused."""
    try:
        lines = path.read_bytes().removeprefix(BOM_UTF8).splitlines() if path.exists() else []
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. {consequence}") from None
    records = []
    for number, line in enumerate(lines, start=1):
        try:
            records.append(kind.model_validate_json(line))
        except ValidationError:
            if hand_edited and b"}" in line:
                fix = "Mend or delete it, and save the file as UTF-8. A newer incubator may have written it."
                raise ConfigError(f"Cannot read line {number} of {path}. {fix}") from None
    return records
