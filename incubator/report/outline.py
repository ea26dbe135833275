"""The parts of a memo. They hold raw text, which the HTML and Markdown templates each escape."""

from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["", "good", "warn", "bad"]


@dataclass(frozen=True)
class Quote:
    """Words that code found in their source. Nothing else is set in quotation marks beside an address."""

    words: str
    source: str
    url: str = ""
    """Makes `source` a link. Only `evidence.web_address` gives one."""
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
    """None where the material does not say."""
    quote: Quote | None = None


@dataclass(frozen=True)
class Table:
    head: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Section:
    title: str
    note: str = ""
    table: Table | None = None
    points: list[Point] = field(default_factory=list)
    parts: list["Section"] = field(default_factory=list)
    """Detail, which the page shows collapsed."""
    transcript: str = ""
    scores: list[ScoreLine] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.note or self.table or self.points or self.scores or any(self.parts))


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Memo:
    title: str
    byline: str
    summary: str
    figures: list[Figure]
    flags: list[Point]
    sections: list[Section]
    cases: list[Section] = field(default_factory=list)
    """For and against, side by side."""
    own_words: Quote | None = None
    """What a real company says that it does."""


def labelled(texts: dict[str, str]) -> list[Point]:
    return [Point(text, label) for label, text in texts.items() if text]
