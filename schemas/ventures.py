"""What the stages of a run hand to each other."""

from incubator.schemas.base import Record
from incubator.schemas.evidence import Lookup
from incubator.schemas.ideas import Idea, NearCompany, RepeatCheck
from incubator.schemas.pitches import Comparison, Decision, Pitch
from incubator.schemas.plans import Plan
from incubator.schemas.run import Round


class Team(Record):
    """Who founds a venture and who judges it."""

    name: str
    founder: str
    advisors: list[str]
    investors: list[str]
    advisor_roles: list[str]

    def role(self, advisor: str, round_number: int) -> str:
        return self.advisor_roles[(self.advisors.index(advisor) + round_number - 1) % len(self.advisor_roles)]

    def lead(self, round_number: int) -> str:
        return self.advisors[round_number % len(self.advisors)]


class Venture(Team):
    """A team with its idea."""

    idea: Idea
    neighbours: list[NearCompany] = []
    evidence: list[Lookup] = []


class Build(Record):
    rounds: list[Round] = []
    final_plan: Plan | None = None
    """The last plan, or None if one is missing or the run stopped before the rounds were over."""


class Outcome(Record):
    """A venture, as far as it got."""

    venture: Venture
    built: Build
    pitch: Pitch | None = None
    decisions: list[Decision] = []


class Portfolio(Record):
    outcomes: list[Outcome] = []
    comparisons: list[Comparison] = []
    flagged: list[RepeatCheck] = []
    """The repeat checks of a user's own ideas."""
