"""Tells decks from lists of deals."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from incubator.errors import ConfigError
from incubator.intake.decks.deck import PROSE_SUFFIXES
from incubator.intake.decks.limits import MAX_CHARACTERS
from incubator.intake.text import read_text
from incubator.store import layout
from incubator.store.reading import run_folders

# The last five are not read. They count, so that the user is told how to save them.
_DECK_SUFFIXES = (".pdf", ".pptx", ".docx", ".ppt", ".doc", ".key", ".odp", ".odt")
_PASSED_OVER = (".", "~$", "__MACOSX")
_HEADINGS = re.compile(r"\|? ?(?:[^\t,;|.]{1,40}[\t,;|])+[^\t,;|.]{0,40}")


def is_deck(path: Path) -> bool:
    """For a file that the user named. A text file so named is a list."""
    return path.suffix.lower() in _DECK_SUFFIXES


def files_in(folder: Path) -> list[Path]:
    """At any depth, without hidden files, Office's lock files, or what our own runs have written."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if not (f.startswith(_PASSED_OVER) or _is_ours(Path(parent, f)))]
        files += [Path(parent, name) for name in names if not name.startswith(_PASSED_OVER)]
    return sorted(filter(Path.is_file, files))


def _is_ours(folder: Path) -> bool:
    is_a_run = folder.name.startswith("run_") and (folder / layout.MANIFEST).exists()
    return is_a_run or bool(run_folders(folder))


def decks_in(files: Iterable[Path]) -> list[Path]:
    """Of a folder's files. There, a text file of prose is a deck too."""
    return [
        path
        for path in files
        if is_deck(path) or (path.suffix.lower() in PROSE_SUFFIXES and not _is_table(path))
    ]


def _is_table(path: Path) -> bool:
    """It opens with short headings, and the lines below have as many separators."""
    with suppress(ConfigError):
        lines = read_text(path, what="deck", max_bytes=50 * MAX_CHARACTERS).strip().split("\n", 5)[:5]
        if len(lines) > 1 and _HEADINGS.fullmatch(lines[0]):
            mark = max("\t|;,", key=lines[0].count)
            return all(line.count(mark) >= lines[0].count(mark) for line in lines)
    return False
