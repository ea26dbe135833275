"""The parts of a memo. They hold raw text, which the HTML and Markdown templates each escape."""

from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["", "good", "warn", "bad"]


@dataclass(frozen=True)
class Point:
    text: str
    label: str = ""
    by: str = ""
    transcript: str = ""
    tone: Tone = ""
    bullets: list[str] = field(default_factory=list)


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

    def __bool__(self) -> bool:
        return bool(self.note or self.table or self.points or any(self.parts))


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str = ""


def labelled(texts: dict[str, str]) -> list[Point]:
    return [Point(text, label) for label, text in texts.items() if text]
