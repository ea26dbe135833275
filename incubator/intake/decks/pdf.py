"""Reads a PDF. A word counts as seen if drawing it changes the page's pixels, however it might be hidden."""

import ctypes
import math
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from incubator.intake.decks import layout
from incubator.intake.decks.layout import Block
from incubator.intake.decks.letters import Letter, struck_out, words_of
from incubator.intake.decks.limits import DAMAGED, LOCKED, Unreadable, check_pages
from incubator.intake.decks.ocr import Pixels, read_pictures
from incubator.intake.decks.page import APART, FAINTEST, LOST, NOTICED, Page, Span, Unit, in_font, page_from

_SHORT_SIDE, _LONGEST_SIDE = 900, 4000
_LAYERS = 8
_HYPHEN_AT_LINE_END = "\x02"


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
    template: set[tuple[float, ...]] = set()
    for index in range(len(document)):
        boxes = _fill_in_form(document[index])
        page = document[index]
        words, background = look_at(page)
        seen = [word for word in words if word.text]
        struck = struck_out(seen, background)
        text = layout.read_lines(layout.phrases([word for word in seen if word not in struck] + boxes))
        for is_seen, passage in groupby(words, lambda word: bool(word.text)):
            text += [] if is_seen else [APART, *layout.joined([*passage], Span(" ")).spans]
        pictured, remarks = read_pictures(text, [background], ocr)
        # What an earlier page had in the same place is a logo or a decoration.
        drawings = {box for box in _drawings(page, background) if box not in template}
        template |= drawings
        unread = layout.area_without_text((Block([], *box) for box in drawings), seen)
        if unread >= NOTICED * background[..., 0].size:
            remarks.append("pictures")
        if struck:
            remarks.append("struck")
        yield page_from(text, unit, index + 1, len(document), remarks, pictured)
        page.close()


def _fill_in_form(page: Any) -> list[Block]:
    """Makes a form's answers part of the page, once it is loaded again. Returns its tick boxes."""
    boxes = []
    for index in range(count := raw.FPDFPage_GetAnnotCount(page)):
        field, frame = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        kind = raw.FPDFAnnot_GetFormFieldType(page.formenv, field) if page.formenv else None
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
            raw.FPDFAnnot_GetRect(field, frame)
            left, top, right, bottom = _on_screen(page, frame.left, frame.bottom, frame.right, frame.top)
            sign = "☑" if raw.FPDFAnnot_IsChecked(page.formenv, field) else "☐"
            boxes.append(Block([Span(sign, size=1)], left, top, right, bottom, bottom - (bottom - top) / 6))
            raw.FPDFAnnot_SetFlags(field, raw.FPDF_ANNOT_FLAG_HIDDEN)
        raw.FPDFPage_CloseAnnot(field)
    if count:
        # Flattening forgets a size that the page inherits.
        page.set_mediabox(*page.get_bbox())
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    page.close()
    return boxes


def _drawings(page: Any, drawn: Pixels) -> Iterator[tuple[int, int, int, int, int]]:
    """The places of pictures and shapes, other than backgrounds."""
    height, width = drawn.shape[:2]
    for found in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        bounds, holder = found.get_bounds(), found.container
        while holder:
            bounds, holder = holder.get_matrix().on_rect(*bounds), holder.container
        left, top, right, bottom = _on_screen(page, *bounds)
        if right - left < 0.9 * width or 0.3 * height < bottom - top < 0.9 * height:
            yield max(left, 0), max(top, 0), min(right, width), min(bottom, height), 0


def look_at(page: Any) -> tuple[list[Block], Pixels]:
    """The page's words, and a picture of all that they leave unsaid."""
    text_page = page.get_textpage()
    letters = [_letter(page, text_page, index) for index in range(text_page.count_chars())]
    # Fonts that do not say which letters they draw give gibberish, so such a page is a picture.
    if sum(letter.text == LOST for letter in letters) >= len(letters) / 2:
        return [], render(page)
    objects = list(page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    originals = list(_originals(objects, {letter.drawn_by for letter in letters}))

    def render_only(shown: set[int | None]) -> Pixels:
        for found, original in zip(objects, originals, strict=True):
            raw.FPDFPageObj_SetIsActive(found.raw, original in shown)
        return render(page)

    background = render_only(set())
    for layer in _layers(letters, background):
        picture = render_only({letter.drawn_by for letter in layer})
        change = np.maximum(picture, background) - np.minimum(picture, background)
        for letter in layer:
            letter.inked = bool(change[letter.box].max(initial=0) >= FAINTEST)
    return words_of(letters), background


def _originals(objects: list[Any], with_letters: set[int | None]) -> Iterator[int | None]:
    """PDFium gives the letters of text that is drawn twice only once. The copy goes with the original."""
    recent: deque[tuple[int | None, tuple[float, ...]]] = deque(maxlen=100)
    for found in objects:
        address, bounds = _address(found.raw), found.get_bounds()
        if address in with_letters:
            recent.append((address, bounds))
        elif around := [one for one in recent if _holds(one[1], bounds)]:
            address, _ = min(around, key=lambda one: math.dist(one[1], bounds))
        yield address


def _holds(outer: tuple[float, ...], inner: tuple[float, ...]) -> bool:
    return all(outer[n] - 2 < inner[n] and inner[n + 2] < outer[n + 2] + 2 for n in (0, 1))


def render(page: Any) -> Pixels:
    return np.array(page.render(scale=_scale(page)).to_numpy()[:, :, :3])


def _scale(page: Any) -> float:
    short, long = sorted(page.get_size())
    return float(min(_SHORT_SIDE / short, _LONGEST_SIDE / long))


def _on_screen(page: Any, left: float, bottom: float, right: float, top: float) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, in the pixels of the page as drawn."""
    place = pdfium.PdfPosConv(page, (0, 0, *(round(side * _scale(page)) for side in page.get_size()), 0))
    columns, rows = zip(place.to_bitmap(left, top), place.to_bitmap(right, bottom), strict=True)
    return min(columns), min(rows), max(columns), max(rows)


def _letter(page: Any, text_page: Any, index: int) -> Letter:
    left, bottom, right, top = text_page.get_charbox(index, loose=True)
    x, y, font = ctypes.c_double(), ctypes.c_double(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetCharOrigin(text_page, index, x, y)
    raw.FPDFText_GetFontInfo(text_page, index, font, len(font), None)
    code = chr(raw.FPDFText_GetUnicode(text_page, index))
    text = in_font(code, font.value.decode("latin-1"))
    if text == code and raw.FPDFText_HasUnicodeMapError(text_page, index):
        text = LOST
    angle = raw.FPDFText_GetCharAngle(text_page, index) + math.radians(page.get_rotation())
    return Letter(
        text.replace(_HYPHEN_AT_LINE_END, "-"),
        _address(raw.FPDFText_GetTextObject(text_page, index)),
        *_on_screen(page, left, bottom, right, top),
        *_on_screen(page, x.value, y.value, x.value, y.value)[:2],
        area=abs((right - left) * (top - bottom)) * _scale(page) ** 2,
        is_turned=math.cos(angle) < 0.9 or unicodedata.bidirectional(code) in ("R", "AL"),
        is_guessed=bool(raw.FPDFText_IsGenerated(text_page, index)),
    )


def _address(text_object: Any) -> int | None:
    return ctypes.cast(text_object, ctypes.c_void_p).value


def _layers(letters: list[Letter], page: Pixels) -> list[list[Letter]]:
    """Text that overlaps other text is drawn apart from it, or hidden words would borrow its ink."""
    by_object = defaultdict(list)
    for letter in letters:
        if not letter.text.isspace():
            by_object[letter.drawn_by].append(letter)
    layers: list[list[Letter]] = [[] for _ in range(_LAYERS)]
    taken = np.zeros((_LAYERS, *page.shape[:2]), dtype=bool)
    for together in by_object.values():
        free = (n for n in range(_LAYERS) if not any(taken[n][letter.box].any() for letter in together))
        layer = next(free, _LAYERS - 1)
        layers[layer] += together
        for letter in together:
            taken[layer][letter.box] = True
    return [layer for layer in layers if layer]
