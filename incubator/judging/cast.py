"""Who founds and who judges what. It follows from the settings alone, so a resume casts the same."""

from collections.abc import Sequence
from functools import cached_property

from incubator.judging.panels import assign_comparisons, assign_panels
from incubator.schemas.run import VentureSeat
from incubator.schemas.settings import Settings
from incubator.schemas.steps import Step
from incubator.schemas.ventures import Team


def assign_ventures(settings: Settings, own_ideas: int, founders: Sequence[str]) -> list[VentureSeat]:
    """One venture per founder, or the user's finalists dealt in turn to `founders`."""
    if not settings.ideas_file:
        return [VentureSeat(name=founder, founder=founder) for founder in settings.roles.founders]
    count = min(own_ideas, settings.pipeline.finalists or len(settings.roles.founders))
    dealt = [founders[n % len(founders)] for n in range(count)]
    numbered = [f"{founder}-{n // len(founders) + 1}" for n, founder in enumerate(dealt)]
    names = [
        name if dealt.count(founder) > 1 else founder for name, founder in zip(numbered, dealt, strict=True)
    ]
    if len({name.lower() for name in names}) < count:
        # A founder is called, say, "a-1", which is also the first venture of "a".
        names = numbered
    return [VentureSeat(name=name, founder=founder) for name, founder in zip(names, dealt, strict=True)]


class Cast:
    def __init__(self, settings: Settings, seats: Sequence[VentureSeat], own_ideas: int) -> None:
        self.settings = settings
        self._own_ideas = own_ideas
        founders = [seat.founder for seat in seats]
        advisors = assign_panels(founders, settings.roles.advisors, settings.pipeline.panel_size)
        investors = assign_panels(founders, settings.roles.investors, settings.pipeline.panel_size)
        self.teams = [
            Team(
                name=seat.name,
                founder=seat.founder,
                advisors=advisors[n],
                investors=investors[n],
                advisor_roles=settings.advisor_roles,
            )
            for n, seat in enumerate(seats)
        ]

    def asked(self, step: Step, round_number: int) -> list[str]:
        """The provider of each call of a step, if no call fails."""
        if step.role == "pairs":
            return [investor for _, _, investor in self.comparisons]
        if step.role == "founder":
            return [team.founder for team in self.teams]
        if step.role == "investors":
            return [investor for team in self.teams for investor in team.investors]
        panels = self.feedback_panels if step.stage == "ideate" else [team.advisors for team in self.teams]
        if step.role == "advisors":
            return [advisor for panel in panels for advisor in panel]
        return [panel[(round_number or turn) % len(panel)] for turn, panel in enumerate(panels)]

    @cached_property
    def feedback_panels(self) -> list[list[str]]:
        """A panel for each row of the user's file, or for each idea that a founder is asked for."""
        roles, pipeline = self.settings.roles, self.settings.pipeline
        proposers = [founder for founder in roles.founders for _ in range(pipeline.ideas_per_provider)]
        authors: Sequence[str | None] = [None] * self._own_ideas if self.settings.ideas_file else proposers
        return assign_panels(authors, roles.advisors, pipeline.panel_size)

    def feedback_panel(self, founder: str, place: int) -> list[str]:
        first = self.settings.roles.founders.index(founder) * self.settings.pipeline.ideas_per_provider
        return self.feedback_panels[first + place]

    @cached_property
    def comparisons(self) -> list[tuple[str, str, str]]:
        """The head-to-head calls, each as two ventures' names and an investor."""
        if not self.settings.pipeline.head_to_head:
            return []
        ventures = [(team.name, team.founder) for team in self.teams]
        return assign_comparisons(ventures, self.settings.roles.investors, self.settings.pipeline.panel_size)
