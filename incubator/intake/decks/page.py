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

Unit = Literal["slide", "page", "section"]
Remark = Literal["speaker notes", "hidden slide", "margins", "read by OCR", "OCR would add", "needs OCR"]

# Unicode's tag characters spell ASCII that no font draws and that models read.
_TAGS = re.compile("[\U000e0020-\U000e007e]+")
_UNDRAWN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u206f\ud800-\uf8ff\ufe00-\ufe0f\ufeff\ufffe"
    "\U000e0000-\U000e0fff]"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")


class Span(NamedTuple):
    """A stretch of text that is all seen or all hidden."""

    text: str
    seen: bool = True


NEW_LINE = Span("\n")


class Page(Record):
    unit: Unit
    number: int
    of: int
    text: str = ""
    hidden: str = ""
    remarks: tuple[Remark, ...] = ()


def page_from(
    spans: Iterable[Span], unit: Unit, number: int, of: int, remarks: Iterable[Remark] = ()
) -> Page:
    spans = list(spans)
    text = "".join(span.text if span.seen else " " for span in spans)
    # Spaces and a table's bars do not interrupt a hidden passage.
    stretches = groupby(spans, key=lambda span: span.seen and bool(span.text.strip("| \r\n")))
    passages = ["".join(span.text for span in stretch) for seen, stretch in stretches if not seen]
    passages += ["".join(chr(ord(tag) - 0xE0000) for tag in tags) for tags in _TAGS.findall(text)]
    seen_words = set(words_in(text))
    hidden = "\n".join(passage.strip("| \r\n") for passage in passages if _says_more(passage, seen_words))
    return Page(unit=unit, number=number, of=of, text=_tidy(text), hidden=_tidy(hidden), remarks=(*remarks,))


def table_row(cells: Iterable[Iterable[Span]]) -> list[Span]:
    """One line, with a bar between cells."""
    spans = [Span(span.text.replace("\n", " "), span.seen) for cell in cells for span in (Span(" | "), *cell)]
    return [*spans[1:], NEW_LINE]


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def count_seen(spans: Iterable[Span]) -> int:
    return len(words_in("".join(span.text for span in spans if span.seen)))


def _says_more(passage: str, seen_words: set[str]) -> bool:
    """A scan's search layer or a title's shadow repeats what is seen, and is no cause for suspicion."""
    words = [word for word in words_in(passage) if len(word) > 1]
    return sum(word not in seen_words for word in words) > len(words) / 5


def _tidy(text: str) -> str:
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _UNDRAWN.sub("", text))
    lines = (" ".join(line.split()) for line in text.splitlines())
    return contacts.mask("\n".join(line for line in lines if line.strip("| ")))
