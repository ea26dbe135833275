"""What a file's name says of whose deck it is."""

import re
import unicodedata
from pathlib import Path

from incubator.intake import contacts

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
