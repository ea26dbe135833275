"""The steps of the process: one row for each kind of model call.

The tasks, the estimate, the progress bars and the gate's priorities all read this table.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from pydantic import BaseModel

from incubator.schemas.deal_replies import AssessmentReply, DiligenceReply, MemoReply, PlantedReply
from incubator.schemas.deals import DealDecisionReply
from incubator.schemas.decks import TranscriptReply
from incubator.schemas.evidence import Search
from incubator.schemas.ideas import FeedbackReply, IdeasReply, RepeatReply, SelectionReply
from incubator.schemas.pitches import ComparisonReply, DecisionReply, PitchReply
from incubator.schemas.plans import DeliberationReply, PlanReply, ReviewReply, RevisedPlanReply
from incubator.schemas.questions import AnswerReply
from incubator.schemas.run import Stage
from incubator.schemas.settings import PipelineConfig

Role = Literal["founder", "advisors", "one advisor", "investors", "pairs", "search"]


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    """Names its tasks in Prefect and its files in a run's folder."""
    stage: Stage
    role: Role
    """Who is asked about each idea or venture. With "pairs", investors are asked about two at a time."""
    reply: type[BaseModel]
    tokens: int
    """The usual length of an answer. It is assumed, and has not been checked against a live vendor."""
    doing: str = ""
    """For the progress display. It may use {round} and {rounds}."""
    prompt: str = ""
    """Its file in prompts/, if that is not named as the step is."""
    reads: tuple[str, ...] = ()
    """The steps whose answers its prompt quotes, beside the idea."""
    switch: str = ""
    """The key of the config's `pipeline` section that turns it on."""
    output_cap: int = 8_000
    """Thinking counts against the cap, so it is several times what the answer needs."""
    bulk: bool = False
    """Many short answers, for which a model is asked to think less."""


IDEAS = Step("ideas", "ideate", "founder", IdeasReply, 220, "proposing ideas")
REPEAT_CHECK = Step(
    "repeat_check",
    "ideate",
    "one advisor",
    RepeatReply,
    60,
    "checking its ideas for repeats",
    reads=("ideas",),
    switch="novelty",
    bulk=True,
)
FEEDBACK = Step(
    "feedback", "ideate", "advisors", FeedbackReply, 150, "advisors are scoring its ideas", bulk=True
)
SELECTION = Step(
    "selection", "ideate", "founder", SelectionReply, 320, "choosing an idea", reads=("ideas", "feedback")
)
PLAN = Step("plan", "build", "founder", PlanReply, 2200, "writing plan v0", output_cap=16_000)
REVIEW = Step(
    "review", "build", "advisors", ReviewReply, 300, "round {round} of {rounds}: in review", reads=("plan",)
)
DELIBERATION = Step(
    "deliberation",
    "build",
    "one advisor",
    DeliberationReply,
    300,
    "round {round}: the advisors deliberate",
    reads=("plan", "review"),
    switch="deliberation",
)
REVISION = Step(
    "plan",
    "build",
    "founder",
    RevisedPlanReply,
    2200,
    "writing plan v{round}",
    prompt="revision",
    reads=("plan", "review"),
    output_cap=16_000,
)
PITCH = Step("pitch", "pitch", "founder", PitchReply, 600, "writing the pitch", reads=("plan",))
DECISION = Step(
    "decision", "pitch", "investors", DecisionReply, 300, "investors are deciding", reads=("plan", "pitch")
)
COMPARISON = Step(
    "comparison", "pitch", "pairs", ComparisonReply, 80, reads=("plan", "pitch"), switch="head_to_head"
)
DEVELOPMENT = replace(REVISION, reply=PlanReply, prompt="development", doing="answering your feedback")

# A screen's steps, whose prompts quote deals.
ASSESSMENT = Step("assessment", "screen", "advisors", AssessmentReply, 500, bulk=True)
PLANTED_CHECK = Step("planted_check", "screen", "advisors", PlantedReply, 60, bulk=True)
REASSESSMENT = replace(ASSESSMENT, name="reassessment", prompt="assessment")
DEAL_COMPARISON = Step("deal_comparison", "screen", "pairs", ComparisonReply, 80, bulk=True)
DILIGENCE = Step("diligence", "screen", "advisors", DiligenceReply, 600)
DEAL_DECISION = Step("deal_decision", "screen", "investors", DealDecisionReply, 200, reads=("diligence",))
MEMO = Step("memo", "screen", "advisors", MemoReply, 800)
SCREEN = {
    step.name: step
    for step in (ASSESSMENT, PLANTED_CHECK, REASSESSMENT, DEAL_COMPARISON, DILIGENCE, DEAL_DECISION, MEMO)
}
"""In the order of the process, since a later prompt may rest on earlier answers."""

ANSWER = Step("answer", "report", "one advisor", AnswerReply, 350)
# Its tokens are for one slide.
TRANSCRIPT = Step("transcript", "screen", "one advisor", TranscriptReply, 150, output_cap=12_000, bulk=True)

SEARCH = Step("search", "build", "search", Search, 0, "searching the web", output_cap=0)

EARLIEST_STOP_ROUND = 2
BEFORE_THE_ROUNDS = (IDEAS, REPEAT_CHECK, FEEDBACK, SELECTION, PLAN)
EACH_ROUND = (REVIEW, DELIBERATION, REVISION)
AFTER_THE_ROUNDS = (PITCH, DECISION, COMPARISON)


@cache
def chain(pipeline: PipelineConfig, rounds: int | None = None) -> list[tuple[Step, int]]:
    """The steps that one venture goes through in `rounds` rounds, each with its round or 0."""
    last = rounds or pipeline.max_iterations
    steps = [
        *((step, 0) for step in BEFORE_THE_ROUNDS),
        *((step, n) for n in range(1, last + 1) for step in EACH_ROUND if (step, n) != (REVISION, last)),
        *((step, 0) for step in AFTER_THE_ROUNDS),
    ]
    return [(step, n) for step, n in steps if not step.switch or getattr(pipeline, step.switch)]


def steps_after(pipeline: PipelineConfig, step: Step, round_number: int) -> int:
    """How many steps wait for this one."""
    steps = chain(pipeline)
    place = (PLAN if step in (SEARCH, DEVELOPMENT) else step, round_number if step in EACH_ROUND else 0)
    return len(steps) - 1 - steps.index(place) if place in steps else 0
