"""Reads a PPTX. Nothing here draws a slide, so what is seen is worked out from places, colours and sizes."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from io import BytesIO
from typing import Any

from pptx import Presentation

from incubator.intake.decks import office
from incubator.intake.decks.canvas import Box, Canvas, Shape, kind_of
from incubator.intake.decks.limits import check_pages
from incubator.intake.decks.ocr import Pixels, read_pictures
from incubator.intake.decks.office import Element, Rgb, attribute, find, find_all, first, is_set, tag
from incubator.intake.decks.page import NEW_LINE, SMALLEST_POINTS, Page, Span, page_from, table_row

_LARGE_PICTURE = 0.1
_PLAIN_TABLES = ("", "{2D5ABB26-0587-4C30-8999-92F81FD0307C}", "{5940675A-B579-460E-94D1-54222C63F5DA}")
_LONGEST_DEFAULT_NAME = len("Category 10")
_DAY_ZERO = date(1899, 12, 30)


def read_pptx(data: bytes, ocr: bool) -> Iterator[Page]:
    deck: Any = Presentation(BytesIO(data))
    count = len(deck.slides)
    check_pages(count)
    for number, slide in enumerate(deck.slides, 1):
        if attribute(slide.element, "show") in ("0", "false"):
            yield page_from([], "slide", number, count, ["hidden slide"])
            continue
        canvas = Canvas(slide, Box(0, 0, deck.slide_width or 12_192_000, deck.slide_height or 6_858_000))
        shapes = sorted(canvas.shapes, key=lambda shape: kind_of(shape.lineage[0]) != "title")
        text = [span for shape in shapes for span in _shape_spans(shape, canvas)]
        pictured, remarks = read_pictures(text, _pictures(slide, canvas), ocr)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            remarks.append("speaker notes")
        yield page_from(text + pictured, "slide", number, count, remarks)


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
    spans += _chart_rows(chart)
    in_view = canvas.in_view(shape)
    return [Span(span.text, span.seen and in_view) for span in spans]


def _cell(cell: Element, canvas: Canvas, backdrops: list[Rgb | None]) -> list[Span]:
    fill = office.paint(office.fill_of(find(cell, "tcPr")), canvas.palette)
    spans = _text(find(cell, "txBody"), canvas, [fill.rgb] if fill.opacity else backdrops, [])
    is_merged_over = office.is_set(cell, "hMerge") or office.is_set(cell, "vMerge")
    return [Span(span.text, span.seen and not is_merged_over) for span in spans]


def _text(body: Element, canvas: Canvas, backdrops: list[Rgb | None], lineage: list[Element]) -> list[Span]:
    spans = []
    shrunk = office.share(find(body, "bodyPr/normAutofit"), "fontScale")
    for paragraph in find_all(body, "p"):
        inherited = _inherited(paragraph, canvas, lineage)
        for piece in find_all(paragraph, "*"):
            if text := getattr(find(piece, "t"), "text", None):
                styles = [find(piece, "rPr"), *inherited]
                points = (
                    next((float(size) / 100 for s in styles if (size := attribute(s, "sz"))), 18) * shrunk
                )
                spans.append(Span(text, points >= SMALLEST_POINTS and _shows(styles, canvas, backdrops)))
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


def _chart_rows(chart: Element) -> list[Span]:
    """A chart as a table: a row of categories, then a row for each series."""
    all_series = find_all(chart, ".//ser")
    has_key = any(find(chart, f".//{key}") is not None for key in ("legend", "dTable"))
    has_own_title = len(all_series) == 1 and find(chart, "chart/title//rich") is None
    names_shown = has_key or _any_set(chart, "showSerName")
    names_shown = names_shown or (has_own_title and not _any_set(chart, "autoTitleDeleted"))
    axes = find_all(chart, ".//catAx") + find_all(chart, ".//dateAx")
    categories_shown = has_key or _any_set(chart, "showCatName") or any(map(_is_labelled, axes))

    spans: list[Span] = []
    above: list[str] = []
    for series in all_series:
        categories = _points(find(series, "cat")) or _points(find(series, "xVal"))
        if categories != above:
            spans += table_row(_label(text, categories_shown) for text in ["", *categories])
        above = categories
        name = _label(" ".join(v.text or "" for v in find_all(series, "tx//v")), names_shown)
        values = _points(find(series, "val")) or _points(find(series, "yVal"))
        spans += table_row([name, *([Span(value, len(value) < 20)] for value in values)])
    return spans


def _any_set(chart: Element, name: str) -> bool:
    return any(map(is_set, find_all(chart, f".//{name}")))


def _is_labelled(axis: Element) -> bool:
    return not is_set(find(axis, "delete")) and attribute(find(axis, "tickLblPos")) != "none"


def _label(text: str, shown: bool) -> list[Span]:
    """A "Series 1" that nobody renamed is left out without a word."""
    return [Span(text, shown)] if shown or len(text) > _LONGEST_DEFAULT_NAME else []


def _points(data: Element) -> list[str]:
    """In their places, so that a gap moves no figure under another category."""
    form = getattr(find(data, ".//formatCode"), "text", None)
    points: dict[int, str] = {}
    for point in find_all(data, ".//pt"):
        points.setdefault(int(attribute(point, "idx")), _shown(find(point, "v").text or "", form))
    return [points.get(place, "") for place in range(max(points, default=-1) + 1)]


def _shown(value: str, form: str | None) -> str:
    with suppress(ValueError, OverflowError):
        if form and "yy" in form:
            return f"{_DAY_ZERO + timedelta(float(value))}"
        if form:
            return f"{float(value) * 100:.6g}%" if "%" in form else f"{float(value):.12g}"
    return value
