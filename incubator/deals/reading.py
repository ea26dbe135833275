"""Makes deals of lists, decks, e-mails, zips and folders."""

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
from incubator.intake.decks import CrmRow, join_decks, read_deck
from incubator.intake.decks.arrivals import Arrived, arrivals
from incubator.intake.decks.finding import sort_out
from incubator.intake.sheet import Sheet, SheetEntry
from incubator.schemas.deals import Deal
from incubator.schemas.decks import Deck
from incubator.schemas.ideas import Detail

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
    paths: Sequence[Path],
    columns: Mapping[str, Any],
    notify: Callable[[str], None] = lambda _: None,
    uploads: Sequence[Path] = (),
) -> DealFlow:
    """A list that cannot be read is refused, since every row would be lost. A bad deck is one unread deal.

    A list among the `uploads` is left out with a note, so that it never stops a night's screen.
    """
    top = sort_out([*(match for given in paths for match in _matches(given.expanduser())), *uploads])
    read = _read_decks([path for folder in top.walk() for path in folder.documents], notify)
    companies, lists, notes = arrivals(top, read)
    packed = [folder for folder in top.folders if folder.origin in {path.name for path in uploads}]
    uploaded = {*uploads, *(path for folder in packed for inner in folder.walk() for path in inner.lists)}
    sheets = {}
    for path in lists:
        try:
            sheets[path] = read_rows(path, needs_description=not companies, **columns)
        except ConfigError as error:
            if path not in uploaded:
                raise
            notes.append(f"The upload {path.name} was left out. {error}")
    for path in filter(sheets.__contains__, uploads):
        namesakes = [one for one in sheets if one != path and one.name.casefold() == path.name.casefold()]
        # Of several, it is not known which one the upload stands for.
        if len(namesakes) == 1:
            older = min(path, *namesakes, key=lambda one: one.stat().st_mtime)
            which = "upload" if older == path else "one not uploaded"
            notes.append(f"Of two lists called {path.name}, the {which} is older, and was left out.")
            del sheets[older]
    notes += [f"{path.name}: {note}" for path, sheet in sheets.items() for note in sheet.notes]
    rows = [
        (entry, f"{path.name}, {sheet.counted_in} {entry.source.row}")
        for path, sheet in sheets.items()
        for entry in sheet.entries
    ]
    arrived = {Path(one.deck.path): one for one in (company.assembled() for company in companies)}
    crm = [CrmRow(entry.source.name, entry.source.source_id, entry.attachments) for entry, _ in rows]
    joined = join_decks(list(arrived), crm, {path: one.deck.name for path, one in arrived.items()})
    notes += joined.doubts.values()
    of_row = {row: arrived[path] for path, row in joined.row_of.items()}
    deals = [
        _of_row(entry, origin, of_row.get(place)).model_copy(update={"guessed": entry.guessed})
        for place, (entry, origin) in enumerate(rows)
    ]
    deals += [
        _alone(one, joined.doubts.get(path)) for path, one in arrived.items() if path not in joined.row_of
    ]
    decks = {path: one.deck for path, one in arrived.items()}
    if not deals:
        named = ", ".join(map(str, paths)) or "the uploads"
        raise ConfigError(
            " ".join([f"There is no deal in {named}. Name a list, a deck, a zip or an e-mail.", *notes])
        )
    return DealFlow([without_planted(deal) for deal in with_unique_ids(deals)], sheets, decks, notes)


def _matches(path: Path) -> list[Path]:
    """The shells of Windows leave `*` and `?` to the program."""
    pattern = str(path).replace("[", "[[]")
    found = [] if os.path.lexists(path) else glob.glob(pattern)  # noqa: PTH207
    if not (found or os.path.lexists(path)):
        raise ConfigError(f"There is no file or folder {path}. Check the path.")
    return sorted(map(Path, found)) or [path]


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


def _of_row(entry: SheetEntry, origin: str, arrived: Arrived | None) -> Deal:
    """A row is judged on whatever can be read of it and its deck."""
    row, material = entry.source, material_of(entry.source)
    if not arrived:
        unread = None if row.description else f"Skipped: {entry.skipped or 'no description and no deck'}."
        return new_deal(row.source_id, row.name, origin, material, unread)
    unread = arrived.deck.unread
    deal = new_deal(
        row.source_id,
        row.name,
        f"{origin}, and {arrived.origin}",
        material,
        None if row.description else unread,
    )
    return _with_files(
        deal, arrived, unread and row.description and f"It was judged without its deck. {unread}"
    )


def _alone(arrived: Arrived, doubt: str | None) -> Deal:
    deck = arrived.deck
    deal = new_deal(None, deck.name, arrived.origin, [Detail(label="name", value=deck.name)], deck.unread)
    return _with_files(deal, arrived, doubt)


def _with_files(deal: Deal, arrived: Arrived, note: str | None) -> Deal:
    deck, columns = arrived.deck, {part.label for part in deal.material}
    changes = {
        "material": [*deal.material, *deck.parts, *arrived.others],
        "notes": [*filter(None, [note]), *deck.notes],
        "hidden": deck.hidden,
        "from_deck": [part.label for part in deck.parts if part.label not in columns],
        "pdfs": [deck.pdf] if deck.pdf else [],
    }
    return deal.model_copy(update=changes)
