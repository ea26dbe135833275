"""Ties each quote from a PDF to its file, and to a picture of its slide inside the page."""

import base64
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

from incubator.intake.decks import kept_pictures
from incubator.report.outline import Quote, Topic
from incubator.report.text import file_name
from incubator.schemas.decks import Pdf

# The best deals come first, so they get the pictures. The page stays small enough to e-mail.
MOST_BYTES, MOST_DECKS = 8_000_000, 50


class Slides:
    def __init__(self) -> None:
        self.pictures: dict[str, str] = {}
        """Each JPEG in base 64, by its id in the page."""
        self.ran_out = False
        self._bytes = self._decks = 0

    def linked(self, topics: list[Topic], pdfs: list[Pdf]) -> list[Topic]:
        for pdf in pdfs:
            topics = self._linked(topics, pdf)
        return topics

    def _linked(self, topics: list[Topic], pdf: Pdf) -> list[Topic]:
        name, cited = file_name(pdf.path), set[int]()

        def link(quote: Quote) -> Quote:
            if not (number := _number(quote, pdf)):
                return quote
            cited.add(number)
            source = quote.source if name in quote.source else f"{name}, {quote.source}"
            picture = _id(pdf, number)
            return replace(quote, source=source, url=f"#{picture}" if picture in self.pictures else "")

        # The first pass finds out which slides to draw.
        _with_quotes(topics, link)
        self._draw(pdf, cited)
        return list(_with_quotes(topics, link))

    def _draw(self, pdf: Pdf, numbers: set[int]) -> None:
        self._decks += bool(numbers)
        self.ran_out |= self._decks > MOST_DECKS
        for number, jpeg in {} if self.ran_out else kept_pictures(pdf, numbers).items():
            self._bytes += len(jpeg)
            self.ran_out |= self._bytes > MOST_BYTES
            if not self.ran_out:
                self.pictures[_id(pdf, number)] = base64.b64encode(jpeg).decode()


def _id(pdf: Pdf, number: int) -> str:
    return f"slide-{pdf.sha256[:12]}-{number}"


def _number(quote: Quote, pdf: Pdf) -> int:
    """The page that it is from, or 0. An address may go on to say how the page was read."""
    pages = (n for n, label in enumerate(pdf.labels, 1) if quote.source.startswith(label))
    return 0 if quote.url else max(pages, default=0)


def _with_quotes(item: Any, change: Callable[[Quote], Quote]) -> Any:
    if isinstance(item, Quote):
        return change(item)
    if isinstance(item, list):
        return [_with_quotes(each, change) for each in item]
    if is_dataclass(item) and not isinstance(item, type):
        return replace(item, **{f.name: _with_quotes(getattr(item, f.name), change) for f in fields(item)})
    return item
