"""Where a slide's shapes lie and what they cover, which decides whether their text can be seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from incubator.intake.decks import office
from incubator.intake.decks.office import Element, Paint, Rgb, attribute, find, find_all, first, is_set, tag

_SHAPES = ("sp", "pic", "graphicFrame")
_MOST, _SOME = 0.95, 0.1
_DEGREE = 60_000


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def share_in(self, other: "Box") -> float:
        """A box with no width or height, whose text overflows it, counts as a thin one."""
        width, height = max(self.width, 1), max(self.height, 1)
        across = min(self.left + width, other.left + other.width) - max(self.left, other.left)
        down = min(self.top + height, other.top + other.height) - max(self.top, other.top)
        return max(across, 0) * max(down, 0) / (width * height)


@dataclass(eq=False)
class Shape:
    lineage: list[Element]
    """The shape, then the placeholders of its layout and master that it inherits from."""
    part: Any
    palette: dict[str, Rgb | None]
    box: Box
    switched_off: bool

    @cached_property
    def paint(self) -> Paint:
        stated = (office.fill_of(holder) for each in self.lineage for holder in (each, find(each, "spPr")))
        styled = find(self.lineage[0], "style/fillRef")
        fill = first([*stated, styled if attribute(styled, "idx") != "0" else None])
        return office.CLEAR if self.switched_off else _paint(fill, self.part, self.palette)

    @property
    def fills_its_box(self) -> bool:
        outline = first(find(each, "spPr/prstGeom") for each in self.lineage)
        is_turned = attribute(find(self.lineage[0], "spPr/xfrm"), "rot") not in ("", "0")
        return attribute(outline, "prst") in ("rect", "roundRect") and not is_turned


class Canvas:
    def __init__(self, slide: Any, size: Box) -> None:
        self.size = size
        self.sheets = [slide, slide.slide_layout, slide.slide_layout.slide_master]
        self.master = self.sheets[-1].element
        self.palette = self._palette()
        self.shapes = list(self._walk(slide, find(slide.element, "cSld/spTree")))
        decor = (
            s for sheet in self.sheets[:0:-1] for s in self._walk(sheet, find(sheet.element, "cSld/spTree"))
        )
        self._stack = [shape for shape in decor if _placeholder(shape.lineage[0]) is None] + self.shapes
        self._animated = {attribute(target, "spid") for target in find_all(slide.element, "timing//spTgt")}

    def in_view(self, shape: Shape) -> bool:
        """A cover that is animated comes or goes, so the audience sees what is under it."""
        is_covered = any(
            shape.box.share_in(cover.box) >= _MOST
            and cover.fills_its_box
            and cover.paint.opacity >= _MOST
            and attribute(find(cover.lineage[0], "*/cNvPr"), "id") not in self._animated
            for cover in self._stack[self._stack.index(shape) + 1 :]
        )
        return not (shape.switched_off or is_covered) and shape.box.share_in(self.size) >= _SOME

    def backdrops(self, shape: Shape) -> list[Rgb | None]:
        """Every colour that the shape's text may lie on. None stands for any."""
        colours = []
        for under in self._stack[self._stack.index(shape) :: -1]:
            overlap = shape.box.share_in(under.box)
            if overlap >= _SOME and under.paint.opacity >= _SOME:
                colours.append(under.paint.rgb)
                if overlap >= _MOST and under.paint.opacity >= _MOST and under.fills_its_box:
                    return colours
        return [*colours, self._background]

    @cached_property
    def _background(self) -> Rgb | None:
        for sheet in self.sheets:
            if (stated := find(sheet.element, "cSld/bg/*")) is not None:
                # All but the first of a theme's backgrounds may be pictures.
                if attribute(stated, "idx") not in ("", "1001"):
                    return None
                behind = _paint(first([office.fill_of(stated), stated]), sheet.part, self.palette)
                return behind.rgb if behind.opacity else office.WHITE
        return office.WHITE

    def _palette(self) -> dict[str, Rgb | None]:
        links = self.sheets[-1].part.rels.values()
        theme = first(
            office.parse(link.target_part.blob) for link in links if link.reltype.endswith("/theme")
        )
        colours = {tag(slot): office.paint(slot, {}).rgb for slot in find_all(theme, ".//clrScheme/*")}
        overrides = [find(sheet.element, "clrMapOvr/overrideClrMapping") for sheet in self.sheets]
        roles = first([*overrides, find(self.master, "clrMap")])
        return colours | {role: colours.get(slot) for role, slot in ([] if roles is None else roles.items())}

    def _walk(self, sheet: Any, group: Element) -> Iterator[Shape]:
        """A group's shapes, from back to front."""
        for element in find_all(group, "*"):
            if tag(element) in ("grpSp", "AlternateContent"):
                yield from self._walk(sheet, first([find(element, "Fallback"), element]))
            elif tag(element) in _SHAPES:
                lineage = self._lineage(element)
                groups = list(element.iterancestors("{*}grpSp"))
                off = any(is_set(find(each, "*/cNvPr"), "hidden") for each in (element, *groups))
                yield Shape(lineage, sheet.part, self.palette, self._box(lineage, groups), off)

    def _lineage(self, element: Element) -> list[Element]:
        lineage = [element]
        for sheet, key in zip(self.sheets[1:], (_index, kind_of), strict=True):
            if _placeholder(lineage[-1]) is not None:
                offered = (
                    s for s in find_all(sheet.element, "cSld/spTree/sp") if _placeholder(s) is not None
                )
                lineage += [other for other in offered if key(other) == key(lineage[-1])][:1]
        return lineage

    def _box(self, lineage: list[Element], groups: list[Element]) -> Box:
        frame = first(find(each, path) for each in lineage for path in ("spPr/xfrm", "xfrm"))
        if frame is None:
            return self.size
        left, top, width, height = _read_box(frame, "off", "ext")
        if 45 < float(attribute(frame, "rot") or 0) / _DEGREE % 180 < 135:
            left, top, width, height = left + (width - height) / 2, top + (height - width) / 2, height, width
        for frame in (find(group, "grpSpPr/xfrm") for group in groups):
            outer, inner = _read_box(frame, "off", "ext"), _read_box(frame, "chOff", "chExt")
            across = outer.width / inner.width if inner.width else 1
            down = outer.height / inner.height if inner.height else 1
            left, top = outer.left + (left - inner.left) * across, outer.top + (top - inner.top) * down
            width, height = width * across, height * down
        return Box(left, top, width, height)


def kind_of(element: Element) -> str:
    """Which of the master's text styles a shape follows: "title", "body", or another."""
    if (placeholder := _placeholder(element)) is None:
        return "other"
    kind = attribute(placeholder, "type")
    return "title" if kind in ("title", "ctrTitle") else kind if kind in ("dt", "ftr", "sldNum") else "body"


def _placeholder(element: Element) -> Element:
    return find(element, "*/nvPr/ph")


def _index(element: Element) -> str:
    return attribute(_placeholder(element), "idx") or "0"


def _read_box(frame: Element, corner: str, size: str) -> Box:
    sides = ((corner, "x"), (corner, "y"), (size, "cx"), (size, "cy"))
    return Box(*(float(attribute(find(frame, child), name) or 0) for child, name in sides))


def _paint(fill: Element, part: Any, palette: dict[str, Rgb | None]) -> Paint:
    if fill is not None and tag(fill) == "blipFill":
        return office.picture_paint(office.picture(part, fill))
    return office.paint(fill, palette)
