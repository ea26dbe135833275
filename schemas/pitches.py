"""Stage 3: pitches, decisions and comparisons."""

from collections.abc import Iterable, Sequence
from functools import cache
from statistics import fmean
from typing import Any, Literal, Self

from pydantic import Field, create_model, model_validator

from incubator.schemas.base import Record, Score, Text

INVEST_FROM = 7
"""The lowest conviction at which the rubric in prompts/decision.md invests."""


class PitchReply(Record):
    elevator_pitch: Text = Field(description="Customer, problem and product in two sentences.")
    problem_solution_fit: Text
    traction_validation: Text = Field(description="The evidence you were given, and the tests to come.")
    team_requirements: Text = Field(description="The roles to hire first. Name no people.")
    the_ask: Text = Field(description="The amount, and the milestones it buys.")
    why_now: Text
    five_year_vision: Text


class Pitch(PitchReply):
    idea_id: str
    founder_provider: str


class Terms(Record):
    check_size: Text
    valuation_range: Text
    key_conditions: Text


class _DecisionFields(Record):
    rationale: Text = Field(description="A brief justification: the best evidence and the main risk.")
    would_change_mind: Text = Field(description="The one piece of evidence that would reverse your call.")
    conviction_score: Score = Field(description="How much you want to invest: 1 to 10, by the rubric.")
    decision: Literal["invest", "pass"]
    proposed_terms: Terms | None = Field(default=None, description="Required to invest; null to pass.")
    pass_reasons: list[Text] = Field(default=[], description="Why you pass; empty if you invest.")

    @model_validator(mode="after")
    def _investing_needs_terms(self) -> Self:
        if self.decision == "invest" and self.proposed_terms is None:
            raise ValueError("proposed_terms is required when decision is invest")
        return self


class DecisionReply(_DecisionFields):
    # Only a reply is held to this. A stored decision stands as it was made.
    @model_validator(mode="after")
    def _follows_the_rubric(self) -> Self:
        if (self.decision == "invest") != (self.conviction_score >= INVEST_FROM):
            raise ValueError(
                f"decision and conviction_score disagree: invest at {INVEST_FROM} or above, and pass below"
            )
        return self


class _ThesisFit(Record):
    thesis_fit: Text = Field(description="Where the venture fits the fund's thesis and where it does not.")


# A model writes the fields in order, and the last base's come first: the fit has to inform the score.
class ThesisDecisionReply(DecisionReply, _ThesisFit):
    pass


class _Conditions(Record):
    conditions_note: Text = Field(description="Each thing that you asked for last time, and where it stands.")
    conditions_met: Literal["yes", "partly", "no"]


@cache
def decision_reply(*, thesis: bool, again: bool) -> type[DecisionReply]:
    """`again` is for an investor who has decided on the venture before."""
    first = ThesisDecisionReply if thesis else DecisionReply
    bases: Any = (first, _Conditions)
    return create_model(first.__name__, __base__=bases) if again else first


class Decision(_DecisionFields):
    thesis_fit: str | None = None
    conditions_note: str | None = None
    conditions_met: Literal["yes", "partly", "no"] | None = None
    """Whether the investor's conditions of last time are met, or else what would have changed its mind."""
    idea_id: str
    investor_provider: str


def backers(decisions: Iterable[Decision]) -> int:
    return sum(decision.decision == "invest" for decision in decisions)


def votes(decisions: Sequence[Decision]) -> str:
    """How many would invest, as in "2 of 3". Empty if nobody decided."""
    return f"{backers(decisions)} of {len(decisions)}" if decisions else ""


def mean_conviction(decisions: Sequence[Decision]) -> float | None:
    return fmean(decision.conviction_score for decision in decisions) if decisions else None


class ComparisonReply(Record):
    rationale: Text = Field(description="The difference that decides it, in one or two sentences.")
    winner: Literal["A", "B"]


class Comparison(ComparisonReply):
    idea_a: str
    idea_b: str
    investor_provider: str
