"""Names a company as it names itself, going by its deck's words and by the names of its file and folder."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from incubator.intake import contacts
from incubator.intake.names import LEGAL_FORMS
from incubator.schemas.decks import Deck, unmarked

_WORD = re.compile(r"[^\W_]+")
_JOINED_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILLER = re.compile(
    r"(?:pitch|slide|investor)?(?:decks?)?|slides|presentation|investors|teaser|memo|overview|summary|executive"
    r"|one|pager|onepager|final|draft|copy|of|updated?|latest|new|confidential|compressed|short|full|en|pdf"
    r"|pre|seed|preseed|series|[abc]|round|fundraising|version|(?:v|q|fy|rev|final)?\d*"
    r"|application|financials?|model|forecast|cap|table|legal|terms|references|notes|appendix|data|room|the"
    r"|(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\d*"
)
_OPENS_NO_NAME = re.compile(r"\d+|copy|of|(?:pitch|investor)?(?:deck)?|final|draft|confidential")
_SITE = re.compile(r"(?i)\b([a-z][\w-]+)\.(?:com|io|co|ai|app|org|net)\b")
_LONGEST_NAME, _SHORTEST_INSIDE = 4, 4


def name_words(text: str) -> list[str]:
    """A text's words without case, accents or punctuation. "HemlarkDeck" is two words."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return _WORD.findall(_JOINED_WORDS.sub(" ", plain).casefold())


def without_legal_form(name: str) -> list[str]:
    """A name's words, without an ending such as "Inc"."""
    words = name_words(name)
    while len(words) > 1 and re.fullmatch(LEGAL_FORMS, words[-1]):
        words.pop()
    return words


def name_key(name: str) -> str:
    """The same for every spelling of a name. Empty for one that names no company, such as "deck v2"."""
    words = without_legal_form(name)
    return "" if all(map(is_filler, words)) else "".join(words)


def is_filler(word: str) -> bool:
    """Whether a word tells of the file, and not of the company, as "deck", "v3" and "March" do."""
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


def agreed_name(deck: Deck, label: str) -> str:
    """The words of its headline that are in `label` too: a file's or folder's name, or a subject."""
    words = name_words(label)
    starts = {"".join(words[at:]) for at in range(len(words))}
    wholes = {"".join(words[at:end]) for at in range(len(words)) for end in range(at + 1, len(words) + 1)}
    for phrase in _phrases(deck.headline):
        key = name_key(phrase)
        if key in wholes or (len(key) >= _SHORTEST_INSIDE and any(each.startswith(key) for each in starts)):
            return phrase
    return ""


def own_name(deck: Deck, label: str = "") -> str:
    """`label` is the name of its folder, if that is the company's own. Empty if nothing names it."""
    text = " ".join(unmarked(part.value) for part in deck.parts)
    typed = [name for name in (company_name(Path(f"{label}.pdf")), deck.name) if name_key(name)]
    squashed = "".join(name_words(text))
    on_cover = agreed_name(deck, deck.name) or agreed_name(deck, label)
    for name in typed:
        if name_key(name) in squashed and name_key(name) != name_key(on_cover):
            return name
    return on_cover or _most_repeated(deck, text) or next(iter(typed), "")


def _most_repeated(deck: Deck, text: str) -> str:
    """A word with two signs: it is repeated as a name, or is in the file's name, an address or the cover."""
    counts: Counter[str] = Counter(_WORD.findall(text))
    sites = {site.casefold() for site in _SITE.findall(text)}
    file = "".join(name_words(Path(deck.path).stem))
    for word, count in counts.most_common():
        key = name_key(word)
        is_long = len(key) >= _SHORTEST_INSIDE
        in_file, in_site = is_long and key in file, is_long and any(site.startswith(key) for site in sites)
        is_proper = len(key) > 2 and not word.islower() and count > max(1, 2 * counts[word.lower()])
        if is_proper + in_file + in_site + (is_proper and key in name_words(deck.headline)) >= 2:
            return word
    return deck.headline if _WORD.fullmatch(deck.headline) and name_key(deck.headline) else ""


def _phrases(text: str) -> Iterator[str]:
    """A text's opening phrases, longest first, which neither start nor end with filler."""
    words = list(_WORD.finditer(text))
    while words and _OPENS_NO_NAME.fullmatch(words[0][0].casefold()):
        words.pop(0)
    for last in reversed(words[:_LONGEST_NAME]):
        if not is_filler(last[0]):
            yield " ".join(text[words[0].start() : last.end()].split())
