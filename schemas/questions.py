"""A question about a venture or a deal, and its answer."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from incubator.schemas.base import Record, Text
from incubator.schemas.ideas import Detail
from incubator.schemas.plans import Citation

MOST_QUOTES = 5


class Question(Record):
    """`question.json`: all that the call needs, as it stood when it was asked."""

    version: Literal[1] = 1
    subject_id: str
    """An idea_id or a deal_id."""
    name: str
    text: str
    known: list[Detail]
    seat: str
    """Who is asked."""


class Support(Record):
    quote: Text = Field(description="The exact words of one passage.")
    claim: Text = Field(description="What in your answer rests on them.")


class AnswerReply(Record):
    citations: list[Support] = Field(json_schema_extra={"maxItems": MOST_QUOTES})
    answer: Text = Field(description="The answer first, then its grounds, then what is not known.")


class Answer(Record):
    """`answer.json`."""

    version: Literal[1] = 1
    run_id: str
    subject_id: str
    name: str
    question: str
    asked_at: datetime
    simulated: bool
    model: str
    answer: str | None = None
    """None if the call failed. The run's report says why."""
    citations: list[Citation] = []
