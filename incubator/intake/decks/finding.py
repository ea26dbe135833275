"""Tells decks from lists of deals."""

import re
from contextlib import suppress
from pathlib import Path

from incubator.errors import ConfigError
from incubator.intake.decks.limits import MAX_CHARACTERS
from incubator.intake.decks.prose import PROSE_SUFFIXES
from incubator.intake.text import read_text

# The last five are not read. They count, so that the user is told how to save them.
_DECK_SUFFIXES = (".pdf", ".pptx", ".docx", ".ppt", ".doc", ".key", ".odp", ".odt")
_HEADINGS = re.compile(r"\|? ?(?:[^\t,;|.]{1,40}[\t,;|])+[^\t,;|.]{0,40}")


def is_deck(path: Path) -> bool:
    """For a file that the user named. A text file so named is a list."""
    return path.suffix.lower() in _DECK_SUFFIXES


def decks_in(folder: Path) -> list[Path]:
    """At any depth, with text files of prose, and without hidden files or Office's lock files."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
        and path.is_file()
        and (is_deck(path) or (path.suffix.lower() in PROSE_SUFFIXES and not _is_table(path)))
    ]


def _is_table(path: Path) -> bool:
    """It opens with short headings, and the lines below have as many separators."""
    with suppress(ConfigError):
        lines = read_text(path, what="deck", max_bytes=50 * MAX_CHARACTERS).strip().split("\n", 5)[:5]
        if len(lines) > 1 and _HEADINGS.fullmatch(lines[0]):
            mark = max("\t|;,", key=lines[0].count)
            return all(line.count(mark) >= lines[0].count(mark) for line in lines)
    return False
