"""Reads a PDF. A word counts as seen if drawing it changes the page's pixels, however it might be hidden."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from incubator.intake.decks.limits import DAMAGED, LOCKED, Unreadable, check_pages
from incubator.intake.decks.ocr import Pixels, read_pictures
from incubator.intake.decks.page import FAINTEST, Page, Span, Unit, page_from

_SHORT_SIDE, _LONGEST_SIDE = 900, 4000
# The square pixels that a letter takes up in 3-point type, on a sheet of A4 or a usual slide.
_SMALLEST_AREA = 11
_LAYERS = 8
_HYPHEN_AT_LINE_END = "\x02"


@dataclass
class _Letter:
    text: str
    drawn_by: int | None
    """The address of its text object."""
    box: tuple[slice, slice]
    area: float
    inked: bool = False


def open_pdf(data: bytes) -> Any:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable(LOCKED if locked else DAMAGED) from None
    check_pages(len(document))
    # Without this, a filled form is drawn empty.
    document.init_forms()
    return document


def read_pdf(data: bytes, ocr: bool) -> Iterator[Page]:
    document = open_pdf(data)
    width, height = document.get_page_size(0)
    unit: Unit = "slide" if width > height else "page"
    for number, page in enumerate(document, 1):
        text, background = look_at(page)
        pictured, remarks = read_pictures(text, [background], ocr)
        yield page_from(text + pictured, unit, number, len(document), remarks)
        page.close()


def look_at(page: Any) -> tuple[list[Span], Pixels]:
    """The page's words, and a picture of all that they leave unsaid."""
    text_page = page.get_textpage()
    count = text_page.count_chars()
    # Fonts that do not say which letters they draw give gibberish, so such a page is a picture.
    if sum(raw.FPDFText_HasUnicodeMapError(text_page, index) for index in range(count)) >= count / 2:
        return [], render(page)
    letters = [_letter(page, text_page, index) for index in range(count)]
    objects = [found.raw for found in page.get_objects([raw.FPDF_PAGEOBJ_TEXT])]

    def render_only(shown: set[int | None]) -> Pixels:
        for text_object in objects:
            raw.FPDFPageObj_SetIsActive(text_object, _address(text_object) in shown)
        return render(page)

    background = render_only(set())
    for layer in _layers(letters, background):
        picture = render_only({letter.drawn_by for letter in layer})
        change = np.maximum(picture, background) - np.minimum(picture, background)
        for letter in layer:
            letter.inked = bool(change[letter.box].max(initial=0) >= FAINTEST)
    return [
        _as_span([*word]) for _, word in groupby(letters, lambda letter: letter.text.isspace())
    ], background


def render(page: Any) -> Pixels:
    return np.array(page.render(scale=_scale(page)).to_numpy()[:, :, :3])


def _scale(page: Any) -> float:
    short, long = sorted(page.get_size())
    return float(min(_SHORT_SIDE / short, _LONGEST_SIDE / long))


def _letter(page: Any, text_page: Any, index: int) -> _Letter:
    scale = _scale(page)
    place = pdfium.PdfPosConv(page, (0, 0, *(round(side * scale) for side in page.get_size()), 0))
    left, bottom, right, top = text_page.get_charbox(index, loose=True)
    columns, rows = zip(place.to_bitmap(left, top), place.to_bitmap(right, bottom), strict=True)
    return _Letter(
        text=chr(raw.FPDFText_GetUnicode(text_page, index)).replace(_HYPHEN_AT_LINE_END, "-"),
        drawn_by=_address(raw.FPDFText_GetTextObject(text_page, index)),
        box=(_span(rows), _span(columns)),
        area=abs((right - left) * (top - bottom)) * scale**2,
    )


def _span(ends: tuple[int, ...]) -> slice:
    return slice(max(min(ends), 0), max(max(ends) + 1, 0))


def _address(text_object: Any) -> int | None:
    return ctypes.cast(text_object, ctypes.c_void_p).value


def _layers(letters: list[_Letter], page: Pixels) -> list[list[_Letter]]:
    """Text that overlaps other text is drawn apart from it, or hidden words would borrow its ink."""
    by_object = defaultdict(list)
    for letter in letters:
        if not letter.text.isspace():
            by_object[letter.drawn_by].append(letter)
    layers: list[list[_Letter]] = [[] for _ in range(_LAYERS)]
    taken = np.zeros((_LAYERS, *page.shape[:2]), dtype=bool)
    for together in by_object.values():
        free = (n for n in range(_LAYERS) if not any(taken[n][letter.box].any() for letter in together))
        layer = next(free, _LAYERS - 1)
        layers[layer] += together
        for letter in together:
            taken[layer][letter.box] = True
    return [layer for layer in layers if layer]


def _as_span(word: list[_Letter]) -> Span:
    # PDFium gives a character beyond the basic plane as two halves.
    text = (
        "".join(letter.text for letter in word).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    )
    inked = sum(letter.inked for letter in word) >= len(word) / 2
    large_enough = sum(letter.area for letter in word) >= _SMALLEST_AREA * len(word)
    return Span(text, text.isspace() or (inked and large_enough))
