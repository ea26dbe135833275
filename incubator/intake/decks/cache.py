"""Keeps a deck's pages under the hash of its bytes, so that it is read once whatever it is called."""

import hashlib
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from incubator.intake.decks.page import Page
from incubator.intake.decks.watch import Progress, read_in_child
from incubator.schemas.base import Record
from incubator.store.files import write_whole

# Raise it whenever a reader would give other pages for the same file.
VERSION = 1


class _Cached(Record):
    version: int
    pages: list[Page]


def read_once(data: bytes, folder: Path, ocr: bool, progress: Progress) -> list[Page]:
    """A failure is not kept, and nor is a page that OCR could now read better."""
    path = folder / f"{hashlib.sha256(data).hexdigest()}.json"
    with suppress(OSError, ValidationError):
        entry = _Cached.model_validate_json(path.read_bytes())
        lacks_ocr = any({"needs OCR", "OCR would add"} & {*page.remarks} for page in entry.pages)
        if entry.version == VERSION and not (ocr and lacks_ocr):
            return entry.pages
    pages = read_in_child(data, ocr, progress)
    # A full or read-only disk costs only a second reading.
    with suppress(OSError):
        write_whole(path, _Cached(version=VERSION, pages=pages).model_dump_json())
    return pages
