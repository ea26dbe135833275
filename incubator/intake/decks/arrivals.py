"""Makes one deal of whatever arrives: a deck, an e-mail, a zip or a company's own folder."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product, starmap
from pathlib import Path
from typing import NamedTuple

from incubator.errors import ConfigError
from incubator.intake import contacts
from incubator.intake.decks.deck import PROSE_SUFFIXES
from incubator.intake.decks.finding import Folder
from incubator.intake.decks.naming import agreed_name, company_name, name_key, name_words, own_name
from incubator.intake.decks.packed import LETTER
from incubator.intake.decks.tables import MODEL_WORDS, read_model, table_kind
from incubator.intake.grid import listed
from incubator.schemas.decks import Deck
from incubator.schemas.ideas import Detail

_SHARED_WORDS = 0.5
"""The share of their words that two versions of one deck have in common, at the least."""
_SAME_MOMENT_SECONDS = 60
_VERSION = re.compile(r"(?i)(?<![a-z])(?:v|version|rev)[ _.]?(\d+)(?:\.(\d+))?")
_DATE = re.compile(r"(?<!\d)(20\d\d)[-_. ]?(0[1-9]|1[0-2])?[-_. ]?([0-3]\d)?(?!\d)")
# These are looked for in the words of a file's name.
_A_DECK = re.compile("deck|pitch")
_OUR_NOTES = re.compile(r"\b(notes|ic|internal|diligence|call$)\b")
_PAPERWORK = re.compile(
    r"\b(letter|loi|agreement|contract|nda|cv|terms|term sheet|references|faq"
    r"|report|study|paper|statement|roadmap|policy)s?( \w?\d+| signed| final)*$"
    r"|^(one ?pager|teaser|memo|executive|appendix|articles)\b"
)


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
        stand_in = Deck(name=self.name, path=documents[0].path)
        main = decks.pop(0) if decks and not _is_private(decks[0]) else stand_in
        hidden = list(main.hidden)
        for number, letter in enumerate(letters, start=1):
            text = "\n".join(part.value for part in letter.parts)
            extras += [Detail(label=f"e-mail {number}" if letters[1:] else "e-mail", value=text)] * bool(text)
        for other in decks:
            extras += _in_file(other, other.parts)
            hidden += _in_file(other, other.hidden)
            notes += [other.unread] if other.unread else [f"{_file(other)}: {note}" for note in other.notes]
        for table in self.tables:
            try:
                extras += read_model(table, notes)
            except ConfigError as error:
                notes.append(str(error))
        if others := [*map(_file, decks), *(table.name for table in self.tables)]:
            notes.append(f"Read as part of this deal: {listed(others)}.")
        changes = {"name": self.name, "notes": [*main.notes, *notes], "hidden": hidden}
        return Arrived(listed(self.origins), main.model_copy(update=changes), extras)


def arrivals(top: Folder, read: Mapping[Path, Deck]) -> tuple[list[Arrival], list[Path], list[str]]:
    """The companies in `top`, the lists that belong to none of them, and notes on what is in doubt."""
    found, lists, notes = list[Arrival](), list[Path](), list[str]()
    kind = cache(table_kind)

    def visit(folder: Folder) -> None:
        documents = [read[path] for each in folder.walk() for path in each.documents]
        if folder.problem:
            deck = Deck(name=company_name(Path(folder.origin)), path=folder.origin, unread=folder.problem)
            found.append(Arrival(deck.name, [folder.origin], [deck]))
        elif folder is not top and _is_one_company(folder, read, kind):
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
    for path in [path for path in lists if (merged or lists[1:]) and kind(path) != "list"]:
        whose = _whose(MODEL_WORDS.sub("", " ".join(name_words(path.stem))))
        owners = [one for one in merged if name_key(one.name) == whose != ""]
        if len(owners) == 1 or (kind(path) == "model" and len(owners := merged) == 1 and not whose):
            owners[0].tables.append(path)
        elif kind(path) == "model":
            notes.append(
                f"{path.name} was left out, as a financial model of no known company. Put it in its "
                'company\'s folder. If it is a list, put "deals" in its name.'
            )
        else:
            continue
        lists.remove(path)
    return merged, lists, notes


def _is_one_company(folder: Folder, read: Mapping[Path, Deck], kind: Callable[[Path], str]) -> bool:
    """In a folder that bears a company's name, a file is that company's unless it shows otherwise.

    In any other, such as a month's or a sector's, each file must show that it is.
    """
    documents = [read[path] for each in folder.walk() for path in each.documents]
    tables = [path for each in folder.walk() for path in each.lists]
    decks = sorted((deck for deck in documents if _file(deck) != LETTER), key=_standing, reverse=True)
    label, is_letter = _label(folder, read), any(path.name == LETTER for path in folder.documents)
    if not decks:
        return is_letter and "list" not in map(kind, tables)
    borne = next(filter(None, (_borne_out(deck, label) for deck in decks)), "")
    name = borne or own_name(decks[0])
    strangers = [deck for deck in decks if name_key(_self_name(deck)) not in ("", name_key(name))]
    if borne or "dataroom" in "".join(name_words(label)):
        strangers = [deck for deck in strangers if not _mentions(deck, name)]
        # A data room may hold a few papers about others.
        return 2 * len(strangers) < len(decks) and not any(_is_called(deck, _A_DECK) for deck in strangers)
    if strangers or (len(decks) < len(documents) and not is_letter):
        return False
    if not all(_mentions(deck, name) or _is_aside(deck) or _is_later(deck, decks[0]) for deck in decks[1:]):
        return False
    if (
        len(folder.folders) == 1
        and not (folder.documents or folder.lists)
        and name_key(folder.folders[0].name)
    ):
        return False
    if folder.is_given and not folder.is_packed:
        return bool(tables or decks[1:]) and all(kind(path) == "model" for path in tables)
    is_named = folder.is_packed or name_key(label)
    return bool(is_named or tables or decks[1:]) and "list" not in map(kind, tables)


def _borne_out(deck: Deck, label: str) -> str:
    """The name in `label`, if the deck's cover or its file has it, and it gives itself no other."""
    name = agreed_name(deck, label) or deck.name * (name_key(deck.name) == _whose(label) != "")
    own = _self_name(deck)
    return name if name_key(own) in name_key(name) or name_key(name) in name_key(own) else ""


def _self_name(deck: Deck) -> str:
    """A name that it uses more than once, as a pitch does and a title does not."""
    name = own_name(deck)
    uses = sum(part.value.count(spelling) for part in deck.parts for spelling in {name, name.upper()})
    return name if uses > 1 and not _is_aside(deck) else ""


def _mentions(deck: Deck, name: str) -> bool:
    text = " ".join([_file(deck), *(part.value for part in deck.parts)])
    return bool(name_key(name)) and f" {' '.join(name_words(name))} " in f" {' '.join(name_words(text))} "


def _is_called(deck: Deck, words: re.Pattern[str]) -> bool:
    return bool(words.search(" ".join(name_words(Path(deck.path).stem))))


def _is_private(deck: Deck) -> bool:
    """It may hold the fund's own words."""
    return _file(deck) == LETTER or (_is_called(deck, _OUR_NOTES) and not _is_called(deck, _A_DECK))


def _is_aside(deck: Deck) -> bool:
    """It goes with a deck, and is none itself."""
    return _is_private(deck) or (_is_called(deck, _PAPERWORK) and not _is_called(deck, _A_DECK))


def _is_later(one: Deck, other: Deck) -> bool:
    """With no name to go by, shared words are not enough: two companies may fill in one form."""
    is_marked = one.parts == other.parts or bool(_VERSION.search(f"{_file(one)} {_file(other)}"))
    return is_marked and _are_versions(one, other)


def _whose(label: str) -> str:
    return name_key(company_name(Path(f"{label.replace('/', ' ')}.pdf"))) if name_key(label) else ""


def _label(folder: Folder, read: Mapping[Path, Deck]) -> str:
    """Its name, and an e-mail's subject."""
    letters = [read[path] for path in folder.documents if path.name == LETTER]
    subjects = [part.value.partition("\n")[0] for letter in letters for part in letter.parts[:1]]
    return re.sub(r"(?i)^(?:(?:re|fwd?|aw|wg|intro): *)+", "", subjects[0]) if subjects else folder.name


def _name(folder: Folder, documents: Sequence[Deck]) -> str:
    label = _label(folder, {Path(deck.path): deck for deck in documents})
    decks = sorted((deck for deck in documents if _file(deck) != LETTER), key=_standing, reverse=True)
    # A subject is a sentence, so only words that a deck bears out are taken from it.
    typed = "" if label != folder.name else label
    names = [_borne_out(deck, label) for deck in decks]
    names += [name for deck in decks[:1] for name in (_self_name(deck), own_name(deck, typed))]
    return next(filter(None, names), label[:60])


def _merged(found: Sequence[Arrival]) -> list[Arrival]:
    """A later deck, e-mail or note joins its company. Namesakes whose decks differ stay apart."""
    by_name: dict[str, list[Arrival]] = defaultdict(list)
    merged = []
    for arrival in sorted(found, key=lambda one: all(map(_is_private, one.documents))):
        has_no_deck = all(map(_is_private, arrival.documents))
        key = _whose(arrival.name) if has_no_deck else name_key(arrival.name)
        namesakes, are_one = by_name[key], _are_versions if key else _is_later
        for earlier in namesakes:
            pairs = product(earlier.documents, arrival.documents)
            if (has_no_deck and key and not namesakes[1:]) or any(starmap(are_one, pairs)):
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
    if _is_private(one) or _is_private(other) or not (ours and theirs):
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


def _standing(deck: Deck) -> tuple[int, ...]:
    """The highest is the main deck. If that is unread, a covering note must not be judged in its place."""
    is_prose = Path(deck.path).suffix.lower() in PROSE_SUFFIXES
    is_pitch = (not _is_private(deck), not _is_aside(deck), not is_prose, _is_called(deck, _A_DECK))
    return *is_pitch, not deck.unread, len(deck.parts)


def _in_file(deck: Deck, parts: Sequence[Detail]) -> Iterator[Detail]:
    return (Detail(label=f"{contacts.mask(_file(deck))}, {part.label}", value=part.value) for part in parts)


def _file(deck: Deck) -> str:
    return Path(deck.path).name
