"""Where a run of `incubator develop` starts."""

from incubator.schemas.base import Record
from incubator.schemas.evidence import Lookup
from incubator.schemas.ideas import Idea
from incubator.schemas.pitches import Decision
from incubator.schemas.plans import Plan


class Origin(Record):
    """A venture as an earlier run left it, and what the user says of it."""

    run_id: str
    folder: str
    name: str
    founder: str
    idea: Idea
    plan: Plan
    readiness: float | None
    """The mean score of its last round of review."""
    decisions: list[Decision]
    evidence: list[Lookup] = []
    points: list[str]
