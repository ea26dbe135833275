"""Says whose deck a file is, by its name or by a CRM's row. A doubtful match joins nothing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from incubator.intake.decks.naming import is_filler, name_words, without_legal_form
from incubator.intake.names import LEGAL_FORMS


@dataclass(frozen=True)
class CrmRow:
    name: str | None
    id: str | None = None
    """The user's own."""
    attachments: Sequence[str] = ()
    """Cells that may name a file, as they were exported."""


@dataclass
class Joined:
    row_of: dict[Path, int] = field(default_factory=dict)
    """The place of each deck's row in the list given. Any other deck is a deal of its own."""
    doubts: dict[Path, str] = field(default_factory=dict)
    """For the user: which rows a deck might belong to, and how to settle it."""


def join_decks(decks: Sequence[Path], rows: Sequence[CrmRow], names: Mapping[Path, str] = {}) -> Joined:
    """Finds each deck's row: by a cell that names the file, an id or a name in its name, or `names`.

    A row takes one deck.
    """
    index, joined = _Index(rows), Joined()
    attached = {deck: index.attaching(deck) for deck in decks}
    named = {deck: index.named_by(deck.stem) for deck in decks}
    named |= {deck: index.named_by(name) for deck, name in names.items() if not named[deck][1]}
    for claims in (attached, {deck: sure for deck, (sure, _) in named.items()}):
        single = {d: min(found) for d, found in claims.items() if len(found) == 1 and d not in joined.row_of}
        wanted = Counter([*single.values(), *joined.row_of.values()])
        joined.row_of |= {deck: row for deck, row in single.items() if wanted[row] == 1}
    for deck in decks:
        if deck not in joined.row_of and (maybe := sorted(attached[deck] | named[deck][1])):
            whose = " or ".join(rows[row].name or rows[row].id or "an unnamed row" for row in maybe[:3])
            joined.doubts[deck] = (
                f"{deck.name} may belong to {whose}{' or others' * (len(maybe) > 3)}, and was kept as a deal "
                "of its own. To join them, keep one deck for the row, and put the row's id in its name."
            )
    return joined


class _Index:
    def __init__(self, rows: Sequence[CrmRow]) -> None:
        self.cells = [_plain(unquote("\n".join(row.attachments))) for row in rows]
        self.ids: dict[str, set[int]] = {}
        self.names: dict[str, set[int]] = {}
        self.first_words: dict[str, set[int]] = {}
        for place, row in enumerate(rows):
            words = without_legal_form(row.name or "")
            self.ids.setdefault(" ".join(name_words(row.id or "")), set()).add(place)
            self.names.setdefault("".join(words), set()).add(place)
            self.first_words.setdefault("".join(words[:1]), set()).add(place)

    def attaching(self, deck: Path) -> set[int]:
        """The whole name of the file: `deck.pdf` is not `Hemlark deck.pdf`."""
        name = _plain(deck.name)
        whole = re.compile(rf"(?:^|[\n,;|/\\(\[\"=]) *{re.escape(name)}(?![\w.])")
        return {place for place, cell in enumerate(self.cells) if name in cell and whole.search(cell)}

    def named_by(self, name: str) -> tuple[set[int], set[int]]:
        """The rows that a name surely means, and all that it might."""
        words = name_words(name)
        by_id, by_number, by_name, by_part = set[int](), set[int](), set[int](), set[int]()
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                span, rest = words[start:end], words[:start] + words[end:]
                is_all = all(is_filler(word) or re.fullmatch(LEGAL_FORMS, word) for word in rest)
                is_telling = not all(map(is_filler, span))
                # A bare number may be a year, a version or a place in a list.
                is_number = "".join(span).isdigit() or not is_telling
                (by_number if is_number else by_id).update(self.ids.get(" ".join(span), ()))
                if is_telling:
                    (by_name if is_all else by_part).update(self.names.get("".join(span), ()))
                    by_part.update(self.first_words.get("".join(span), ()) if is_all else ())
        opening = self.ids.get(words[0], set()) if words else set()
        if len(words) == 1 or (opening and len(words[0]) > len("2026")):
            by_id |= opening
        agreed = (by_id | by_number) & (by_name | by_part)
        mentioned = by_id | by_name | by_part
        return agreed or (mentioned if by_id else by_name), mentioned | opening


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
