"""Reads a PPTX. Nothing here draws a slide, so what is seen is worked out from places, colours and sizes."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from pptx import Presentation

from incubator.intake.decks import layout, office
from incubator.intake.decks.canvas import Box, Canvas, Shape, kind_of
from incubator.intake.decks.charts import chart_rows
from incubator.intake.decks.layout import Block
from incubator.intake.decks.limits import check_pages
from incubator.intake.decks.ocr import Pixels, read_pictures
from incubator.intake.decks.office import Element, Rgb, attribute, find, find_all, first, tag
from incubator.intake.decks.page import (
    NEW_LINE,
    NOTICED,
    SMALLEST_POINTS,
    Page,
    Span,
    in_font,
    page_from,
    raised,
    table_row,
)

_LARGE_PICTURE = 0.1
_PLAIN_TABLES = ("", "{2D5ABB26-0587-4C30-8999-92F81FD0307C}", "{5940675A-B579-460E-94D1-54222C63F5DA}")
# A sixth of an inch.
_ASKEW = 150_000


def read_pptx(data: bytes, ocr: bool) -> Iterator[Page]:
    deck: Any = Presentation(BytesIO(data))
    count = len(deck.slides)
    check_pages(count)
    for number, slide in enumerate(deck.slides, 1):
        if attribute(slide.element, "show") in ("0", "false"):
            yield page_from([], "slide", number, count, ["hidden slide"])
            continue
        canvas = Canvas(slide, Box(0, 0, deck.slide_width or 12_192_000, deck.slide_height or 6_858_000))
        blocks = [_block(shape, canvas) for shape in canvas.shapes]
        seen = [block for block in blocks if block.text]
        text = layout.read_blocks(seen, _ASKEW)
        text += [span for block in blocks if not block.text for span in block.spans]
        pictured, remarks = read_pictures(text, _pictures(slide, canvas), ocr)
        drawn = (
            b for s, b in zip(canvas.shapes, blocks, strict=True) if not b.spans and _is_drawn(s, canvas)
        )
        if layout.area_without_text(drawn, seen) >= NOTICED * canvas.size.width * canvas.size.height:
            remarks.append("pictures")
        if any(map(_is_struck, find_all(slide.element, ".//rPr"))):
            remarks.append("struck")
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            remarks.append("speaker notes")
        yield page_from(text, "slide", number, count, remarks, pictured)


def _block(shape: Shape, canvas: Canvas) -> Block:
    left, top, width, height = shape.box
    is_title = kind_of(shape.lineage[0]) == "title"
    level = -canvas.size.height if is_title else top + min(height / 2, 2 * _ASKEW)
    # Text stands inside a margin, so boxes that overlap a little still make two columns.
    margin = width / 20
    return Block(_shape_spans(shape, canvas), left + margin, top, left + width - margin, top + height, level)


def _is_drawn(shape: Shape, canvas: Canvas) -> bool:
    is_band = shape.box.width >= 0.9 * canvas.size.width
    return (tag(shape.lineage[0]) != "sp" or (shape.paint.opacity > 0 and not is_band)) and canvas.in_view(
        shape
    )


def _is_struck(style: Element) -> bool:
    return attribute(style, "strike") in ("sngStrike", "dblStrike")


def _pictures(slide: Any, canvas: Canvas) -> Iterator[Pixels]:
    large = (s for s in canvas.shapes if canvas.size.share_in(s.box) >= _LARGE_PICTURE and canvas.in_view(s))
    fills = [find(slide.element, "cSld/bg//blipFill"), *(find(s.lineage[0], ".//blipFill") for s in large)]
    return (office.pixels_of(image) for fill in fills if (image := office.picture(slide.part, fill)))


def _shape_spans(shape: Shape, canvas: Canvas) -> list[Span]:
    element = shape.lineage[0]
    if tag(element) == "pic" or (tag(element) == "sp" and find(element, ".//t") is None):
        return []
    backdrops = canvas.backdrops(shape)
    spans = _text(find(element, "txBody"), canvas, backdrops, shape.lineage)
    # A table's style, a chart and a diagram paint backdrops of their own.
    is_plain = getattr(find(element, ".//tableStyleId"), "text", "") in _PLAIN_TABLES
    for row in find_all(element, ".//tr"):
        cells = find_all(row, "tc")
        spans += table_row(_cell(cell, canvas, backdrops if is_plain else [None]) for cell in cells)
    chart = office.parse(office.linked(shape.part, find(element, ".//chart"), "id"))
    diagram = office.parse(office.linked(shape.part, find(element, ".//relIds"), "dm"))
    for body in find_all(chart, ".//title//rich") + find_all(diagram, "ptLst/pt/t"):
        spans += _text(
            body, canvas, [None] if chart is None or find(chart, "spPr") is not None else backdrops, []
        )
    spans += chart_rows(chart)
    in_view = canvas.in_view(shape)
    return [span._replace(seen=span.seen and in_view) for span in spans]


def _cell(cell: Element, canvas: Canvas, backdrops: list[Rgb | None]) -> list[Span]:
    fill = office.paint(office.fill_of(find(cell, "tcPr")), canvas.palette)
    spans = _text(find(cell, "txBody"), canvas, [fill.rgb] if fill.opacity else backdrops, [])
    is_merged_over = office.is_set(cell, "hMerge") or office.is_set(cell, "vMerge")
    return [span._replace(seen=span.seen and not is_merged_over) for span in spans]


def _text(body: Element, canvas: Canvas, backdrops: list[Rgb | None], lineage: list[Element]) -> list[Span]:
    spans = []
    shrunk = office.share(find(body, "bodyPr/normAutofit"), "fontScale")
    for paragraph in find_all(body, "p"):
        inherited = _inherited(paragraph, canvas, lineage)
        for piece in find_all(paragraph, "*"):
            styles = [find(piece, "rPr"), *inherited]
            if _is_struck(styles[0]):
                spans.append(Span(" "))
            elif text := getattr(find(piece, "t"), "text", None):
                font, symbols = (attribute(find(styles[0], kind), "typeface") for kind in ("latin", "sym"))
                text = "".join(in_font(c, symbols or font if c >= "\uf000" else font) for c in text)
                text = raised(text) if office.share(styles[0], "baseline", 0) > 0 else text
                points = (
                    next((float(size) / 100 for s in styles if (size := attribute(s, "sz"))), 18) * shrunk
                )
                is_seen = points >= SMALLEST_POINTS and _shows(styles, canvas, backdrops)
                spans.append(Span(text, is_seen, points))
            elif tag(piece) == "br":
                spans.append(NEW_LINE)
        spans.append(NEW_LINE)
    return spans


def _inherited(paragraph: Element, canvas: Canvas, lineage: list[Element]) -> list[Element]:
    """Where a run's size and colour come from when it states none, nearest first."""
    level = f"lvl{int(attribute(find(paragraph, 'pPr'), 'lvl') or 0) + 1}pPr/defRPr"
    styles = [find(paragraph.getparent(), f"lstStyle/{level}")]
    if lineage:
        styles.append(find(lineage[0], "style/fontRef"))
        styles += [find(placeholder, f"txBody/lstStyle/{level}") for placeholder in lineage[1:]]
        kind = kind_of(lineage[0])
        styles.append(
            find(canvas.master, f"txStyles/{kind if kind in ('title', 'body') else 'other'}Style/{level}")
        )
    return [style for style in styles if style is not None]


def _shows(styles: list[Element], canvas: Canvas, backdrops: list[Rgb | None]) -> bool:
    fill = first(s if s is not None and tag(s) == "fontRef" and len(s) else office.fill_of(s) for s in styles)
    if (highlight := find(styles[0], "highlight")) is not None:
        backdrops = [office.paint(highlight, canvas.palette).rgb]
    inks = [
        office.Paint(None) if fill is None else office.paint(fill, canvas.palette),
        office.paint(office.fill_of(find(styles[0], "ln")), canvas.palette),
    ]
    return any(office.stands_out(ink, backdrop) for ink in inks for backdrop in backdrops)
