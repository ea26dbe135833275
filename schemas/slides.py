"""A model's reading of slides from their pictures."""

from functools import cache
from typing import Self

from pydantic import Field, model_validator

from incubator.schemas.base import Record

BY_A_MODEL = ", as a model read it"
"""Ends the label of a transcribed slide, so that the source of every quote from it says so."""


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
