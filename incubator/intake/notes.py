"""Field notes: what the studio has seen for itself, as passages that each have an address."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from incubator.errors import ConfigError
from incubator.intake import contacts, read_rows
from incubator.intake.decks import decks_in, files_in, is_deck, read_deck
from incubator.intake.decks.deck import PROSE_SUFFIXES
from incubator.intake.grid import MAX_BYTES, MAX_ROWS, listed, tidy
from incubator.intake.readers.blocks import BULLET
from incubator.intake.text import read_text
from incubator.schemas.ideas import Detail

MAX_PASSAGES = MAX_ROWS["notes"]
LONGEST_PASSAGE = 1_500

_LISTS = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".json", ".jsonl", ".ndjson")
_PROSE = (*PROSE_SUFFIXES, ".vtt", ".srt", "")
_NEW_PARAGRAPH = re.compile(rf"\n[^\S\n]*\n|\n(?={BULLET.pattern})")
_HEADING = re.compile(r"#{1,6} .*")
# A long paragraph is cut at the end of a line or a sentence, or failing that between words.
_PIECE = re.compile(
    rf".{{1,{LONGEST_PASSAGE}}}\Z|.{{200,{LONGEST_PASSAGE}}}(?:(?<=[.!?])\s|\n)"
    rf"|.{{200,{LONGEST_PASSAGE}}}\s|.{{{LONGEST_PASSAGE}}}",
    re.DOTALL,
)


@dataclass
class FieldNotes:
    passages: list[Detail] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What the user should know of how they were read."""

    @property
    def sha256(self) -> str:
        return hashlib.sha256("".join(one.model_dump_json() for one in self.passages).encode()).hexdigest()


def read_notes(paths: Sequence[Path]) -> FieldNotes:
    notes, names = FieldNotes(), Counter[str]()
    for path, name in _files(paths, notes.remarks).items():
        names[name] += 1
        name = contacts.mask(tidy(name)) + f" ({names[name]})" * (names[name] > 1)
        for place, text in _parts(path, notes.remarks):
            pieces = _PIECE.findall(contacts.mask(text))
            for number, piece in enumerate(pieces, 1):
                label = f"{name}, {place}" + f", part {number}" * (len(pieces) > 1)
                notes.passages.append(Detail(label=label, value=piece.strip()))
            if len(notes.passages) > MAX_PASSAGES:
                raise ConfigError(
                    f"The notes have more than {MAX_PASSAGES:,} passages, which is the limit. "
                    f"It was reached in {path}. Name fewer files, or shorter ones."
                )
    if not notes.passages:
        raise ConfigError(
            f"The notes in {listed(list(map(str, paths)))} hold no text. Name a text, Markdown, Word or "
            "PDF file, a list such as a CSV, or a folder of them."
        )
    return notes


def _files(paths: Sequence[Path], remarks: list[str]) -> dict[Path, str]:
    """Each file once, with its name in addresses."""
    files: dict[Path, str] = {}
    for path in paths:
        if not path.is_dir():
            files.setdefault(path.absolute(), path.name)
            continue
        others = []
        for file in files_in(path):
            if is_deck(file) or file.suffix.lower() in _LISTS + _PROSE:
                files.setdefault(file.absolute(), file.relative_to(path).as_posix())
            else:
                others.append(file.name)
        if others:
            remarks.append(f"{path}: not read as notes, being neither text nor a list: {listed(others)}.")
    return files


def _parts(path: Path, remarks: list[str]) -> Iterator[tuple[str, str]]:
    """Each place in the file, and its text."""
    suffix = path.suffix.lower()
    if is_deck(path):
        deck = read_deck(path)
        if deck.unread:
            raise ConfigError(f"The notes cannot be used. {deck.unread}")
        remarks += [f"{path.name}: {note}" for note in deck.notes]
        yield from ((part.label, part.value) for part in deck.parts)
    elif suffix in _LISTS or (suffix == ".txt" and not decks_in([path])):
        sheet = read_rows(path, kind="notes", needs_description=False)
        remarks += [f"{path.name}: {note}" for note in sheet.notes if not note.endswith("no description.")]
        for entry in sheet.entries:
            text = "\n".join(f"{cell.label}: {cell.value}" for cell in entry.source.context)
            yield f"{sheet.counted_in} {entry.source.row}", text
    else:
        text = read_text(path, what="notes file", max_bytes=MAX_BYTES["notes"])
        yield from ((f"paragraph {number}", one) for number, one in enumerate(_paragraphs(text), 1))


def _paragraphs(text: str) -> Iterator[str]:
    """A list item counts as one. A heading goes with the paragraph below it."""
    headings = ""
    for block in _NEW_PARAGRAPH.split(text):
        if _HEADING.fullmatch(block := tidy(block)):
            headings += f"{block}\n"
        elif any(map(str.isalnum, block)):
            yield headings + block
            headings = ""
    if headings:
        yield headings
