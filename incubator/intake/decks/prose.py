"""Reads a text or Markdown file about one company. Each heading opens a section."""

import re
from pathlib import Path

from incubator.intake.decks.limits import MAX_CHARACTERS
from incubator.intake.decks.page import Page, Span, page_from
from incubator.intake.text import read_text

PROSE_SUFFIXES = (".txt", ".md", ".markdown")

_COMMENT = re.compile(r"<!--(.*?)(?:-->|\Z)", re.DOTALL)
_BEFORE_HEADING = re.compile(r"(?<=\n)(?=#{1,6} )")


def read_prose(path: Path) -> list[Page]:
    text = read_text(path, what="deck", max_bytes=MAX_CHARACTERS).strip()
    # A Markdown viewer shows no comment. They are at the odd places.
    pieces = [text] if path.suffix.lower() == ".txt" else _COMMENT.split(text)
    sections: list[list[Span]] = [[]]
    for place, piece in enumerate(pieces):
        first, *others = [piece] if place % 2 else _BEFORE_HEADING.split(piece)
        sections[-1].append(Span(first, seen=place % 2 == 0))
        sections += [[Span(other)] for other in others]
    return [page_from(spans, "section", n, len(sections)) for n, spans in enumerate(sections, 1)]
