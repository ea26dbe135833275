"""A run as a whole: `run.json`, progress events, and everything read back from its folder."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from incubator.errors import for_shell
from incubator.schemas.base import Record
from incubator.schemas.evidence import Lookup
from incubator.schemas.ideas import Feedback, Idea, NearCompany, RepeatCheck, Selection
from incubator.schemas.pitches import Comparison, Decision, Pitch
from incubator.schemas.plans import Deliberation, Plan, Review, mean_readiness
from incubator.schemas.ranking import Rankings
from incubator.schemas.settings import Settings

FORMAT_VERSION = 2

Status = Literal["running", "complete", "partial", "failed"]
StopCause = Literal["budget", "monthly_budget", "other"]
Stage = Literal["setup", "ideate", "build", "pitch", "screen", "report"]
StepName = str
"""A name in the table of steps, or "preflight"."""


class Tokens(Record):
    """`input` includes `cached` and `cache_write`; `output` includes `thinking`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_write: int = 0
    thinking: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(**{name: count + getattr(other, name) for name, count in self})

    def times(self, factor: float) -> "Tokens":
        return Tokens(**{name: round(count * factor) for name, count in self})


class PlannedStep(Record):
    """What a run expected of a step. Later estimates set it against what the run did."""

    fewest: int
    most: int
    quoted_tokens: int


class ProviderSpend(Record):
    model: str
    calls: int = 0
    """Attempts that gave a usable answer."""
    failed_attempts: int = 0
    seconds: float = 0
    """Total time of the attempts that gave a usable answer."""
    tokens: Tokens = Tokens()
    cost_usd: float | None = 0
    """From the usage that the vendor reported. None when the price is unknown."""
    unconfirmed_usd: float = 0
    """The worst case of attempts that reported no usage. It counts against the budget."""


class Gap(Record):
    """Work that is missing, and why."""

    what: str
    why: str
    step: StepName | None = None
    provider: str | None = None
    idea_id: str | None = None
    calls: int = 0
    """How many calls of `step` it stands for. 0 for anything else, such as a whole venture."""


class VentureSeat(Record):
    name: str
    """The `{name}` in the venture's file names."""
    founder: str
    idea_id: str | None = None
    """None until stage 1 has given the founder an idea."""


class Manifest(Record):
    """`run.json`."""

    format_version: int = FORMAT_VERSION
    incubator_version: str | None = None
    prompts_version: str | None = None
    """A hash of the prompt files. Both versions are those that the run began with."""
    run_id: str
    status: Status = "running"
    simulated: bool
    stop_reason: str | None = None
    """Set when the budget, an interrupt or the disk ended the run early."""
    stopped_by: StopCause | None = None
    """The kind of `stop_reason`, for code to act on."""
    missing: list[Gap] = []
    answers: dict[StepName, int] = {}
    """How many answers of a step an unfinished run does hold, where that is counted."""
    warnings: list[str] = []
    routine_notes: list[str] = []
    """Those of a screen's warnings that tell of nothing lost or guessed. Older runs mark none."""
    started_at: datetime
    finished_at: datetime | None = None
    cost_usd: float | None = 0
    """None when any provider's price is unknown."""
    unconfirmed_usd: float = 0
    estimate_usd: float = 0
    """The high end of the estimate, when the run last began or was resumed."""
    planned: dict[StepName, PlannedStep] = {}
    spend_by_month: dict[str, float] = {}
    """Known and unconfirmed cost per UTC month, such as "2026-12"."""
    tokens: Tokens = Tokens()
    providers: dict[str, ProviderSpend] = {}
    ventures: list[VentureSeat] = []
    flow_run_id: str | None = None
    settings: Settings

    def resume_command(self, folder: Path) -> str:
        return f"incubator {self.settings.kind} --resume {for_shell(folder)}"


class ProgressEvent(Record):
    type: Literal[
        "run_started",
        "notice",
        "warning",
        "call_started",
        "call_finished",
        "call_retried",
        "call_failed",
        "venture_progress",
        "run_finished",
    ]
    stage: Stage
    step: StepName | None = None
    provider: str | None = None
    idea_id: str | None = None
    message: str = ""
    data: dict[str, Any] = {}


class Round(Record):
    number: int
    reviews: list[Review]
    deliberation: Deliberation | None = None


class VentureRecord(Record):
    """One venture's history, as far as it got."""

    name: str
    founder: str
    idea: Idea | None = None
    neighbours: list[NearCompany] = []
    evidence: list[Lookup] = []
    plans: list[Plan] = []
    """Round r reviewed `plans[r - 1]`."""
    rounds: list[Round] = []
    pitch: Pitch | None = None
    decisions: list[Decision] = []

    @property
    def readiness(self) -> float | None:
        """The mean score of its last round of review."""
        reviews = self.rounds[-1].reviews if self.rounds else []
        return mean_readiness(reviews) if reviews else None


class FolderRecord(Record):
    """What a run of any kind leaves."""

    folder: Path
    manifest: Manifest

    @property
    def has_results(self) -> bool:
        """Whether any work came to a result. Without one, a run that was not stopped has failed."""
        return False


class RunRecord(FolderRecord):
    """Everything in a run's folder that reports and the ledger are made from."""

    ideas: list[Idea] = []
    """The ideas that went to feedback. Those set aside are in `repeat_checks`."""
    repeat_checks: list[RepeatCheck] = []
    feedback: list[Feedback] = []
    selections: list[Selection] = []
    ventures: list[VentureRecord] = []
    comparisons: list[Comparison] = []
    rankings: Rankings = Rankings()

    @property
    def has_results(self) -> bool:
        return any(venture.decisions for venture in self.ventures)
