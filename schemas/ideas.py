"""Stage 1: ideas, feedback, selections and repeat checks."""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, Literal

from pydantic import AliasChoices, Field, create_model

from incubator.schemas.base import PER_CALL, Record, Score, Text
from incubator.schemas.plans import Citation

USER = "user"
"""The `proposer_provider` of an idea that came from the user's own file."""
MOST_CITATIONS, DRAFTS_PER_IDEA = 3, 3


def new_idea_id(*origin: object) -> str:
    """An id that is the same on a resume. With the idea's text among `origin`, it hides the author."""
    return "idea-" + hashlib.sha256(repr(origin).encode()).hexdigest()[:12]


class Detail(Record):
    """A text and its address: a column of a user's row, a slide, a passage of notes or a web page."""

    label: str
    value: str

    @property
    def size(self) -> int:
        """The characters that it adds to a prompt."""
        return len(self.label) + len(self.value)


def by_address(parts: Sequence[Detail]) -> dict[str, str]:
    shown: dict[str, str] = {}
    for part in parts:
        shown[part.label] = f"{shown[part.label]}\n{part.value}" if part.label in shown else part.value
    return shown


class SourceRow(Record):
    """One row of a user's ideas or companies file, without contact details."""

    row: int
    """Where a person would look for it: the spreadsheet row, line or item, counted from 1."""
    source_id: str | None = None
    name: str | None = None
    description: str
    context: list[Detail] = []


class IdeaDraft(Record):
    title: Text = Field(description="A working name and what it does, in under ten words.")
    summary: Text = Field(description="The problem, the product and how it earns money.")
    target_customer: Text = Field(description="Who pays first: their role and kind of organisation.")
    why_now: Text = Field(description="The recent change that makes this possible or urgent.")
    market_size_estimate: Text = Field(description="Buyers times price, with each assumption marked.")
    unfair_advantage: Text = Field(description="What a well-funded copy would find hard to match.")


class NoteQuoted(Record):
    quote: Text = Field(description="The exact words of one passage of the field notes.")
    claim: Text = Field(description="What they show about the customer or the problem.")


class CitedDraft(IdeaDraft):
    citations: list[NoteQuoted] = Field(json_schema_extra={"maxItems": MOST_CITATIONS})


class Idea(Record):
    """A user's own idea has only a title, a summary and its source row."""

    idea_id: str
    proposer_provider: str
    title: str
    summary: str
    target_customer: str = ""
    why_now: str = ""
    market_size_estimate: str = ""
    unfair_advantage: str = ""
    source: SourceRow | None = None
    citations: list[Citation] = []
    """From the field notes."""

    @property
    def wording(self) -> tuple[str, str]:
        """What two rows of one company have in common."""
        return self.title.casefold(), self.summary.casefold()


class IdeasReply(Record):
    ideas: list[IdeaDraft]


@cache
def ideas_reply(count: int, *, drafts: int = 0, cited: bool = False) -> type[Record]:
    """Too few ideas is invalid. Extra ones are harmless, and so is any number of drafts."""
    lines: Any = (list[str], Field(default=[], json_schema_extra={"minItems": drafts, "maxItems": drafts}))
    fields: dict[str, Any] = {"drafts": lines, "bolder_drafts": lines} if drafts else {}
    ideas = Field(min_length=count, json_schema_extra={"maxItems": count})
    fields["ideas"] = (list[CitedDraft] if cited else list[IdeaDraft], ideas)
    return create_model("IdeasReply", __base__=Record, **fields)


class FeedbackReply(Record):
    top_strength: Text = Field(description="The one thing that most favours this idea.")
    top_weakness: Text = Field(description="The likeliest reason it fails.")
    suggestion: Text = Field(description="One concrete change or test that would raise your score.")
    score: Score = Field(description="1 to 10, by the rubric.")


class Feedback(FeedbackReply):
    idea_id: str
    reviewer_provider: str


class SelectionReply(Record):
    # Claude may refuse a request for its "reasoning", so models see the first name and records the second.
    reasoning: Text = Field(
        validation_alias=AliasChoices("justification", "reasoning"),
        description="A brief justification of the choice.",
    )
    selected_idea_id: str
    refined_idea: IdeaDraft


def _one_of(ids: tuple[str, ...]) -> Any:
    return Literal[ids]


def _id_field(description: str) -> Any:
    return Field(description=description, json_schema_extra={PER_CALL: True})


@lru_cache(maxsize=256)
def selection_reply(ids: tuple[str, ...]) -> type[SelectionReply]:
    chosen = (_one_of(ids), _id_field("The idea_id of the idea you will build."))
    return create_model("SelectionReply", __base__=SelectionReply, selected_idea_id=chosen)


class Selection(Record):
    founder_provider: str
    selected_idea_id: str
    reasoning: str
    refined_idea: Idea


class RepeatReply(Record):
    rationale: Text = Field(description="What is the same or different, in one or two sentences.")
    same_as: str | None


@lru_cache(maxsize=256)
def repeat_reply(ids: tuple[str, ...]) -> type[RepeatReply]:
    same_as = (_one_of(ids) | None, _id_field("The idea_id of the idea it repeats, or null."))
    return create_model("RepeatReply", __base__=RepeatReply, same_as=same_as)


class PastIdea(Record):
    """An idea that a new one might repeat, from an earlier run or from this one."""

    run_id: str
    idea_id: str
    title: str
    summary: str


class RepeatCheck(Record):
    idea_id: str
    same_as: str | None
    rationale: str
    checker_provider: str
    idea: Idea
    repeats: PastIdea | None = None
    set_aside: bool = False
    """Whether the idea was dropped as a repeat. A user's own idea is kept, as is a founder's last."""


class NearCompany(Record):
    """A company from the user's file that is close to a venture."""

    company: SourceRow
    similarity: float
    status: str | None = None
    """The company's status with the fund, such as "Portfolio". It is for the user, and no model sees it."""

    def quoted(self) -> dict[str, str]:
        name = self.company.name or f"row {self.company.row}"
        return {"name": name, "description": self.company.description[:600]}
