"""Makes deals of lists, decks and folders of either."""

import glob
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from incubator.deals.identity import material_of, new_deal, with_unique_ids
from incubator.deals.planted import without_planted
from incubator.errors import ConfigError
from incubator.intake import read_rows
from incubator.intake.decks import CrmRow, decks_in, files_in, is_deck, join_decks, read_deck
from incubator.intake.sheet import Sheet, SheetEntry
from incubator.schemas.deals import Deal
from incubator.schemas.decks import Deck
from incubator.schemas.ideas import Detail

MAX_FILES = 5_000
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_LIST_SUFFIXES = (".csv", ".tsv", ".txt", ".md", ".json", ".jsonl", ".ndjson", *_WORKBOOK_SUFFIXES)
_DECKS_AT_ONCE = 4


@dataclass(frozen=True)
class DealFlow:
    deals: list[Deal]
    """One for each row, and for each deck that has no row."""
    sheets: dict[Path, Sheet]
    decks: dict[Path, Deck]
    notes: list[str]

    @property
    def routine_notes(self) -> list[str]:
        """Those of the notes that tell of nothing lost or guessed."""
        return [f"{path.name}: {note}" for path, sheet in self.sheets.items() for note in sheet.routine_notes]


def read_deals(
    paths: Sequence[Path], columns: Mapping[str, Any], notify: Callable[[str], None] = lambda _: None
) -> DealFlow:
    """A list that cannot be read is refused, since every row would be lost. A bad deck is one unread deal."""
    lists, deck_paths, notes = _sort_out(paths)
    sheets = {path: read_rows(path, needs_description=not deck_paths, **columns) for path in lists}
    notes += [f"{path.name}: {note}" for path, sheet in sheets.items() for note in sheet.notes]
    rows = [
        (entry, f"{path.name}, {sheet.counted_in} {entry.source.row}")
        for path, sheet in sheets.items()
        for entry in sheet.entries
    ]
    joined = join_decks(
        deck_paths, [CrmRow(e.source.name, e.source.source_id, e.attachments) for e, _ in rows]
    )
    notes += joined.doubts.values()
    decks = _read_decks(deck_paths, notify)
    deck_of = {row: decks[path] for path, row in joined.row_of.items()}
    deals = [
        _of_row(entry, origin, deck_of.get(place)).model_copy(update={"guessed": entry.guessed})
        for place, (entry, origin) in enumerate(rows)
    ]
    deals += [
        _of_deck(deck, joined.doubts.get(path)) for path, deck in decks.items() if path not in joined.row_of
    ]
    if not deals:
        raise ConfigError(
            f"There is no deal in {', '.join(map(str, paths))}. Name a list, or PDF, PPTX or DOCX decks."
        )
    return DealFlow([without_planted(deal) for deal in with_unique_ids(deals)], sheets, decks, notes)


def _sort_out(paths: Sequence[Path]) -> tuple[list[Path], list[Path], list[str]]:
    """The lists, the decks, and a note on any other files."""
    lists, decks, others = list[Path](), list[Path](), list[Path]()
    for path in (match for given in paths for match in _matches(given.expanduser())):
        if not os.path.lexists(path):
            raise ConfigError(f"There is no file or folder {path}. Check the path.")
        if not path.is_dir():
            (decks if is_deck(path) else lists).append(path)
            continue
        files = files_in(path)
        if len(files) > MAX_FILES:
            raise ConfigError(f"{path} holds over {MAX_FILES:,} files. Name the folder that holds the deals.")
        decks += (found := decks_in(files))
        for file in sorted(set(files) - set(found)):
            (lists if file.suffix.lower() in _LIST_SUFFIXES else others).append(file)
    named = ", ".join(file.name for file in others[:5]) + (" and more" if len(others) > 5 else "")
    notes = [f"Left out, as neither a list nor a deck: {named}."] if others else []
    return _each_once(lists), _each_once(decks), notes


def _matches(path: Path) -> list[Path]:
    """The shells of Windows leave `*` and `?` to the program."""
    pattern = str(path).replace("[", "[[]")
    found = [] if os.path.lexists(path) else glob.glob(pattern)  # noqa: PTH207
    return sorted(map(Path, found)) or [path]


def _each_once(paths: Sequence[Path]) -> list[Path]:
    return list({os.path.realpath(path): path for path in paths}.values())


def _read_decks(paths: Sequence[Path], notify: Callable[[str], None]) -> dict[Path, Deck]:
    if not paths:
        return {}
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    notify(f"Reading {len(paths):,} {'deck' if len(paths) == 1 else 'decks'}. Each is read only once.")
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    whole = bar.add_task("Decks", total=len(paths))

    def read(path: Path) -> Deck:
        pages = bar.add_task("  pages", visible=False)
        deck = read_deck(
            path, progress=lambda done, of: bar.update(pages, completed=done, total=of, visible=True)
        )
        bar.remove_task(pages)
        bar.advance(whole)
        return deck

    readers = ThreadPoolExecutor(min(_DECKS_AT_ONCE, os.cpu_count() or 1))
    try:
        with bar:
            return dict(zip(paths, readers.map(read, paths), strict=True))
    finally:
        readers.shutdown(cancel_futures=True)


def _of_row(entry: SheetEntry, origin: str, deck: Deck | None) -> Deal:
    """A row is judged on whatever can be read of it and its deck."""
    row, material = entry.source, material_of(entry.source)
    if not deck:
        unread = None if row.description else f"Skipped: {entry.skipped or 'no description and no deck'}."
        return new_deal(row.source_id, row.name, origin, material, unread)
    origin = f"{origin}, and {Path(deck.path).name}"
    deal = new_deal(
        row.source_id, row.name, origin, material + deck.parts, None if row.description else deck.unread
    )
    left_out = [f"It was judged without its deck. {deck.unread}"] if deck.unread and row.description else []
    columns = {part.label for part in material}
    own = [part.label for part in deck.parts if part.label not in columns]
    notes, pdfs = [*left_out, *deck.notes], [deck.pdf] if deck.pdf else []
    return deal.model_copy(update={"notes": notes, "hidden": deck.hidden, "from_deck": own, "pdfs": pdfs})


def _of_deck(deck: Deck, doubt: str | None) -> Deal:
    material = [Detail(label="name", value=deck.name), *deck.parts]
    deal = new_deal(None, deck.name, Path(deck.path).name, material, deck.unread)
    notes, own = [*deck.notes, *filter(None, [doubt])], [part.label for part in deck.parts]
    pdfs = [deck.pdf] if deck.pdf else []
    return deal.model_copy(update={"notes": notes, "hidden": deck.hidden, "from_deck": own, "pdfs": pdfs})
