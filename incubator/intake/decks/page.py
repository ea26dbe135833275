"""What every format's reader gives for one slide, page or section."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

from incubator.intake import contacts
from incubator.schemas.base import Record

# Out of 255. Light grey on white (D9D9D9) differs by 38, and is still read.
FAINTEST = 25
SMALLEST_POINTS = 4
# Pictures that fill this share of a page are named as unread.
NOTICED = 0.02

Unit = Literal["slide", "page", "section"]
Remark = Literal[
    "speaker notes",
    "hidden slide",
    "margins",
    "read by OCR",
    "OCR would add",
    "needs OCR",
    "pictures",
    "lost letters",
    "struck",
]

LOST = "\ufffd"
"""Stands for a letter or symbol that the file does not name."""
# Wingdings and its kin draw ticks, crosses, boxes, arrows and bullets in the places of letters.
_SYMBOL_FONTS = {
    "wingdings2": dict(zip("OPQRST£\x97¡", "✗✓☒☑☒☒☐••", strict=True)),
    "wingdings3": {},
    "wingdings": dict(zip("üûþýx¨oq§lnvØàèéêJL", "✓✗☑☒☒☐☐☐•••••→→↑↓☺☹", strict=True)),
    "webdings": dict(zip("arc", "✓✗☐", strict=True)),
}
_SYMBOLS = dict(zip("·®³£±´»m", "•→≥≤±×≈µ", strict=True))  # noqa: RUF001
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

# Unicode's tag characters spell ASCII that no font draws and that models read.
_TAGS = re.compile("[\U000e0020-\U000e007e]+")
_UNDRAWN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u206f\ud800-\udfff\ufe00-\ufe0f\ufeff\ufffe"
    "\U000e0000-\U000e0fff]"
)
_PRIVATE = re.compile("[\ue000-\uf8ff]")
_REAL_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]{3,}")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


class Span(NamedTuple):
    """A stretch of text that is all seen or all hidden."""

    text: str
    seen: bool = True
    size: float = 0


NEW_LINE = Span("\n")
APART = Span("\f")
"""Ends a hidden passage."""


class Page(Record):
    unit: Unit
    number: int
    of: int
    text: str = ""
    by_ocr: str = ""
    hidden: str = ""
    headline: str = ""
    remarks: tuple[Remark, ...] = ()


def page_from(
    spans: Iterable[Span],
    unit: Unit,
    number: int,
    of: int,
    remarks: Iterable[Remark] = (),
    pictured: Iterable[Span] = (),
) -> Page:
    """`pictured` is what OCR found."""
    own, pictured = list(spans), list(pictured)
    text, by_ocr = ("".join(span.text if span.seen else " " for span in each) for each in (own, pictured))
    spans = [*own, APART, *pictured]
    # Spaces and a table's bars do not interrupt a hidden passage.
    stretches = groupby(spans, key=lambda span: span.seen and bool(span.text.strip("| \r\n")))
    passages = ["".join(span.text for span in stretch) for seen, stretch in stretches if not seen]
    passages += ["".join(chr(ord(tag) - 0xE0000) for tag in tags) for tags in _TAGS.findall(text)]
    seen_words = set(words_in(f"{text} {by_ocr}"))
    hidden = "\n".join(passage.strip("| \r\n") for passage in passages if _says_more(passage, seen_words))
    text = _tidy(text)
    return Page(
        unit=unit,
        number=number,
        of=of,
        text=text,
        by_ocr=_tidy(by_ocr),
        hidden=_tidy(hidden),
        headline=_headline(spans) or text.partition("\n")[0].lstrip("# ")[:200],
        remarks=(*remarks, "lost letters") if LOST in text else (*remarks,),
    )


def _headline(spans: list[Span]) -> str:
    """The first stretch of the largest words."""
    largest = max((span.size for span in spans if span.seen and re.search(r"[^\W\d]", span.text)), default=0)
    sized = (span for span in spans if span.size or not span.text.strip("| \n"))
    for is_large, stretch in groupby(sized, lambda s: not s.size or (s.seen and s.size >= 0.85 * largest)):
        if is_large and (text := _tidy("".join(span.text for span in stretch))):
            return " ".join(text.split())[:200]
    return ""


def raised(text: str) -> str:
    """A footnote's mark must not become a figure's last digit."""
    return text.translate(_RAISED)


def in_font(text: str, font: str) -> str:
    """What a symbol font draws. Files give its letters as they are, or moved up by F000."""
    name = re.sub(r"[\W_]", "", font.casefold())
    signs = next((signs for family, signs in _SYMBOL_FONTS.items() if family in name), None)

    def drawn(letter: str) -> str:
        is_moved = "\uf020" <= letter <= "\uf0ff"
        plain = chr(ord(letter) - 0xF000) if is_moved else letter
        if plain.isspace() or ord(plain) > 0xFF or not (is_moved or signs is not None):
            return plain
        return (_SYMBOLS if signs is None else signs).get(plain, LOST)

    return "".join(map(drawn, text))


def table_row(cells: Iterable[Iterable[Span]]) -> list[Span]:
    """One line, with a bar between cells."""
    spans = [
        span._replace(text=span.text.replace("\n", " ")) for cell in cells for span in (Span(" | "), *cell)
    ]
    return [*spans[1:], NEW_LINE]


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def count_seen(spans: Iterable[Span]) -> int:
    return len(words_in("".join(span.text for span in spans if span.seen)))


def _says_more(passage: str, seen_words: set[str]) -> bool:
    """A scan's search layer repeats what is seen, and a covered axis leaves fragments. Neither is suspect."""
    words = _REAL_WORD.findall(passage.casefold())
    return sum(word not in seen_words for word in words) > max(len(words) / 5, 1)


def _tidy(text: str) -> str:
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _UNDRAWN.sub("", text))
    text = re.sub("([⁰¹²³⁴-⁹]+)%", r"%\1", _PRIVATE.sub(LOST, text))
    lines = (" ".join(line.split()) for line in text.splitlines())
    return contacts.mask("\n".join(line for line in lines if line.strip("| ")))
