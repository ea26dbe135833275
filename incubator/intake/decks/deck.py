"""Turns a file into one company's deck, with what the user should know of how it was read."""

import base64
import hashlib
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from pydantic import ValidationError

from incubator.errors import ConfigError
from incubator.intake.decks import limits
from incubator.intake.decks.limits import MAX_CHARACTERS, Unreadable
from incubator.intake.decks.naming import company_name
from incubator.intake.decks.page import LOST, Page, Remark, Span, page_from
from incubator.intake.decks.watch import in_child
from incubator.intake.text import ZIP, read_bytes, read_text
from incubator.schemas.base import Record
from incubator.schemas.decks import BY_OCR, Deck, Pdf, mark, unmarked, without_brackets
from incubator.schemas.ideas import Detail
from incubator.store.files import write_whole
from incubator.store.home import home

Progress = Callable[[int, int], None]
"""Is told the pages read so far, and how many there are."""

INSTALL_OCR = "To read pictures, run `pip install '.[ocr]'` in the incubator's folder."

_UNREAD = "Unread, for want of OCR"
_NOTES: dict[Remark, str] = {
    "needs OCR": _UNREAD + ": {}. " + INSTALL_OCR,
    "OCR would add": "Pictures were not read, only the text beside them: {}. " + INSTALL_OCR,
    "read by OCR": "Read by OCR, which can mistake a word or a figure: {}.",
    "pictures": "Pictures, charts or logos were not read, apart from their text: {}.",
    "lost letters": "A font does not name some letters or symbols, so they were lost: {}.",
    "struck": "Text that is struck out was left out: {}.",
    "hidden slide": "Hidden slides were left out: {}.",
    "speaker notes": "Speaker notes were left out: {}.",
    "margins": "Comments, footnotes, headers and footers were left out.",
}
_OF_PICTURES: list[Remark] = ["needs OCR", "OCR would add", "read by OCR", "pictures", "lost letters"]
# What judges are told at the end of a part.
_MARKS: dict[Remark, str] = {
    "pictures": "a picture, chart or logo here was not read",
    "lost letters": "some letters or symbols here could not be read",
    "struck": "struck-out text here was left out",
}
_OCR_ERRS = "read from a picture by OCR, so a word or figure that looks wrong may be our error"
# Raise it whenever a reader would give other pages for the same file.
CACHE_VERSION = 2
PROSE_SUFFIXES = (".txt", ".md", ".markdown")

# What is left of a figure would be another figure.
_LOST = re.compile(rf"(?<![\d.,])[\d.,]*+{LOST}[\d.,{LOST}]*")
_COMMENT = re.compile(r"<!--(.*?)(?:-->|\Z)", re.DOTALL)
_BEFORE_HEADING = re.compile(r"(?<=\n)(?=#{1,6} )")


def read_deck(
    path: Path, *, progress: Progress = lambda done, of: None, cache: Path | None = None, ocr: bool = True
) -> Deck:
    """A file that cannot be read gives a deck that says why. Threads may call this side by side."""
    deck = Deck(name=company_name(path), path=str(path))
    try:
        if path.exists() and not path.is_file():
            raise Unreadable("is not an ordinary file. Save the deck as PDF, PPTX or DOCX.")
        if path.suffix.lower() in PROSE_SUFFIXES:
            data, pages = b"", _read_prose(path)
        else:
            data = read_bytes(path, what="deck", max_bytes=limits.MAX_BYTES)
            ocr = ocr and find_spec("rapidocr") is not None
            pages = _read_once(data, cache or home() / "decks", ocr, progress)
    except Unreadable as reason:
        return deck.model_copy(update={"unread": f"{path.name} {reason}"})
    except (ConfigError, OSError) as error:
        return deck.model_copy(update={"unread": str(error)})
    unread = _why_unread(pages)
    hidden = [page for page in pages if page.hidden]
    hiding = [f"Text that a person cannot see was left out: {_where(hidden)}."] if hidden else []
    pdf = Pdf(
        path=str(path.absolute()),
        sha256=hashlib.sha256(data).hexdigest(),
        labels=[_where([page]) for page in pages],
        notes=_notes(pages, _OF_PICTURES) + ([f"{path.name} {unread}"] if unread else []),
    )
    return Deck(
        name=deck.name,
        path=deck.path,
        parts=[] if unread else [part for page in pages for part in _parts(page)],
        headline=next((page.headline for page in pages[:1]), ""),
        pdf=pdf if data and not data.startswith(ZIP) else None,
        notes=[*hiding, *_notes(pages, _NOTES)],
        hidden=[Detail(label=_where([page]), value=page.hidden) for page in hidden],
        unread=f"{path.name} {unread}" if unread else None,
    )


def _parts(page: Page) -> list[Detail]:
    """What OCR read is a part of its own, so that the source of every quote from it says so."""
    text, by_ocr = (_LOST.sub(mark("?"), without_brackets(t)) for t in (page.text, page.by_ocr))
    texts = {_where([page]): text, _where([page]) + BY_OCR: by_ocr and f"{mark(_OCR_ERRS)}\n{by_ocr}"}
    marks = [mark(words) for remark, words in _MARKS.items() if remark in page.remarks]
    last = [*texts][bool(by_ocr)]
    texts[last] = "\n".join([texts[last], *marks]).strip()
    return [Detail(label=label, value=value) for label, value in texts.items() if value]


def slide_pictures(path: Path, numbers: Iterable[int] = (), *, side: int = 1280) -> dict[int, bytes]:
    """A PDF's pages as JPEG, by number: those named, or else all. `side` is the longer one, in pixels."""
    data = read_bytes(path, what="deck", max_bytes=limits.MAX_BYTES)
    try:
        drawn = in_child(data, "draw", side, *numbers)
        return {page["number"]: base64.b64decode(page["jpeg"]) for page in drawn}
    except Unreadable as error:
        raise ConfigError(f"{path.name} {error}") from None


def kept_pictures(pdf: Pdf, numbers: Collection[int]) -> dict[int, bytes]:
    """Cached pictures of slides, for each night's report. A changed or lost file gives no new ones."""
    files = {number: home() / "decks" / f"{pdf.sha256}-{number}.jpg" for number in sorted(numbers)}
    with suppress(ConfigError, OSError):
        missing, path = [n for n, file in files.items() if not file.exists()], Path(pdf.path)
        data = (
            read_bytes(path, what="deck", max_bytes=limits.MAX_BYTES) if missing and path.is_file() else b""
        )
        if hashlib.sha256(data).hexdigest() == pdf.sha256:
            for number, jpeg in slide_pictures(path, missing, side=1024).items():
                write_whole(files[number], jpeg)
    return {number: file.read_bytes() for number, file in files.items() if file.exists()}


def read_whole(path: Path, *, what: str) -> str:
    """A document of the user's own, as one text. `what` names it in errors."""
    deck = read_deck(path)
    if problem := deck.unread or next((note for note in deck.notes if note.startswith(_UNREAD)), None):
        raise ConfigError(f"The {what} cannot be used. {problem}")
    return "\n\n".join(text for part in deck.parts if (text := unmarked(part.value)))


def _why_unread(pages: list[Page]) -> str | None:
    """A deck that is mostly unread would be judged as if it said little."""
    pictures = [page for page in pages if "needs OCR" in page.remarks]
    with_text = [page for page in pages if (page.text or page.by_ocr) and page not in pictures]
    if len(pictures) > len(with_text):
        return f"is mostly pictures, with no text on {_where(pictures)}. {INSTALL_OCR}"
    return None if with_text else "has no text that a person could see. Ask for a new copy."


def _notes(pages: list[Page], remarks: Iterable[Remark]) -> list[str]:
    marked = {remark: [page for page in pages if remark in page.remarks] for remark in remarks}
    return [_NOTES[remark].format(_where(found)) for remark, found in marked.items() if found]


def _where(pages: list[Page]) -> str:
    """Such as "slide 7" or "slides 2-4, 9"."""
    return f"{pages[0].unit}{'s' * (len(pages) > 1)} {_ranges(page.number for page in pages)}"


def _ranges(numbers: Iterable[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


class _Cached(Record):
    version: int
    pages: list[Page]


def _read_once(data: bytes, folder: Path, ocr: bool, progress: Progress) -> list[Page]:
    """Pages are cached by the file's bytes. A failure is not, nor a page that OCR could now read better."""
    path = folder / f"{hashlib.sha256(data).hexdigest()}.json"
    with suppress(OSError, ValidationError):
        entry = _Cached.model_validate_json(path.read_bytes())
        lacks_ocr = any({"needs OCR", "OCR would add"} & {*page.remarks} for page in entry.pages)
        if entry.version == CACHE_VERSION and not (ocr and lacks_ocr):
            return entry.pages
    pages = []
    for written in in_child(data, "read", ocr):
        pages.append(page := Page.model_validate(written))
        progress(page.number, page.of)
    # A full or read-only disk costs only a second reading.
    with suppress(OSError):
        write_whole(path, _Cached(version=CACHE_VERSION, pages=pages).model_dump_json())
    return pages


def _read_prose(path: Path) -> list[Page]:
    """A text or Markdown file about one company. Each heading opens a section."""
    text = read_text(path, what="deck", max_bytes=MAX_CHARACTERS).strip()
    # A Markdown viewer shows no comment. They are at the odd places.
    pieces = [text] if path.suffix.lower() == ".txt" else _COMMENT.split(text)
    sections: list[list[Span]] = [[]]
    for place, piece in enumerate(pieces):
        first, *others = [piece] if place % 2 else _BEFORE_HEADING.split(piece)
        sections[-1].append(Span(first, seen=place % 2 == 0))
        sections += [[Span(other)] for other in others]
    return [page_from(spans, "section", n, len(sections)) for n, spans in enumerate(sections, 1)]
