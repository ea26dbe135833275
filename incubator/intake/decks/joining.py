"""Says whose deck a file is, by its name or by a CRM's row. A doubtful match joins nothing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from incubator.intake import contacts
from incubator.intake.names import LEGAL_FORMS

_WORD = re.compile(r"[^\W_]+")
_JOINED_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILLER = re.compile(
    r"(?:pitch|slide|investor)?(?:decks?)?|slides|presentation|investors|teaser|memo|overview|summary|executive"
    r"|one|pager|onepager|final|draft|copy|of|updated?|latest|new|confidential|compressed|short|full|en|pdf"
    r"|pre|seed|preseed|series|[abc]|round|fundraising|version|(?:v|q|fy|rev)?\d*"
    r"|(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\d*"
)
_OPENS_NO_NAME = re.compile(r"\d+|copy|of|(?:pitch|investor)?(?:deck)?|final|draft|confidential")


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


def join_decks(decks: Sequence[Path], rows: Sequence[CrmRow]) -> Joined:
    """By a cell that names the file, else by an id or a name in the file's name. One deck to a row."""
    index, joined = _Index(rows), Joined()
    attached = {deck: index.attaching(deck) for deck in decks}
    named = {deck: index.named_by(deck) for deck in decks}
    for claims in (attached, {deck: sure for deck, (sure, _) in named.items()}):
        single = {d: min(found) for d, found in claims.items() if len(found) == 1 and d not in joined.row_of}
        wanted = Counter([*single.values(), *joined.row_of.values()])
        joined.row_of |= {deck: row for deck, row in single.items() if wanted[row] == 1}
    for deck in decks:
        if deck not in joined.row_of and (maybe := sorted(attached[deck] | named[deck][1])):
            names = " or ".join(rows[row].name or rows[row].id or "an unnamed row" for row in maybe[:3])
            joined.doubts[deck] = (
                f"{deck.name} may belong to {names}{' or others' * (len(maybe) > 3)}, and was kept as a deal "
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
            words = name_words(row.name or "")
            while len(words) > 1 and re.fullmatch(LEGAL_FORMS, words[-1]):
                words.pop()
            self.ids.setdefault(" ".join(name_words(row.id or "")), set()).add(place)
            self.names.setdefault("".join(words), set()).add(place)
            self.first_words.setdefault("".join(words[:1]), set()).add(place)

    def attaching(self, deck: Path) -> set[int]:
        """The whole name of the file: `deck.pdf` is not `Hemlark deck.pdf`."""
        name = _plain(deck.name)
        whole = re.compile(rf"(?:^|[\n,;|/\\(\[\"=]) *{re.escape(name)}(?![\w.])")
        return {place for place, cell in enumerate(self.cells) if name in cell and whole.search(cell)}

    def named_by(self, deck: Path) -> tuple[set[int], set[int]]:
        """The rows that the file's name surely means, and all that it might."""
        words = name_words(deck.stem)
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


def name_words(text: str) -> list[str]:
    """Without case, accents or punctuation. "HemlarkDeck" is two words."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return _WORD.findall(_JOINED_WORDS.sub(" ", plain).casefold())


def is_filler(word: str) -> bool:
    """It tells of the file, not of the company: "deck", "v3", "March"."""
    return _FILLER.fullmatch(word.casefold()) is not None


def company_name(path: Path) -> str:
    """ "Hemlark" for `2026-03 Hemlark_pitch-deck v3 (1).pdf`."""
    stem = unicodedata.normalize("NFC", contacts.mask(path.stem))
    words = _WORD.findall(stem)
    while words and _OPENS_NO_NAME.fullmatch(words[0].casefold()):
        words.pop(0)
    while len(words) > 1 and is_filler(words[-1]):
        words.pop()
    return " ".join(words) or stem
