"""What PowerPoint and Word share: their XML, their colours and their pictures."""

import colorsys
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from lxml import etree
from PIL import Image, ImageColor

from incubator.intake.decks.ocr import Pixels
from incubator.intake.decks.page import FAINTEST

Element = Any
Rgb = tuple[float, ...]

WHITE = (255, 255, 255)
_RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_FILLS = {"noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill"}
_WHOLE = 100_000


class Paint(NamedTuple):
    rgb: Rgb | None
    """None for many colours, as in a photograph."""
    opacity: float = 1


CLEAR, MIXED = Paint(None, 0), Paint(None, 0.5)


def stands_out(ink: Paint, backdrop: Rgb | None) -> bool:
    """Where a colour is unknown, only clear ink is taken for hidden."""
    contrast = (
        max(abs(a - b) for a, b in zip(ink.rgb, backdrop, strict=True)) if ink.rgb and backdrop else 255
    )
    return contrast * ink.opacity >= FAINTEST


def tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find(element: Element, path: str) -> Element:
    """The first element at a path without namespaces. None if either end is missing."""
    return next(iter(find_all(element, path)), None)


def find_all(element: Element, path: str) -> list[Element]:
    steps = (step if step in ("", ".", "*") else "{*}" + step for step in path.split("/"))
    return [] if element is None else list(element.iterfind("/".join(steps)))


def first(elements: Iterable[Element]) -> Element:
    return next((element for element in elements if element is not None), None)


def attribute(element: Element, name: str = "val") -> str:
    """An attribute's value, in any namespace. Empty if it or the element is missing."""
    pairs = () if element is None else element.items()
    return next((str(value) for key, value in pairs if key.rpartition("}")[2] == name), "")


def is_set(element: Element, name: str = "val") -> bool:
    return attribute(element, name) in ("1", "true")


def share(element: Element, name: str = "val", default: float = 1) -> float:
    value = attribute(element, name)
    return (float(value[:-1]) / 100 if value.endswith("%") else float(value) / _WHOLE) if value else default


def linked(part: Any, element: Element, name: str) -> bytes:
    """The part of the file that an element points to. A link to anything outside is never followed."""
    link = None if element is None else part.rels.get(element.get(_RELATIONSHIP + name))
    return b"" if link is None or link.is_external else bytes(link.target_part.blob)


def parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False)) if xml else None


def fill_of(properties: Element) -> Element:
    return first(child for child in find_all(properties, "*") if tag(child) in _FILLS)


def paint(fill: Element, palette: dict[str, Rgb | None]) -> Paint:
    """The paint of a fill, or of any other element that holds a colour."""
    if fill is None or tag(fill) == "noFill":
        return CLEAR
    paints = [_colour(found, palette) for found in fill.iter() if tag(found).endswith("Clr") and found.keys()]
    if not paints:
        return MIXED
    alike = all(other.rgb and not stands_out(Paint(paints[0].rgb), other.rgb) for other in paints)
    return Paint(paints[0].rgb if alike else None, sum(other.opacity for other in paints) / len(paints))


def rgb_of(name: str) -> Rgb | None:
    """The colour that a name such as "1F2A44" or "white" stands for."""
    for spelling in (f"#{name}", name):
        with suppress(ValueError):
            return ImageColor.getrgb(spelling)[:3]
    return None


def _colour(element: Element, palette: dict[str, Rgb | None]) -> Paint:
    name = attribute(element, "lastClr") or attribute(element)
    rgb = palette[name] if name in palette else rgb_of(name)
    if rgb:
        hue, light, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in rgb))
        light = light * share(find(element, "lumMod")) + share(find(element, "lumOff"), default=0)
        light = 1 - (1 - light * share(find(element, "shade"))) * share(find(element, "tint"))
        rgb = tuple(255 * channel for channel in colorsys.hls_to_rgb(hue, min(light, 1), saturation))
    return Paint(rgb, share(find(element, "alpha")))


def picture(part: Any, fill: Element) -> Image.Image | None:
    """What is left of a picture after cropping. None for a kind that Pillow cannot draw, such as EMF."""
    try:
        image = Image.open(BytesIO(linked(part, find(fill, "blip"), "embed")))
        image.thumbnail((2000, 2000))
        left, top, right, bottom = (max(share(find(fill, "srcRect"), side, 0), 0) for side in "ltrb")
        kept = (
            left * image.width,
            top * image.height,
            (1 - right) * image.width,
            (1 - bottom) * image.height,
        )
        shown = image.convert("RGBA").crop(kept)
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    if (opacity := share(find(fill, "blip/alphaModFix"), "amt")) < 1:
        shown.putalpha(shown.getchannel("A").point(lambda alpha: int(alpha * opacity)))
    return shown if shown.width and shown.height else None


def picture_paint(image: Image.Image | None) -> Paint:
    if image is None:
        return MIXED
    pixels = np.asarray(image.resize((64, 64))).reshape(-1, 4)
    is_flat = np.ptp(pixels[:, :3], axis=0).max() < FAINTEST
    return Paint(tuple(map(float, pixels[0, :3])) if is_flat else None, float(pixels[:, 3].mean() / 255))


def pixels_of(image: Image.Image) -> Pixels:
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.ascontiguousarray(np.asarray(on_white)[:, :, 2::-1])
