"""Stage 2: plans, reviews and deliberations."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, Field, create_model

from incubator.schemas.base import NotBoolean, Record, Score, Text
from incubator.schemas.numbers import Computed, Numbers


class MarketReply(Record):
    # Claude may refuse a request for its "reasoning", so models see the first name and records the second.
    reasoning: Text = Field(
        validation_alias=AliasChoices("basis", "reasoning"),
        description="Who the buyers are and how they were counted. Code multiplies them by the price.",
    )
    growth_rate: Text


class Market(MarketReply):
    tam: Text
    sam: Text
    som: Text


class BusinessModel(Record):
    revenue_model: Text
    pricing: Text = Field(description="What a customer is charged, which adds up to the price in numbers.")
    unit_economics: Text = Field(description="What drives the margin and the cost of a sale. No payback.")


class Competitor(Record):
    competitor: Text = Field(description="A company you are sure exists, or a kind of alternative.")
    strength: Text
    weakness: Text
    our_advantage: Text


class Risk(Record):
    risk: Text
    severity: Literal["low", "medium", "high", "critical"]
    mitigation: Text


class FundingAskReply(Record):
    use_of_funds: Text
    target_metrics: Text = Field(description="What must be true before this money is spent.")


class FundingAsk(FundingAskReply):
    amount: Text
    proposed_valuation: Text


class Experiment(Record):
    assumption: Text = Field(description="What would end the venture if it were false.")
    test: Text = Field(description="What to do, and with whom.")
    pass_mark: Text = Field(description="The count or share that passes, set beforehand.")
    cost: Text = Field(description="A sum of money, with its currency.")
    days: Annotated[int, NotBoolean] = Field(ge=1, le=365)


class Result(Record):
    """What the studio reported of an earlier plan's experiment, set against its pass mark."""

    experiment: Experiment
    outcome: Literal["passed", "failed", "unclear"]
    explanation: str
    """The founder's words, as `outcome` is the founder's reading."""
    quote: str
    """The studio's own words, which code found at `source`."""
    source: str


class Change(Record):
    section: Text
    action: Literal["changed", "kept", "pushback"]
    explanation: Text = Field(description="The feedback this answers, and how.")


class PlanReply(Record):
    problem: Text = Field(description="Who has it, what they do today, what that costs, and why now.")
    solution: Text = Field(description="The first product, what it leaves out, and what is hard to copy.")
    # Ahead of the words that rest on them.
    numbers: Numbers
    market: MarketReply
    business_model: BusinessModel
    go_to_market: Text = Field(description="How the first ten customers are won, then the next hundred.")
    competitive_landscape: list[Competitor] = Field(min_length=3)
    risks_and_mitigations: list[Risk] = Field(min_length=3)
    twelve_month_roadmap: Text = Field(description="One testable milestone per quarter.")
    funding_ask: FundingAskReply
    experiments: list[Experiment] = Field(min_length=1, max_length=3, description="The first to run first.")


class RevisedPlanReply(PlanReply):
    changelog: list[Change] = Field(min_length=1)


class CitationReply(Record):
    quote: Text = Field(description="The evidence's exact words.")
    claim: Text = Field(description="The figure or the rival in your plan that rests on them.")


class ResultReply(Record):
    quote: Text = Field(description="The studio's exact words on what happened.")
    explanation: Text = Field(description="The reported figure beside the pass mark, in a sentence.")
    outcome: Literal["passed", "failed", "unclear"]


@lru_cache(maxsize=64)
def plan_reply(
    base: type[BaseModel], *, cited: bool, points: int = 0, experiments: int = 0
) -> type[BaseModel]:
    """`cited` is for a founder who was shown evidence.

    `points` is how many the user has made, and `experiments` how many the user may have reported on.
    """
    fields: dict[str, Any] = {}
    if experiments:
        result = ResultReply | None, Field(None, description="Null if the studio reports nothing of it.")
        tested: dict[str, Any] = {f"experiment_{n}": result for n in range(1, experiments + 1)}
        fields["results"] = (create_model("Results", __base__=Record, **tested), ...)
    if cited:
        fields["citations"] = (list[CitationReply], Field(max_length=8))
    if points:
        each: dict[str, Any] = {f"point_{n}": (Change, ...) for n in range(1, points + 1)}
        fields["answers"] = (create_model("Answers", __base__=Record, **each), ...)
    return create_model(base.__name__, __base__=base, **fields) if fields else base


class Citation(Record):
    """A figure or a rival in a plan that its founder says the evidence shows."""

    claim: str
    quote: str | None = None
    """The page's own words. None unless code found them, and the claim is then an assumption."""
    source: str | None = None
    """The page's address."""


class Plan(PlanReply):
    numbers: Numbers | None = None  # type: ignore[assignment]
    """A plan from an older run has none, and no `computed` or `experiments`."""
    market: Market
    funding_ask: FundingAsk
    computed: Computed | None = None
    fixed: list[str] = []
    """The fields of `numbers` that the studio has set."""
    experiments: list[Experiment] = []
    results: list[Result] = []
    """All that the venture has had, oldest first."""
    changelog: list[Change] = []
    citations: list[Citation] = []
    idea_id: str
    founder_provider: str
    version: int


class ReviewReply(Record):
    strength: Text = Field(description="What the founder should keep.")
    issues: list[Text] = Field(min_length=1, max_length=5, description="Worst first, each with its fix.")
    readiness_score: Score = Field(description="1 to 10, by the rubric.")
    ready_for_pitch: bool = Field(description="True only if no issue would end an investor meeting.")


class Review(ReviewReply):
    idea_id: str
    reviewer_provider: str
    advisor_role: str
    round: int


def mean_readiness(reviews: Sequence[Review]) -> float:
    return sum(review.readiness_score for review in reviews) / len(reviews)


class Disagreement(Record):
    topic: Text
    positions: Text = Field(description="Each side's view, attributed by advisor role.")


class DeliberationReply(Record):
    consensus_issues: list[Text]
    disagreements: list[Disagreement]
    priority_actions: list[Text] = Field(description="What the founder should do next, in order.")
    overall_readiness: bool = Field(description="True only if the reviews leave no blocking issue.")


class Deliberation(DeliberationReply):
    idea_id: str
    lead_advisor: str
    avg_score: float
    round: int
