"""Reads the words in pictures. RapidOCR is an extra, and its wheel holds its models."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incubator.intake.decks.layout import Block, read_lines
from incubator.intake.decks.page import FAINTEST, NEW_LINE, Remark, Span, count_seen

Pixels = NDArray[np.uint8]
"""Rows, columns, and blue, green and red."""

# With this many words of text a page speaks for itself. With next to none it is unread without OCR.
_ENOUGH_WORDS, _NEXT_TO_NO_WORDS = 25, 5
_EDGES_OF_A_WORD = 10


def read_pictures(text: list[Span], pictures: Iterable[Pixels], ocr: bool) -> tuple[list[Span], list[Remark]]:
    """What a page's pictures add to its text."""
    words = count_seen(text)
    written_on = list(filter(_may_hold_writing, pictures)) if words < _ENOUGH_WORDS else []
    if not written_on:
        return [], []
    if not ocr:
        return [], ["needs OCR" if words < _NEXT_TO_NO_WORDS else "OCR would add", "pictures"]
    spans = [span for picture in written_on for span in recognise(picture)]
    return spans, ["read by OCR", "pictures"] if count_seen(spans) else ["pictures"]


def recognise(picture: Pixels) -> list[Span]:
    found = _engine()(picture)
    lines, faint = [], []
    for corners, text in zip(found.boxes, found.txts, strict=True) if found.txts else ():
        (left, top), (right, bottom) = corners.min(axis=0).astype(int), corners.max(axis=0).astype(int)
        # OCR can make out print that is too faint for a person.
        if np.ptp(picture[top : bottom + 1, left : right + 1], axis=(0, 1)).max() < FAINTEST:
            faint += [Span(text, seen=False), NEW_LINE]
        else:
            span = Span(text, size=min(bottom - top, right - left))
            lines.append(Block([span], left, top, right, bottom, (top + bottom) / 2))
    return read_lines(lines) + faint


def _may_hold_writing(picture: Pixels) -> bool:
    """Some row of pixels crosses many edges, as it does not on a plain or banded background."""
    edges = np.abs(np.diff(picture[::3, ::2].astype(np.int16), axis=1)).max(axis=2) >= FAINTEST
    return bool(edges.sum(axis=1).max() >= _EDGES_OF_A_WORD)


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    one_thread = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    return RapidOCR(params={"Global.use_cls": False, "Global.log_level": "critical", **one_thread})
