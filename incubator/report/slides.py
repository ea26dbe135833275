"""Lays out slides with python-pptx. Text is made smaller until it fits, and then goes on to another slide."""

import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Pt
from rich.cells import cell_len

from incubator.report.text import plain, sentences

# Lengths are in points.
WIDTH, HEIGHT, MARGIN, GAP = 960, 540, 48, 32
BOTTOM = HEIGHT - MARGIN
SIZES = (20, 18, 16, 14, 13, 12)
_COLOURS = ("1B1F24", "5B626B", "14557B", "DCD9D0", "FFFFFF")
INK, MUTED, ACCENT, RULE, WHITE = map(RGBColor.from_string, _COLOURS)
# As shares of the font's size: a letter of Arial with room to spare, a line, and the space below a paragraph.
LETTER, LINE, AFTER = 0.53, 1.2, 0.45
TITLE_ONLY = 5
MOST_LABELS = 6

Box = tuple[float, float, float, float]
"""Left, top, width and height."""


class Plot(NamedTuple):
    title: str
    categories: list[str]
    values: list[float]
    line: bool = False


class Slide(NamedTuple):
    title: str
    columns: Sequence[Mapping[str, str] | Plot]
    """A column's texts are by their headings."""
    figures: Mapping[str, str] = {}


class Paragraph(NamedTuple):
    text: str
    is_heading: bool = False


def presentation(cover: Slide, slides: list[Slide], footer: str) -> bytes:
    deck: Any = Presentation()
    for template in (deck.slide_master, *deck.slide_layouts):
        # The library's template is 4:3, and a slide that someone adds later is made from it.
        for shape in template.placeholders:
            if shape.element.xpath("p:spPr/a:xfrm"):
                shape.left, shape.width = shape.left * 4 // 3, shape.width * 4 // 3
    deck.slide_width, deck.slide_height = Pt(WIDTH), Pt(HEIGHT)
    about = deck.core_properties
    about.title, about.author, about.last_modified_by = plain(cover.title), "", ""
    about.comments, about.created, about.modified = footer, datetime.now(UTC), datetime.now(UTC)
    for slide in (cover, *slides):
        _add(deck, slide, footer, is_cover=slide is cover)
    deck.save(file := io.BytesIO())
    return file.getvalue()


def _add(deck: Any, slide: Slide, footer: str, *, is_cover: bool) -> None:
    full, count = WIDTH - 2 * MARGIN, len(slide.columns)
    top = 270 if is_cover else 186 if slide.figures else 112
    width, height = (full - GAP * (count - 1)) / count, BOTTOM - top
    for size in SIZES:
        pages = [[] if isinstance(one, Plot) else _pages(one, size, width, height) for one in slide.columns]
        if (needed := max(1, *map(len, pages))) == 1:
            break
    ink, accent, muted = (WHITE, WHITE, WHITE) if is_cover else (INK, ACCENT, MUTED)
    for number in range(needed):
        made = deck.slides.add_slide(deck.slide_layouts[TITLE_ONLY])
        if is_cover:
            made.background.fill.solid()
            made.background.fill.fore_color.rgb = ACCENT
        title, box = made.shapes.title, (MARGIN, 32, full, 216 if is_cover else 56)
        title.left, title.top, title.width, title.height = map(Pt, box)
        words = plain(slide.title) + (", continued" if number else "")
        large = 40 if is_cover and cell_len(words) < 100 else 28
        _fill(title, [Paragraph(words, True)], large, ink, ink).vertical_anchor = MSO_ANCHOR.BOTTOM
        for place, (label, value) in enumerate(slide.figures.items()):
            cell = (full + GAP) / len(slide.figures)
            large = min(22, int((cell - GAP) / 0.6 / len(value)))
            _text(made, (MARGIN + place * cell, 108, cell - GAP, 18), [Paragraph(label)], 13, muted)
            _text(made, (MARGIN + place * cell, 126, cell - GAP, 32), [Paragraph(value, True)], large, accent)
        for place, (column, its_pages) in enumerate(zip(slide.columns, pages, strict=True)):
            area = (MARGIN + place * (width + GAP), top, width, height)
            if isinstance(column, Plot):
                _chart(made, area, column)
            elif number < len(its_pages):
                _fill(made.shapes.add_textbox(*map(Pt, area)), its_pages[number], size, ink, accent)
        _text(made, (MARGIN, BOTTOM + 18, full, 14), [Paragraph(f"{len(deck.slides)} · {footer}")], 10, muted)


def _pages(texts: Mapping[str, str], size: int, width: float, height: float) -> list[list[Paragraph]]:
    """A column's paragraphs, slide by slide. A slide ends with a sentence, unless one alone overfills it."""

    def fits(page: list[Paragraph]) -> bool:
        return sum(len(_lines(one.text, size, width)) * LINE + AFTER for one in page) * size <= height

    pages: list[list[Paragraph]] = [[]]
    for heading, text in texts.items():
        headed = [Paragraph(plain(heading), True)] if heading else []
        for number, piece in enumerate(_pieces(text, size, width, int(height / size / LINE) - 4)):
            longer = [*pages[-1], *([] if number else headed), Paragraph(piece)]
            if fits(longer) or not pages[-1]:
                pages[-1] = longer
            else:
                pages.append([*headed, Paragraph(piece)])
    return pages


def _pieces(text: str, size: int, width: float, most: int) -> Iterator[str]:
    """A text's sentences, each cut into pieces of at most `most` lines."""
    for sentence in (one for line in text.splitlines() for one in sentences(plain(line))):
        lines = _lines(sentence, size, width)
        parts = [" ".join(lines[start : start + most]) for start in range(0, len(lines), most)]
        yield from parts if len(parts) > 1 else [sentence]


def _lines(text: str, size: int, width: float) -> list[str]:
    """About as a slide will wrap it. Capitals, and the letters of East Asia, are wider."""
    letter = LETTER * size * (cell_len(text) + 0.4 * sum(map(str.isupper, text))) / len(text)
    return textwrap.wrap(text, max(1, int(width / max(letter, 1))), break_on_hyphens=False)


def _text(slide: Any, box: Box, paragraphs: list[Paragraph], size: int, colour: RGBColor) -> None:
    _fill(slide.shapes.add_textbox(*map(Pt, box)), paragraphs, size, colour, colour)


def _fill(shape: Any, paragraphs: list[Paragraph], size: int, ink: RGBColor, accent: RGBColor) -> Any:
    frame = shape.text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    for number, (text, is_heading) in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.alignment = PP_ALIGN.LEFT
        # A heading stands nearer to its own text than to what is above it.
        space = 1.6 if is_heading else 0.4 if paragraphs[number - 1].is_heading else 1
        paragraph.space_before = Pt(size * AFTER * space if number else 0)
        run = paragraph.add_run()
        run.text, run.font.bold = text, is_heading
        _style(run.font, size, accent if is_heading else ink)
    return frame


def _chart(slide: Any, box: Box, plot: Plot) -> None:
    data: Any = CategoryChartData(number_format="#,##0")  # type: ignore[no-untyped-call]
    data.categories = plot.categories
    data.add_series(plot.title, [round(value, 2) for value in plot.values])
    kind = XL_CHART_TYPE.LINE if plot.line else XL_CHART_TYPE.COLUMN_CLUSTERED
    chart = slide.shapes.add_chart(kind, *map(Pt, box), data).chart
    chart.has_legend = False
    _style(chart.font, 11, MUTED)
    title = chart.chart_title.text_frame.paragraphs[0].add_run()
    title.text = plot.title
    _style(title.font, 13, ACCENT)
    series, below, beside = chart.series[0], chart.category_axis, chart.value_axis
    if plot.line:
        series.smooth, series.format.line.color.rgb = False, ACCENT
    else:
        chart.plots[0].gap_width, chart.plots[0].vary_by_categories = 40, False
        series.format.fill.solid()
        series.format.fill.fore_color.rgb = ACCENT
    below.tick_label_position, below.major_tick_mark = XL_TICK_LABEL_POSITION.LOW, XL_TICK_MARK.NONE
    beside.major_gridlines.format.line.color.rgb = RULE
    beside.format.line.fill.background()
    beside.tick_labels.number_format = "#,##0"
    if len(plot.values) <= MOST_LABELS:
        series.data_labels.show_value, beside.visible, beside.has_major_gridlines = True, False, False


def _style(font: Any, size: int, colour: RGBColor) -> None:
    font.name, font.size, font.color.rgb = "Arial", Pt(size), colour
