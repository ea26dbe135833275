"""Sorts the files that a user names into documents and lists, folder by folder."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from incubator.errors import ConfigError
from incubator.intake.decks.deck import PROSE_SUFFIXES
from incubator.intake.decks.limits import MAX_CHARACTERS, Unreadable
from incubator.intake.decks.packed import LETTER, PACKED_SUFFIXES, unpack
from incubator.intake.text import read_text
from incubator.store import layout
from incubator.store.reading import run_folders

# The last five are not read. They count, so that the user is told how to save them.
_DECK_SUFFIXES = (".pdf", ".pptx", ".docx", ".ppt", ".doc", ".key", ".odp", ".odt")
_LIST_SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".md",
    ".json",
    ".jsonl",
    ".ndjson",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
)
MAX_FILES = 5_000
_PASSED_OVER = (".", "~$", "__MACOSX")
_HEADINGS = re.compile(r"\|? ?(?:[^\t,;|.]{1,40}[\t,;|])+[^\t,;|.]{0,40}")


@dataclass
class Folder:
    """A folder, a zip or an e-mail."""

    origin: str = ""
    is_given: bool = False
    """The user named it."""
    is_packed: bool = False
    documents: list[Path] = field(default_factory=list)
    lists: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    folders: list["Folder"] = field(default_factory=list)
    problem: str | None = None
    """Why it cannot be unpacked."""

    @property
    def name(self) -> str:
        return Path(self.origin).stem if self.is_packed else self.origin

    def walk(self) -> Iterator["Folder"]:
        yield self
        for inner in self.folders:
            yield from inner.walk()


def sort_out(paths: Sequence[Path]) -> Folder:
    """A file that is reached in two ways counts once."""
    top, seen = Folder(), set[str]()

    def is_new(path: Path) -> bool:
        before = len(seen)
        seen.add(os.path.realpath(path))
        return len(seen) > before

    def opened(path: Path, *, is_given: bool) -> Folder:
        folder = Folder(Path(os.path.realpath(path)).name, is_given, is_packed=not path.is_dir())
        try:
            root = unpack(path) if folder.is_packed else path
        except (Unreadable, ConfigError, OSError) as error:
            folder.problem = f"{path.name} {error}" if isinstance(error, Unreadable) else str(error)
            return folder
        if len(files := files_in(root)) > MAX_FILES:
            raise ConfigError(f"{path} holds over {MAX_FILES:,} files. Name the folder that holds the deals.")
        for file in filter(is_new, files):
            place = _inner(folder, file.relative_to(root).parts[:-1])
            if is_packed(file):
                place.folders.append(opened(file, is_given=False))
            elif file.name == LETTER or decks_in([file]):
                place.documents.append(file)
            else:
                (place.lists if file.suffix.lower() in _LIST_SUFFIXES else place.others).append(file)
        return folder

    for path in filter(is_new, paths):
        if path.is_dir() or is_packed(path):
            top.folders.append(opened(path, is_given=True))
        else:
            (top.documents if is_deck(path) else top.lists).append(path)
    return top


def _inner(folder: Folder, names: Sequence[str]) -> Folder:
    for name in names:
        if not (folder.folders and folder.folders[-1].origin == name):
            folder.folders.append(Folder(name, is_packed=name.lower().endswith(PACKED_SUFFIXES)))
        folder = folder.folders[-1]
    return folder


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in PACKED_SUFFIXES


def is_deck(path: Path) -> bool:
    """Whether a file that the user named is a deck. A text file so named is a list."""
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
    """The decks among a folder's files. There, a text file of prose is a deck too."""
    return [
        path
        for path in files
        if is_deck(path) or (path.suffix.lower() in PROSE_SUFFIXES and not _is_table(path))
    ]


def _is_table(path: Path) -> bool:
    """Whether a text file opens with short headings, over lines with as many separators."""
    with suppress(ConfigError):
        lines = read_text(path, what="deck", max_bytes=50 * MAX_CHARACTERS).strip().split("\n", 5)[:5]
        if len(lines) > 1 and _HEADINGS.fullmatch(lines[0]):
            mark = max("\t|;,", key=lines[0].count)
            return all(line.count(mark) >= lines[0].count(mark) for line in lines)
    return False
