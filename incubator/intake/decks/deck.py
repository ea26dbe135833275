"""Turns a file into one company's deck, with what the user should know of how it was read."""

from collections.abc import Iterable
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from incubator.errors import ConfigError
from incubator.intake.decks import limits
from incubator.intake.decks.cache import read_once
from incubator.intake.decks.limits import Unreadable
from incubator.intake.decks.names import company_name
from incubator.intake.decks.page import Page, Remark
from incubator.intake.decks.prose import PROSE_SUFFIXES, read_prose
from incubator.intake.decks.watch import Progress
from incubator.intake.text import read_bytes
from incubator.schemas.decks import Deck
from incubator.schemas.ideas import Detail
from incubator.store.home import home

INSTALL_OCR = "To read pictures, run `pip install '.[ocr]'` in the incubator's folder."

_UNREAD = "Unread, for want of OCR"
_NOTES: dict[Remark, str] = {
    "needs OCR": _UNREAD + ": {}. " + INSTALL_OCR,
    "OCR would add": "Pictures were not read, only the text beside them: {}. " + INSTALL_OCR,
    "read by OCR": "Read by OCR, which can mistake a word or a figure: {}.",
    "hidden slide": "Hidden slides were left out: {}.",
    "speaker notes": "Speaker notes were left out: {}.",
    "margins": "Comments, footnotes, headers and footers were left out.",
}


def read_deck(
    path: Path, *, progress: Progress = lambda done, of: None, cache: Path | None = None, ocr: bool = True
) -> Deck:
    """A file that cannot be read gives a deck that says why. Threads may call this side by side."""
    deck = Deck(name=company_name(path), path=str(path))
    try:
        if path.exists() and not path.is_file():
            raise Unreadable("is not an ordinary file. Save the deck as PDF, PPTX or DOCX.")
        if path.suffix.lower() in PROSE_SUFFIXES:
            pages = read_prose(path)
        else:
            data = read_bytes(path, what="deck", max_bytes=limits.MAX_BYTES)
            ocr = ocr and find_spec("rapidocr") is not None
            pages = read_once(data, cache or home() / "decks", ocr, progress)
    except Unreadable as reason:
        return deck.model_copy(update={"unread": f"{path.name} {reason}"})
    except (ConfigError, OSError) as error:
        return deck.model_copy(update={"unread": str(error)})
    unread = _why_unread(pages)
    return Deck(
        name=deck.name,
        path=deck.path,
        parts=[Detail(label=_where([page]), value=page.text) for page in pages if page.text and not unread],
        notes=_notes(pages),
        hidden=[Detail(label=_where([page]), value=page.hidden) for page in pages if page.hidden],
        unread=f"{path.name} {unread}" if unread else None,
    )


def read_whole(path: Path, *, what: str) -> str:
    """A document of the user's own, as one text. `what` names it in errors."""
    deck = read_deck(path)
    if problem := deck.unread or next((note for note in deck.notes if note.startswith(_UNREAD)), None):
        raise ConfigError(f"The {what} cannot be used. {problem}")
    return "\n\n".join(part.value for part in deck.parts)


def _why_unread(pages: list[Page]) -> str | None:
    """A deck that is mostly unread would be judged as if it said little."""
    pictures = [page for page in pages if "needs OCR" in page.remarks]
    with_text = [page for page in pages if page.text and page not in pictures]
    if len(pictures) > len(with_text):
        return f"is mostly pictures, with no text on {_where(pictures)}. {INSTALL_OCR}"
    return None if with_text else "has no text that a person could see. Ask for a new copy."


def _notes(pages: list[Page]) -> list[str]:
    notes = [
        note.format(_where(marked))
        for remark, note in _NOTES.items()
        if (marked := [page for page in pages if remark in page.remarks])
    ]
    if hiding := [page for page in pages if page.hidden]:
        notes.insert(0, f"Text that a person cannot see was left out: {_where(hiding)}.")
    return notes


def _where(pages: list[Page]) -> str:
    """Such as "slide 7" or "slides 2-4, 9"."""
    return f"{pages[0].unit}{'s' * (len(pages) > 1)} {_ranges(page.number for page in pages)}"


def _ranges(numbers: Iterable[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
