"""The parts of a memo. They hold raw text, which the HTML and Markdown templates each escape."""

from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Literal

from incubator.report.text import plain, sentences, shorten

ROOM_FOR_A_POINT = 400
LONGEST_QUOTE = 300

Tone = Literal["", "good", "warn", "bad"]


@dataclass(frozen=True)
class Quote:
    """Words that code found in their source. Nothing else is set in quotation marks beside an address."""

    words: str
    source: str
    url: str = ""
    """Makes `source` a link. Only `evidence.web_address` and `screen.slides` give one."""
    details: str = ""


@dataclass(frozen=True)
class Point:
    text: str
    label: str = ""
    by: str = ""
    transcript: str = ""
    tone: Tone = ""
    bullets: list[str] = field(default_factory=list)
    quotes: list[Quote] = field(default_factory=list)


@dataclass(frozen=True)
class ScoreLine:
    criterion: str
    weight: str
    score: float | None
    quote: Quote | None = None
    instead: str = ""
    """What is shown where there is no score."""


@dataclass(frozen=True)
class Table:
    head: list[str]
    rows: list[list[str]]
    wordy: bool = False
    """Its last column holds sentences."""


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Chart:
    svg: str
    """Markup of our own, which a page takes as it is."""
    path: str
    """Its file in the run's folder, for Markdown."""


@dataclass(frozen=True)
class Link:
    label: str
    path: str
    """From the run's folder. Without one, the label says why there is no file."""


@dataclass(frozen=True)
class Topic:
    """A titled part of a memo or a page. An empty one is false, and is not shown."""

    title: str
    note: str = ""
    table: Table | None = None
    points: list[Point] = field(default_factory=list)
    parts: list["Topic"] = field(default_factory=list)
    """Detail, which the page shows collapsed."""
    transcript: str = ""
    scores: list[ScoreLine] = field(default_factory=list)
    chart: Chart | None = None
    figures: list[Figure] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.note or self.table or self.points or self.scores or any(self.parts))


@dataclass(frozen=True)
class Memo:
    title: str
    byline: str
    summary: str
    figures: list[Figure]
    flags: list[Point]
    topics: list[Topic]
    cases: list[Topic] = field(default_factory=list)
    """For and against, side by side."""
    opening: list[Topic] = field(default_factory=list)
    """What to do next, and what came of the last advice. It stands before the cases."""
    files: list[Link] = field(default_factory=list)
    own_words: Quote | None = None
    """What a real company says that it does."""


def labelled(texts: dict[str, str]) -> list[Point]:
    return [Point(text, label) for label, text in texts.items() if text]


def abridged(topic: Topic, most: int) -> Topic:
    """A topic's first points, and nothing that leads back to the run's folder.

    An answer is shown whole or not at all, since its caveat tends to come last. Long ones crowd others out.
    """
    used = accumulate(len(point.text) for point in topic.points[:most])
    shown = max(sum(length <= most * ROOM_FOR_A_POINT for length in used), min(most, 1))
    points = [
        replace(point, quotes=list(map(short_quote, point.quotes)), transcript="", bullets=[])
        for point in topic.points[:shown]
    ]
    if left_out := len(topic.points[shown:]):
        points.append(Point("", by=f"And {left_out:,} more in the full report."))
    return replace(topic, points=points, parts=[], transcript="")


def short_quote(quote: Quote) -> Quote:
    """A quote's first sentences. Only what runs on for longer than any sentence is cut within."""
    words, *rest = sentences(plain(quote.words)) or [""]
    while rest and len(words) + len(rest[0]) < LONGEST_QUOTE:
        words += f" {rest.pop(0)}"
    words = shorten(f"{words} …" if rest else words, 2 * LONGEST_QUOTE)
    # A form's column may be headed by a whole question.
    return replace(quote, words=words, source=shorten(quote.source, 50))
