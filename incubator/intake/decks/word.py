"""Reads a DOCX. It has no fixed pages, so each heading opens a section."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from docx import Document

from incubator.intake.decks import office
from incubator.intake.decks.charts import chart_rows
from incubator.intake.decks.ocr import read_pictures
from incubator.intake.decks.office import Element, Paint, Rgb, attribute, find, find_all, first, tag
from incubator.intake.decks.page import (
    NEW_LINE,
    SMALLEST_POINTS,
    Page,
    Span,
    in_font,
    page_from,
    raised,
    table_row,
)

# Tracked deletions, and a text box's second copy for older programs.
_SKIPPED = ("del", "moveFrom", "Fallback", "pPr", "rPr")
_SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MARGINS = ("comments", "footnotes", "endnotes", "header", "footer")
_EMU_PER_INCH = 914_400
_FAR_OFF = 17 * _EMU_PER_INCH


def read_docx(data: bytes, ocr: bool) -> Iterator[Page]:
    document: Any = Document(BytesIO(data))
    reader = _Reader(document)
    sections: list[list[Element]] = []
    for block in document.element.body:
        if not sections or reader.is_heading(block):
            sections.append([])
        sections[-1].append(block)
    margins = (r.target_part for r in document.part.rels.values() if r.reltype.endswith(_MARGINS))
    has_margins = any(find(office.parse(part.blob), ".//t") is not None for part in margins)
    for number, blocks in enumerate(sections, 1):
        text = [span for block in blocks for span in reader.spans(block)]
        fills = (fill for block in blocks for fill in find_all(block, ".//blipFill") if reader.is_shown(fill))
        pictures = (office.pixels_of(image) for f in fills if (image := office.picture(document.part, f)))
        pictured, remarks = read_pictures(text, pictures, ocr)
        if has_margins:
            remarks.append("margins")
        if any(find(block, f".//{kind}") is not None for block in blocks for kind in ("blip", "imagedata")):
            remarks.append("pictures")
        if any(reader.is_struck(run) for block in blocks for run in find_all(block, ".//r")):
            remarks.append("struck")
        yield page_from(text, "section", number, len(sections), remarks, pictured)


def _is_on(switch: Element) -> bool:
    return switch is not None and attribute(switch) not in ("0", "false", "off")


class _Reader:
    def __init__(self, document: Any) -> None:
        self.part, styles = document.part, document.styles.element
        self.styles = {attribute(style, "styleId"): style for style in find_all(styles, "style")}
        defaults = (s for s in self.styles.values() if office.is_set(s, "default"))
        self.normal = next(
            (attribute(s, "styleId") for s in defaults if attribute(s, "type") == "paragraph"), ""
        )
        self.defaults = find(styles, "docDefaults/rPrDefault")
        self.paper = office.rgb_of(attribute(find(document.element, "background"), "color")) or office.WHITE

    def is_heading(self, block: Element) -> bool:
        return any(find(style, "pPr/outlineLvl") is not None for style in self._paragraph_styles(block))

    def spans(self, element: Element) -> Iterator[Span]:
        kind = tag(element)
        if kind == "r" and self.is_struck(element):
            yield Span(" ")
        elif kind in ("t", "sym"):
            yield Span(self._text(element), self.is_shown(element) and self._is_legible(element))
        elif kind == "checkBox":
            state = first(find(element, name) for name in ("checked", "default"))
            yield Span("☑" if _is_on(state) else "☐", self.is_shown(element))
        elif kind in ("chart", "relIds"):
            figure = office.parse(office.linked(self.part, element, "id" if kind == "chart" else "dm"))
            lines = ("".join(t.text or "" for t in find_all(p, ".//t")) for p in find_all(figure, ".//p"))
            for span in [*(Span(f"\n{line}\n") for line in lines), *chart_rows(figure)]:
                yield span._replace(seen=span.seen and self.is_shown(element))
        elif kind in _SIGNS:
            yield Span(_SIGNS[kind])
        elif kind == "tr":
            yield from table_row(self.spans(cell) for cell in element if tag(cell) in ("tc", "sdt"))
        elif kind not in _SKIPPED:
            for child in element:
                yield from self.spans(child)
            if kind == "p":
                yield NEW_LINE

    def _text(self, element: Element) -> str:
        if tag(element) == "sym":
            return in_font(chr(int(attribute(element, "char") or "20", 16)), attribute(element, "font"))
        run = element.getparent()
        text = in_font(element.text or "", attribute(self._property(run, "rFonts"), "ascii"))
        return raised(text) if attribute(self._property(run, "vertAlign")) == "superscript" else text

    def is_struck(self, run: Element) -> bool:
        return any(_is_on(self._property(run, name)) for name in ("strike", "dstrike"))

    def is_shown(self, element: Element) -> bool:
        """Not deleted, marked as hidden, shrunk to a speck or moved off the page."""
        for holder in element.iterancestors():
            if tag(holder) == "r":
                if _is_on(self._property(holder, "vanish")):
                    return False
            elif tag(holder) in ("anchor", "inline"):
                is_far = any(abs(int(offset.text)) > _FAR_OFF for offset in find_all(holder, "*/posOffset"))
                is_speck = int(attribute(find(holder, "extent"), "cx") or _FAR_OFF) < _EMU_PER_INCH / 10
                if is_far or is_speck or office.is_set(find(holder, "docPr"), "hidden"):
                    return False
            elif tag(holder) in _SKIPPED:
                return False
        return True

    def _is_legible(self, text: Element) -> bool:
        run = text.getparent()
        half_points = attribute(self._property(run, "sz"))
        squeezed = float(attribute(self._property(run, "w")).rstrip("%") or 100) / 100
        if (float(half_points) / 2 if half_points.isdigit() else 10) * min(squeezed, 1) < SMALLEST_POINTS:
            return False
        if find(self._property(run, "textFill"), "noFill") is not None:
            return False
        # With no colour stated, Word picks black or white to suit the backdrop.
        ink = Paint(office.rgb_of(attribute(self._property(run, "color"))))
        return office.stands_out(ink, self._backdrop(run))

    def _backdrop(self, run: Element) -> Rgb | None:
        """None where it may be any colour."""
        if (highlight := attribute(self._property(run, "highlight"))) not in ("", "none"):
            return office.rgb_of(highlight)
        shadings = [self._property(run, "shd")]
        for holder in run.iterancestors():
            if tag(holder) == "p":
                shadings.append(first(find(style, "pPr/shd") for style in self._paragraph_styles(holder)))
            shadings += [find(holder, "tcPr/shd"), find(holder, "tblPr/shd")]
            for shading in shadings:
                if rgb := office.rgb_of(
                    attribute(shading, "color" if attribute(shading) == "solid" else "fill")
                ):
                    return rgb
            table_styles = self._based_on(attribute(find(holder, "tblPr/tblStyle")))
            if any(find(style, ".//shd") is not None for style in table_styles):
                return None
            if (
                tag(holder) == "wsp"
                and (box := office.paint(office.fill_of(find(holder, "spPr")), {})).opacity
            ):
                return box.rgb
        return self.paper

    def _property(self, run: Element, name: str) -> Element:
        """A property of the run, else of its style, its paragraph's style or the document's defaults."""
        own_styles = self._based_on(attribute(find(run, "rPr/rStyle")))
        paragraph_styles = self._paragraph_styles(first(run.iterancestors("{*}p")))[1:]
        return first(
            find(each, f"rPr/{name}") for each in (run, *own_styles, *paragraph_styles, self.defaults)
        )

    def _paragraph_styles(self, paragraph: Element) -> list[Element]:
        return [paragraph, *self._based_on(attribute(find(paragraph, "pPr/pStyle")) or self.normal)]

    def _based_on(self, name: str) -> list[Element]:
        chain: list[Element] = []
        while (style := self.styles.get(name)) is not None and style not in chain:
            chain.append(style)
            name = attribute(find(style, "basedOn"))
        return chain
