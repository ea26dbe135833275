"""Makes one deal of whatever arrives: a deck, an e-mail, a zip or a company's own folder."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from incubator.errors import ConfigError
from incubator.intake import contacts
from incubator.intake.decks.deck import PROSE_SUFFIXES
from incubator.intake.decks.finding import Folder
from incubator.intake.decks.naming import agreed_name, company_name, name_key, name_words, own_name
from incubator.intake.decks.packed import LETTER
from incubator.intake.grid import MAX_BYTES, ListFile, listed
from incubator.intake.readers import read_grid
from incubator.intake.text import read_bytes
from incubator.schemas.decks import Deck, mark, without_brackets
from incubator.schemas.ideas import Detail

MOST_TABLE_CHARACTERS = 8_000
_SHARED_WORDS = 0.5
"""The share of their words that two versions of one deck have in common, at the least."""
_SAME_MOMENT_SECONDS = 60
_VERSION = re.compile(r"(?i)(?<![a-z])(?:v|version|rev)[ _.]?(\d+)(?:\.(\d+))?")
_DATE = re.compile(r"(?<!\d)(20\d\d)[-_. ]?(0[1-9]|1[0-2])?[-_. ]?([0-3]\d)?(?!\d)")


class Arrived(NamedTuple):
    """One company, as read."""

    origin: str
    deck: Deck
    """Its main deck, with the notes and the hidden text of all its files."""
    others: list[Detail]
    """The parts of its other files, which may hold the fund's own words."""


@dataclass
class Arrival:
    """The files of one company."""

    name: str
    origins: list[str]
    documents: list[Deck] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def assembled(self) -> Arrived:
        notes, extras = list(self.notes), list[Detail]()
        documents = _newest_versions(self.documents, notes)
        letters = [one for one in documents if _file(one) == LETTER]
        decks = sorted((one for one in documents if one not in letters), key=_standing, reverse=True)
        main = decks[0] if decks else Deck(name=self.name, path=letters[0].path)
        hidden = list(main.hidden)
        for number, letter in enumerate(letters, start=1):
            text = "\n".join(part.value for part in letter.parts)
            extras += [Detail(label=f"e-mail {number}" if letters[1:] else "e-mail", value=text)] * bool(text)
        for other in decks[1:]:
            extras += _in_file(other, other.parts)
            hidden += _in_file(other, other.hidden)
            notes += [other.unread] if other.unread else [f"{_file(other)}: {note}" for note in other.notes]
        for table in self.tables:
            try:
                extras.append(_table(table, notes))
            except ConfigError as error:
                notes.append(str(error))
        if others := [*map(_file, decks[1:]), *(table.name for table in self.tables)]:
            notes.append(f"Read as part of this deal: {listed(others)}.")
        changes = {"name": self.name, "notes": [*main.notes, *notes], "hidden": hidden}
        return Arrived(listed(self.origins), main.model_copy(update=changes), extras)


def arrivals(top: Folder, read: Mapping[Path, Deck]) -> tuple[list[Arrival], list[Path], list[str]]:
    """The companies in `top`, the lists that belong to none of them, and notes on what is in doubt."""
    found, lists, notes = list[Arrival](), list[Path](), list[str]()

    def visit(folder: Folder) -> None:
        documents = [read[path] for each in folder.walk() for path in each.documents]
        if folder.problem:
            deck = Deck(name=company_name(Path(folder.origin)), path=folder.origin, unread=folder.problem)
            found.append(Arrival(deck.name, [folder.origin], [deck]))
        elif folder is not top and _is_one_company(folder, read):
            tables = [path for each in folder.walk() for path in each.lists]
            problems = [each.problem for each in folder.walk() if each.problem]
            found.append(Arrival(_name(folder, documents), [folder.origin], documents, tables, problems))
        else:
            for deck in (read[path] for path in folder.documents):
                if _file(deck) == LETTER and folder.is_packed:
                    notes.append(f"{folder.origin} holds several companies, so its own text was left out.")
                else:
                    found.append(Arrival(own_name(deck) or deck.name, [_file(deck)], [deck]))
            lists.extend(folder.lists)
            for inner in folder.folders:
                visit(inner)

    visit(top)
    if others := [path.name for folder in top.walk() for path in folder.others]:
        notes.append(f"Left out, as neither a list nor a deck: {listed(others, 5)}.")
    merged = _merged(found)
    by_name = defaultdict(list)
    for arrival in merged:
        by_name[name_key(arrival.name)].append(arrival)
    for path in list(lists):
        if len(owners := by_name[name_key(company_name(path)) or "none"]) == 1:
            owners[0].tables.append(path)
            lists.remove(path)
    return merged, lists, notes


def _is_one_company(folder: Folder, read: Mapping[Path, Deck]) -> bool:
    documents = [read[path] for each in folder.walk() for path in each.documents]
    decks = [deck for deck in documents if _file(deck) != LETTER]
    label = _label(folder, read)
    in_label = {name_key(agreed_name(deck, label)) for deck in decks}
    in_label |= {key for deck in decks if (key := name_key(deck.name)) == name_key(company_name(Path(label)))}
    if len(in_label - {""}) == 1:
        return True
    if not documents or sum(_is_one_company(inner, read) for inner in folder.folders) > 1:
        return False
    if any(_file(deck) == LETTER for deck in documents):
        return (
            len({name_key(agreed_name(deck, deck.name)) for deck in decks} - {""}) <= 1 and folder.is_packed
        )
    if len({name_key(own_name(deck)) for deck in decks} - {""}) > 1:
        return False
    is_named_by_it = name_key(label) and not any(name_key(deck.name) for deck in decks)
    return bool(is_named_by_it and not (folder.is_given or folder.folders)) or folder.is_packed


def _label(folder: Folder, read: Mapping[Path, Deck]) -> str:
    """Its name, and an e-mail's subject."""
    letters = [read[path] for path in folder.documents if path.name == LETTER]
    subjects = [part.value.partition("\n")[0] for letter in letters for part in letter.parts[:1]]
    return re.sub(r"(?i)^(?:(?:re|fwd?|aw|wg|intro): *)+", "", subjects[0]) if subjects else folder.name


def _name(folder: Folder, documents: Sequence[Deck]) -> str:
    label = _label(folder, {Path(deck.path): deck for deck in documents})
    decks = sorted((deck for deck in documents if _file(deck) != LETTER), key=_standing, reverse=True)
    agreed = [agreed_name(deck, label) for deck in decks]
    # A subject is a sentence, so only words that a deck bears out are taken from it.
    typed = "" if label != folder.name else label
    return next(filter(None, [*agreed, *(own_name(deck, typed) for deck in decks[:1])]), label[:60])


def _merged(found: Sequence[Arrival]) -> list[Arrival]:
    """A later deck or e-mail joins its company. Namesakes whose decks differ stay apart."""
    by_name: dict[str, list[Arrival]] = defaultdict(list)
    merged = []
    for arrival in found:
        namesakes = by_name[name_key(arrival.name)]
        for earlier in namesakes:
            if any(_are_versions(one, other) for one in earlier.documents for other in arrival.documents):
                earlier.origins += arrival.origins
                earlier.documents += arrival.documents
                earlier.tables += arrival.tables
                earlier.notes += arrival.notes
                break
        else:
            if namesakes and name_key(arrival.name):
                arrival.notes.append(
                    f"It has the name of {namesakes[0].origins[0]}, and was kept apart since they read "
                    "differently. If they are one company, put both in a folder with its name."
                )
            namesakes.append(arrival)
            merged.append(arrival)
    return merged


def _are_versions(one: Deck, other: Deck) -> bool:
    ours, theirs = (set(name_words(" ".join(part.value for part in deck.parts))) for deck in (one, other))
    if LETTER in (_file(one), _file(other)) or not (ours and theirs):
        return False
    return len(ours & theirs) >= _SHARED_WORDS * max(len(ours), len(theirs))


def _newest_versions(documents: Sequence[Deck], notes: list[str]) -> list[Deck]:
    kept: list[Deck] = []
    for deck in documents:
        earlier = next((one for one in kept if _are_versions(one, deck)), None)
        if earlier is None:
            kept.append(deck)
        elif earlier.parts != deck.parts:
            newer, older, why = _by_age(earlier, deck)
            kept[kept.index(earlier)] = newer
            notes.append(f"{_file(newer)} was read, and not its other version, {_file(older)}: {why}.")
    return kept


def _by_age(one: Deck, other: Deck) -> tuple[Deck, Deck, str]:
    """The newer, the older, and how that is known."""
    for pattern, why in ((_VERSION, "its number is higher"), (_DATE, "its name has the later date")):
        ours, theirs = (
            [int(n or 0) for found in pattern.findall(_file(deck))[:1] for n in found]
            for deck in (one, other)
        )
        if ours and theirs and ours != theirs:
            return (one, other, why) if ours > theirs else (other, one, why)
    lead = Path(one.path).stat().st_mtime - Path(other.path).stat().st_mtime
    if abs(lead) > _SAME_MOMENT_SECONDS:
        return (one, other, "it is newer") if lead > 0 else (other, one, "it is newer")
    doubt = "it is not clear which is newer, so remove the one that is out of date"
    return (one, other, doubt) if _VERSION.search(_file(one)) else (other, one, doubt)


def _standing(deck: Deck) -> tuple[bool, bool, bool, int]:
    """The highest is the main deck. If that is unread, a covering note must not be judged in its place."""
    is_prose = Path(deck.path).suffix.lower() in PROSE_SUFFIXES
    is_called_one = bool(re.search("(?i)deck|pitch", _file(deck)))
    return not is_prose, is_called_one, not deck.unread, len(deck.parts)


def _table(path: Path, notes: list[str]) -> Detail:
    file = ListFile(path, "ideas", needs_description=False)
    grid = read_grid(read_bytes(path, what="file", max_bytes=MAX_BYTES["ideas"]), file)
    notes += [f"{path.name}: {note}" for note in grid.notes]
    text = ""
    for cells in [*filter(None, [grid.headings]), *(row.cells for row in grid.rows)]:
        line = " | ".join(cell for at, cell in enumerate(cells, start=1) if at not in grid.hidden_columns)
        if len(text) + len(line) > MOST_TABLE_CHARACTERS:
            notes.append(f"Only the first {MOST_TABLE_CHARACTERS:,} characters of {path.name} were read.")
            text += mark("the rest is left out")
            break
        text += f"{without_brackets(contacts.mask(line))}\n"
    return Detail(label=contacts.mask(path.name), value=text.strip())


def _in_file(deck: Deck, parts: Sequence[Detail]) -> Iterator[Detail]:
    return (Detail(label=f"{contacts.mask(_file(deck))}, {part.label}", value=part.value) for part in parts)


def _file(deck: Deck) -> str:
    return Path(deck.path).name
