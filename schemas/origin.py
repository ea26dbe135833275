"""Where a run of `incubator develop` starts."""

from incubator.schemas.base import Record
from incubator.schemas.deals import Mark
from incubator.schemas.evidence import Lookup
from incubator.schemas.ideas import Detail, Feedback, Idea
from incubator.schemas.pitches import Decision
from incubator.schemas.plans import Plan, Review


class Origin(Record):
    """A venture as its earlier runs left it, and what the studio says of it."""

    run_id: str
    folder: str
    earlier_runs: list[str] = []
    """Their ids, oldest first and `run_id` last. Older runs list none."""
    name: str
    founder: str
    idea: Idea
    feedback: list[Feedback] = []
    """The advisors' scores of an idea that has no plan yet."""
    plan: Plan | None
    reviews: list[list[Review]] = []
    """Of every round so far, oldest first."""
    readiness: float | None
    """The mean score of its last round of review."""
    decisions: list[Decision]
    last_decisions: list[Decision] = []
    """Each investor's latest, from whichever run."""
    evidence: list[Lookup] = []
    mark: Mark | None = None
    fixed: dict[str, float | str] = {}
    """The fields of a plan's `numbers` that the studio has set, now or before."""
    points: list[str]
    earlier_points: list[Detail] = []
    notes: list[Detail] = []
    earlier_notes: list[Detail] = []
    notes_left_out: int = 0
    """How many passages are in neither list, for want of room in a prompt. The run's folder has them all."""

    @property
    def addressed_points(self) -> list[Detail]:
        turn = f"feedback {max(len(self.earlier_runs), 1)}"
        return [Detail(label=f"{turn}, point {n}", value=point) for n, point in enumerate(self.points, 1)]

    @property
    def news(self) -> list[Detail]:
        """What the studio reports in this run."""
        return self.notes + self.addressed_points

    @property
    def report(self) -> list[Detail]:
        """All that the studio has reported, the latest last."""
        return self.earlier_notes + self.earlier_points + self.news
