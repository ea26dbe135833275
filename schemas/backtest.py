"""A back-test: past deals with their outcomes, and how well the judges' order agrees with them."""

from typing import Literal

from incubator.schemas.base import Record
from incubator.schemas.deals import Assessment, Deal
from incubator.schemas.run import FolderRecord


class Case(Record):
    deal: Deal
    """The deal with its material masked. Its name is for the user, and no model sees it."""
    outcome: str
    """The outcome, as the file writes it."""
    positive: bool


class History(Record):
    """The user's file as a back-test reads it. A resume goes on from this, and not from the file."""

    format_version: Literal[1] = 1
    file_sha256: str = ""
    asked: dict[str, list[str]] = {}
    """What each flag on the reading of the file was given, so that a resume can tell a change."""
    positive: list[str]
    keep_names: bool
    cases: list[Case]
    without_outcome: int = 0
    unreadable: int = 0
    """Rows with an outcome that no judge is asked about: those skipped, and second listings."""
    notes: list[str] = []
    """What was skipped, masked and withheld."""
    warnings: list[str] = []
    """What may still give the outcome away."""


class Subset(Record):
    """The panel's figure on some rows. There is none until a positive row and another have been read."""

    rows: int
    positives: int
    auc: float | None = None
    auc_low: float | None = None
    auc_high: float | None = None


class Agreement(Subset):
    """`backtest.json`. The panel and the baselines are measured on the same rows: those that a judge read."""

    format_version: Literal[1] = 1
    simulated: bool
    interval_level: float
    recall: dict[str, float] = {}
    """The share of the positives in the top so many per cent."""
    judges: dict[str, float | None] = {}
    """Each judge's AUC, on the rows that it read."""
    baselines: dict[str, float | None] = {}
    best_column: str | None = None
    """The heading behind the baseline "column"."""
    beats: list[str] = []
    """The baselines, and "chance", that the panel leads by more than luck explains."""
    recognised: int = 0
    """The rows whose company a judge said that it knew."""
    unrecognised: Subset | None = None
    """The figure without them, if there are any."""
    left_out: dict[str, int] = {}


class Judged(Record):
    """A case that a judge read."""

    case: Case
    score: float | None
    """The panel's score, with each judge's leniency fitted out."""
    excluded: bool
    reason: str
    """The screen's reason, which for an excluded row quotes the words that rule it out."""
    assessments: list[Assessment]
    baselines: dict[str, float]

    @property
    def recognised(self) -> bool:
        return any(one.knows_company for one in self.assessments)


class BacktestRecord(FolderRecord):
    history: History
    judged: list[Judged]
    """The cases that were read, best first."""
    agreement: Agreement

    @property
    def has_results(self) -> bool:
        return bool(self.judged)
