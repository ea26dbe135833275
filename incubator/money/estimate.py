"""What a run would cost, from its settings alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from incubator.judging.cast import Cast
from incubator.money.prices import Rates
from incubator.schemas.ideas import SourceRow
from incubator.schemas.run import Step, Tokens

CHARACTERS_PER_TOKEN = 4
COVERS = "covers"
# Assumed sizes in tokens. They have not been checked against a live vendor.
_LOW_BRIEF, _HIGH_BRIEF = 400, 1000
_IDEA, _FEEDBACK, _PLAN, _REVIEW, _PITCH, _DECISION, _COMPANIES = 220, 150, 1500, 300, 600, 300, 400
# The low end is terse replies with no thinking. The high end is long ones after as much thinking.
_LOW_SIZE, _HIGH_SIZE, _HIGH_THINKING = 0.4, 1.5, 1500


@dataclass(frozen=True)
class Forecast:
    calls: int = 0
    tokens: Tokens = Tokens()  # noqa: RUF009 - frozen
    cost_usd: float | None = 0

    def __add__(self, other: "Forecast") -> "Forecast":
        cost = None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd
        return Forecast(self.calls + other.calls, self.tokens + other.tokens, cost)


def coverage(usd: float, low: Mapping[str, Forecast], high: Mapping[str, Forecast]) -> str:
    """How far an amount goes towards the calls whose price is known."""
    if usd >= known_cost(high):
        return COVERS
    return "may not cover" if usd >= known_cost(low) else "cannot cover"


def known_cost(forecasts: Mapping[str, Forecast]) -> float:
    return sum(forecast.cost_usd or 0 for forecast in forecasts.values())


def estimate(
    cast: Cast, rates: Mapping[str, Rates | None], own_ideas: Sequence[SourceRow], *, high: bool
) -> dict[str, Forecast]:
    """Per provider. Low stops at the first round allowed; high runs every round and repeat check."""
    settings = cast.settings
    characters = sum(
        len(row.description) + sum(len(d.label + d.value) for d in row.context) for row in own_ideas
    )
    idea = max(_IDEA, characters // CHARACTERS_PER_TOKEN // max(len(own_ideas), 1))
    brief, size = (_HIGH_BRIEF, _HIGH_SIZE) if high else (_LOW_BRIEF, _LOW_SIZE)
    mandate = brief + len(settings.thesis + settings.pipeline.sector_focus) // CHARACTERS_PER_TOKEN
    forecasts = {name: Forecast(cost_usd=0 if price else None) for name, price in rates.items()}
    for (provider, _, quoted, written), count in Counter(_calls(cast, idea, high)).items():
        read, wrote = mandate + int(quoted * size), int(written * size) + high * _HIGH_THINKING
        cost = None
        if price := rates[provider]:
            # Some vendors charge by the hour of day, and the run may start at any.
            cost = count * (
                price.worst_case(read, wrote) if high else price.cost(Tokens(input=read, output=wrote))
            )
        forecasts[provider] += Forecast(count, Tokens(input=read * count, output=wrote * count), cost)
    return forecasts


def _calls(cast: Cast, idea: int, high: bool) -> Iterator[tuple[str, Step, int, int]]:
    """Each call's provider, step, quoted tokens and written tokens. `idea` is an idea's mean length."""
    settings = cast.settings
    pipeline, count = settings.pipeline, settings.pipeline.ideas_per_provider
    for turn, panel in enumerate(cast.feedback_panels):
        yield from ((advisor, "feedback", idea, _FEEDBACK) for advisor in panel)
        if high and pipeline.novelty:
            yield panel[turn % len(panel)], "repeat_check", 6 * idea, 60
    for founder in [] if settings.ideas_file else settings.roles.founders:
        yield founder, "ideas", 600 * pipeline.novelty, count * _IDEA
        if count > 1:
            notes = len(cast.feedback_panel(founder, 0)) * _FEEDBACK
            yield founder, "selection", count * (_IDEA + notes), _IDEA + 100

    rounds = pipeline.max_iterations if high else min(2, pipeline.max_iterations)
    idea += _COMPANIES * bool(settings.companies_file)
    for venture in cast.ventures:
        reviews = len(venture.advisors) * _REVIEW
        for number in range(1, rounds + 1):
            yield venture.founder, "plan", idea + (number > 1) * (_PLAN + reviews), _PLAN
            seen = idea + _PLAN + (number - 1) * _REVIEW
            yield from ((advisor, "review", seen, _REVIEW) for advisor in venture.advisors)
            if pipeline.deliberation:
                yield venture.lead(number), "deliberation", idea + _PLAN + reviews, _REVIEW
        yield venture.founder, "pitch", idea + _PLAN, _PITCH
        yield from ((name, "decision", idea + _PLAN + _PITCH, _DECISION) for name in venture.investors)
    for _, _, investor in cast.comparisons:
        yield investor, "comparison", 2 * (idea + _PLAN + _PITCH), 80
