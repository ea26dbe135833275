"""A company's deck, as far as a person who opened it could see it, and a model's reading of its slides."""

import re
from functools import cache
from typing import Self

from pydantic import Field, model_validator

from incubator.schemas.base import Record
from incubator.schemas.ideas import Detail

MARK = re.compile("⟦[^⟧]*⟧")
"""Our own word inside a part, on how it was read. No quote may hold one."""
BY_OCR = ", by OCR"
"""Ends the label of a part that was read from a picture."""
BY_A_MODEL = ", as a model read it"
"""Ends the label of a transcribed slide, so that the source of every quote from it says so."""


def mark(words: str) -> str:
    return f"⟦{words}⟧"


def unmarked(text: str) -> str:
    return MARK.sub(" ", text).strip()


def without_brackets(text: str) -> str:
    """A company's text with plain brackets, so that it cannot pass for a mark."""
    return text.replace("⟦", "[").replace("⟧", "]")


class Pdf(Record):
    """Where the pictures of a deck's slides come from."""

    path: str
    sha256: str
    labels: list[str]
    """Every page's address, in order."""
    notes: list[str] = []
    """Those of the deck's notes that tell of what only its pictures show."""


class Deck(Record):
    name: str
    """The company's, going by the file's name."""
    path: str
    pdf: Pdf | None = None
    """For any PDF that opened, read or not."""
    headline: str = ""
    """The largest text of its first slide."""
    parts: list[Detail] = []
    """Labelled "slide 7", "page 2" or "section 3", without contact details. Empty if the deck is unread."""
    notes: list[str] = []
    """For the user: what was left out, and why."""
    hidden: list[Detail] = []
    """Text that a person cannot see. It is for the report, and never for a prompt."""
    unread: str | None = None
    """Why the deck cannot be judged, and the fix."""


class SlideReply(Record):
    picture: int = Field(description="The picture's number, whatever number the slide itself shows.")
    text: str = Field(description="All that it shows. Empty if it is blank.")


class TranscriptReply(Record):
    slides: list[SlideReply] = Field(description="One for each picture. Empty if you see no pictures.")


@cache
def transcript_reply(pictures: int) -> type[TranscriptReply]:
    class EveryPictureReply(TranscriptReply):
        @model_validator(mode="after")
        def _one_for_each(self) -> Self:
            if self.slides and [slide.picture for slide in self.slides] != list(range(1, pictures + 1)):
                raise ValueError(f"slides must hold pictures 1 to {pictures}, once each and in order")
            return self

    return EveryPictureReply
